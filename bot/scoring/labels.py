"""An answer's labels, scored against the maintainers' own.

This is an adapter over the binary scorer, with a rule id for each label.
Names match by `label_identity`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Final

from msgspec import Struct

from bot.formats.base import repo_of
from bot.formats.comparison import LABELS
from bot.formats.result import Answered, LabelReport, Result, Score, Unit
from bot.label_names import label_identities, label_identity
from bot.scoring.binary import Case, score_backtest
from bot.scoring.score import Counts

# Whether the maintainers put a label on, and whether the agent gave it.
_Outcome = tuple[bool, bool]
_NEITHER: Final[_Outcome] = (False, False)
# Many PRs have the same labels, so the work on each combination is remembered.
_MOST_REMEMBERED: Final = 4096


class LabelSets(Struct, frozen=True, gc=False):
    """The identities of one PR's scored labels: those that maintainers put on, and those that were given."""

    wanted: frozenset[str]
    given: frozenset[str]

    def counts(self) -> Counts:
        return _count(self.wanted, self.given)


@lru_cache(maxsize=_MOST_REMEMBERED)
def _count(wanted: frozenset[str], given: frozenset[str]) -> Counts:
    return Counts(len(given & wanted), len(given - wanted), len(wanted))


@lru_cache(maxsize=_MOST_REMEMBERED)
def _scored_labels(
    wanted: tuple[str, ...], given: tuple[str, ...], unscored: tuple[str, ...], never_scored: frozenset[str]
) -> LabelSets:
    """Return the identities of one PR's labels, without the `unscored` names and the `never_scored` identities."""
    left_out = label_identities(unscored) | never_scored
    return LabelSets(label_identities(wanted) - left_out, label_identities(given) - left_out)


def wanted_labels(unit: Answered) -> list[str] | None:
    """Return the labels that maintainers put on, or None if the truth does not record them."""
    return unit.evidence.labels if unit.evidence else None


def label_sets(units: Iterable[Answered], unscored: Mapping[str, list[str]]) -> list[LabelSets]:
    """Return each PR's scored labels. `unscored` holds, for each repository, the labels that are never scored."""
    never_scored = {repo: label_identities(names) for repo, names in unscored.items()}
    sets = []
    for unit in units:
        if unit.evidence is None or unit.evidence.labels is None:
            sets.append(LabelSets(frozenset(), frozenset()))
            continue
        of_this_pr = (*unit.evidence.unscored_labels, *(unit.facts.labels if unit.facts else ()))
        of_its_repo = never_scored.get(repo_of(unit.work_unit_id), frozenset())
        sets.append(_scored_labels(tuple(unit.evidence.labels), tuple(unit.labels), of_this_pr, of_its_repo))
    return sets


def spellings(units: Sequence[Answered]) -> dict[str, str]:
    """Return how each label is written, by its identity. The maintainers' spelling comes first."""
    given = {name for unit in units for name in unit.labels}
    wanted = {name for unit in units if unit.evidence for name in wanted_labels(unit) or ()}
    return {label_identity(name): name for name in [*sorted(given), *sorted(wanted)]}


def _score(rule_id: str, outcomes: Mapping[_Outcome, int]) -> Score:
    cases = (Case(rule_id, is_wanted, is_given, count) for (is_wanted, is_given), count in outcomes.items())
    return score_backtest(rule_id, cases, lambda case: case.payload)


def score_labels(sets: list[LabelSets], names: Mapping[str, str]) -> LabelReport:
    """Score each label that was wanted or given, and all of them together. `names` is from `spellings`."""
    outcomes: defaultdict[str, Counter[_Outcome]] = defaultdict(Counter)
    for pull, count in Counter(sets).items():
        for key in pull.wanted | pull.given:
            outcomes[key][key in pull.wanted, key in pull.given] += count
    together: Counter[_Outcome] = Counter()
    per_label = {}
    for key in sorted(outcomes):
        outcomes[key][_NEITHER] = len(sets) - outcomes[key].total()
        together.update(outcomes[key])
        per_label[names[key]] = _score(names[key], outcomes[key])
    return LabelReport(_score(LABELS, together), per_label)


def are_scored(units: list[Unit]) -> bool:
    """Say whether the agent gave any label on a PR whose truth records the maintainers' own."""
    return any(wanted_labels(unit) is not None for unit in units if unit.labels and unit.evidence)


def report_labels(result: Result) -> LabelReport | None:
    """Score one result's labels, if it has any. A failed call is left out."""
    if not are_scored(result.units):
        return None
    units = [unit for unit in result.units if unit.answer != "failed"]
    return score_labels(label_sets(units, result.unscored_labels), spellings(units))
