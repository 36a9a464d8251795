"""An answer's labels, against those that the user's deployed labeller put on.

These are apart from people's own labels, as the labeller chose them: they show that a change breaks it, but never that
it is right.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from bot.formats.base import repo_of
from bot.formats.result import Answered
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.evidence import is_from, own_labels
from bot.scoring.compare.single_labels import SingleLabel, split_by_label
from bot.scoring.labels import LabelSets


class OwnCounts(NamedTuple):
    """How many kept and unwanted labels there are, and how many of each the agent gives."""

    kept: int = 0
    kept_given: int = 0
    unwanted: int = 0
    unwanted_given: int = 0

    @property
    def mistakes(self) -> int:
        return self.kept - self.kept_given + self.unwanted_given


class OwnSets(NamedTuple):
    """The identities of one PR's kept and unwanted labels, and of those that the agent gives."""

    kept: frozenset[str]
    unwanted: frozenset[str]
    given: frozenset[str]

    def counts(self) -> OwnCounts:
        kept, unwanted, given = self
        return OwnCounts(len(kept), len(kept & given), len(unwanted), len(unwanted & given))


def with_own_labels(pulls: Iterable[Answered]) -> list[Answered]:
    """Return the PRs on which a deployed labeller's label was kept or taken off."""
    return [pull for pull in pulls if pull.evidence and (own_labels(pull).kept or own_labels(pull).removed)]


def own_label_sets(pulls: Sequence[Answered], unscored: Mapping[str, list[str]]) -> list[OwnSets]:
    """Return each PR's, or return nothing if no labeller was at work.

    A label is unwanted if a person took it off. One that only the labeller uses is also unwanted where it was at work
    and nobody put the label on, or a change that gives it to every PR would pass.
    """
    labelled = with_own_labels(pulls)
    if not labelled:
        return []
    start = min(pull.facts.frozen_on if pull.facts else date.min for pull in labelled)
    used = label_identities(name for pull in labelled for name in own_labels(pull).given())
    labellers_alone = {repo: used & label_identities(names) for repo, names in unscored.items()}
    sets = []
    for pull in pulls:
        own, given = own_labels(pull), label_identities(pull.labels)
        kept, unwanted = label_identities(own.kept), label_identities(own.removed)
        if pull.evidence and is_from(pull, start):
            put_on = label_identities([*own.given(), *pull.evidence.unscored_labels])
            unwanted |= labellers_alone.get(repo_of(pull.work_unit_id), frozenset()) - put_on
        sets.append(OwnSets(kept, unwanted, given))
    return sets


def split_by_own_label(pulls: Sequence[Answered], sides: Sequence[Sequence[OwnSets]]) -> list[SingleLabel]:
    """Return each label that the agent is judged on: it is right where it was kept, and wrong where it is unwanted."""
    if not sides[0]:
        return []
    names = {label_identity(name): name for pull in pulls for name in own_labels(pull).given()}
    repos = {repo_of(pull.work_unit_id) for pull in pulls}
    judged = [[LabelSets(kept, given & (kept | unwanted)) for kept, unwanted, given in side] for side in sides]
    return split_by_label(pulls, judged, {(repo, key): name for repo in repos for key, name in names.items()})


def sum_own_counts(counts: Iterable[OwnCounts]) -> OwnCounts:
    return OwnCounts(*map(sum, zip(*counts, strict=True)))
