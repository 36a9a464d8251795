"""Each label of each repository on its own, and whether it fell beyond noise while others hid that in the total."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Final

from msgspec import Struct

from bot.formats.base import repo_of
from bot.formats.result import Answered
from bot.scoring.binary import precision, shift
from bot.scoring.labels import LabelSets, spellings
from bot.scoring.score import FEWEST_PRS_TO_JUDGE, Counts, f1
from bot.scoring.stats.chance import binomial_cdf

# Each of the two tests of single labels adds this share of the gate's level to its false alarms, at most.
_SHARE_OF_ALPHA: Final = 0.2


class Given(Struct):
    """The PRs on which one side gave a label, by work unit id."""

    right: set[str] = set()
    wrong: set[str] = set()


class SingleLabel(Struct):
    """`wanted` holds the PRs that should have the label. `sides` has the baseline, if any, and then the candidate."""

    repo: str
    name: str
    wanted: set[str]
    sides: list[Given]

    def counts(self, side: int) -> Counts:
        return Counts(len(self.sides[side].right), len(self.sides[side].wrong), len(self.wanted))

    @property
    def missed(self) -> set[str]:
        return self.wanted - self.sides[-1].right

    @property
    def broken(self) -> set[str]:
        """The PRs on which the label is newly missed or newly wrong."""
        old, new = self.sides[0], self.sides[-1]
        return (old.right - new.right) | (new.wrong - old.wrong)

    @property
    def fixed(self) -> set[str]:
        old, new = self.sides[0], self.sides[-1]
        return (new.right - old.right) | (old.wrong - new.wrong)

    @property
    def has_moved(self) -> bool:
        return self.counts(0) != self.counts(-1)

    @property
    def is_lower(self) -> bool:
        """Whether its precision or recall is lower, or it is only given wrongly more often."""
        (old_right, old_wrong, _), (right, wrong, _) = self.counts(0), self.counts(-1)
        is_less_precise = shift(precision(old_right, old_wrong), precision(right, wrong)) < 0
        return is_less_precise or right < old_right or (right == old_right and wrong > old_wrong)

    @property
    def has_lower_f1(self) -> bool:
        return bool(self.wanted) and f1(*self.counts(-1)) < f1(*self.counts(0))


def spellings_by_repo(pulls: Sequence[Answered]) -> dict[tuple[str, str], str]:
    by_repo: defaultdict[str, list[Answered]] = defaultdict(list)
    for pull in pulls:
        by_repo[repo_of(pull.work_unit_id)].append(pull)
    return {(repo, key): name for repo, some in by_repo.items() for key, name in spellings(some).items()}


def split_by_label(
    pulls: Sequence[Answered], sides: Sequence[Sequence[LabelSets]], names: Mapping[tuple[str, str], str]
) -> list[SingleLabel]:
    """Return every label that was wanted or given. Each side has an entry for each PR.

    `names` holds each label's spelling, by repository and identity.
    """
    labels: dict[tuple[str, str], SingleLabel] = {}
    for side, side_sets in enumerate(sides):
        for pull, sets in zip(pulls, side_sets, strict=True):
            for identity in sets.wanted | sets.given:
                key = (repo_of(pull.work_unit_id), identity)
                if key not in labels:
                    labels[key] = SingleLabel(key[0], names[key], set(), [Given() for _ in sides])
                label = labels[key]
                if identity in sets.wanted:
                    label.wanted.add(pull.work_unit_id)
                if identity in sets.given:
                    given = label.sides[side]
                    (given.right if identity in sets.wanted else given.wrong).add(pull.work_unit_id)
    return [labels[key] for key in sorted(labels)]


def _collapsed(labels: list[SingleLabel], alpha: float) -> list[SingleLabel]:
    """Return the labels that lost all their right answers, unless the agent is so unsteady that chance explains it.

    Among many rare labels, a noisy agent loses one in most runs. So the chance of losing a right answer is estimated
    from the other labels, each with the same weight, and from a prior that is worth two of them.
    """
    found = [label for label in labels if label.sides[0].right]
    lost_shares = sum(len(one.sides[0].right - one.sides[-1].right) / len(one.sides[0].right) for one in found)
    tested = [label for label in found if len(label.sides[0].right) >= FEWEST_PRS_TO_JUDGE]
    chance_of_a_loss = (lost_shares - 1 + 0.5) / (len(found) - 1 + 2)
    return [
        label
        for label in tested
        if not label.sides[-1].right and chance_of_a_loss ** len(label.sides[0].right) <= alpha / len(tested)
    ]


def _worse_more_often(labels: list[SingleLabel], alpha: float) -> list[SingleLabel]:
    """A sign test of each label's broken PRs against its fixed ones. Those that could ever pass share the level."""
    changes = [(label, len(label.fixed), len(label.fixed) + len(label.broken)) for label in labels if label.wanted]
    tested = [(label, fixed, changed) for label, fixed, changed in changes if 0.5**changed <= alpha]
    return [
        label
        for label, fixed, changed in tested
        if label.has_lower_f1 and binomial_cdf(fixed, changed, 0.5) <= alpha / len(tested)
    ]


def find_fallen(labels: list[SingleLabel], alpha: float) -> list[SingleLabel]:
    """Return the labels that fell beyond noise, the one with the most broken PRs first. `alpha` is the gate's level."""
    level = _SHARE_OF_ALPHA * alpha
    fallen = {(one.repo, one.name): one for one in (*_collapsed(labels, level), *_worse_more_often(labels, level))}
    return sorted(fallen.values(), key=lambda label: -len(label.broken))
