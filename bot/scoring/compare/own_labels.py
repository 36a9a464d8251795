"""An answer's labels, against those that the user's deployed labeller put on.

These are apart from people's own labels, as the labeller chose them: they show that a change breaks it, but never that
it is right.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from bot.formats.base import repo_of
from bot.formats.result import Answered
from bot.label_names import label_identities
from bot.scoring.automation.evidence import is_from, own_labels


class OwnCounts(NamedTuple):
    """How many kept and unwanted labels there are, and how many of each the agent gives."""

    kept: int = 0
    kept_given: int = 0
    unwanted: int = 0
    unwanted_given: int = 0

    @property
    def mistakes(self) -> int:
        return self.kept - self.kept_given + self.unwanted_given


def count_own_labels(pulls: Sequence[Answered], unscored: Mapping[str, list[str]]) -> list[OwnCounts]:
    """Count each PR's, or return nothing if no labeller was at work.

    A label is unwanted if a person took it off. One that only the labeller uses is also unwanted where it was at work
    and nobody put the label on, or a change that gives it to every PR would pass.
    """
    labelled = [pull for pull in pulls if own_labels(pull).kept or own_labels(pull).removed]
    if not labelled:
        return []
    start = min(pull.facts.frozen_on if pull.facts else date.min for pull in labelled)
    used = label_identities(name for pull in labelled for name in own_labels(pull).given())
    labellers_alone = {repo: used & label_identities(names) for repo, names in unscored.items()}
    counts = []
    for pull in pulls:
        own, given = own_labels(pull), label_identities(pull.labels)
        kept, unwanted = label_identities(own.kept), label_identities(own.removed)
        if pull.evidence and is_from(pull, start):
            put_on = label_identities([*own.given(), *pull.evidence.unscored_labels])
            unwanted |= labellers_alone.get(repo_of(pull.work_unit_id), frozenset()) - put_on
        counts.append(OwnCounts(len(kept), len(kept & given), len(unwanted), len(unwanted & given)))
    return counts


def sum_own_counts(counts: Iterable[OwnCounts]) -> OwnCounts:
    return OwnCounts(*map(sum, zip(*counts, strict=True)))
