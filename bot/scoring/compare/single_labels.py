"""Each label of each repository on its own: the PRs on which it was wanted, and those on which it was given."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from bot.formats.base import repo_of
from bot.formats.comparison import LABELS, Metric
from bot.formats.result import Answered
from bot.label_names import label_identity
from bot.scoring.binary import precision, shift
from bot.scoring.labels import LabelSets, spellings
from bot.scoring.score import FEWEST_PRS_TO_JUDGE, Counts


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

    @property
    def metric(self) -> Metric:
        return Metric(LABELS, "f1", self.repo, label_identity(self.name))

    def cells(self) -> dict[tuple[Counts, Counts], int]:
        """Return how many PRs have each pair of old and new counts. PRs that add nothing to either are left out."""
        old, new = self.sides
        found, missed, stray, nothing = Counts(1, 0, 1), Counts(0, 0, 1), Counts(0, 1, 0), Counts()
        return {
            (found, found): len(old.right & new.right),
            (found, missed): len(old.right - new.right),
            (missed, found): len(new.right - old.right),
            (missed, missed): len(self.wanted - old.right - new.right),
            (stray, stray): len(old.wrong & new.wrong),
            (stray, nothing): len(old.wrong - new.wrong),
            (nothing, stray): len(new.wrong - old.wrong),
        }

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


def chances_of_collapse(labels: list[SingleLabel]) -> dict[Metric, float]:
    """Return, for each label that lost all its right answers, the chance that noise does that to some label.

    Among many rare labels, a noisy agent loses one in most runs. So the chance of losing a right answer is estimated
    from the other labels, each with the same weight, and from a prior that is worth two of them.
    """
    found = [label for label in labels if label.sides[0].right]
    lost_shares = sum(len(one.sides[0].right - one.sides[-1].right) / len(one.sides[0].right) for one in found)
    tested = [label for label in found if len(label.sides[0].right) >= FEWEST_PRS_TO_JUDGE]
    chance_of_a_loss = (lost_shares - 1 + 0.5) / (len(found) - 1 + 2)
    return {
        label.metric: len(tested) * chance_of_a_loss ** len(label.sides[0].right)
        for label in tested
        if not label.sides[-1].right
    }
