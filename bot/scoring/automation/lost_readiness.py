"""Finds a yes of `readiness` that a change takes away. Without `[automate]`, nothing else would tell the reader."""

from contextlib import suppress
from typing import Final

from bot.errors import InputError
from bot.formats.comparison import LABELS, Automated, LostReadiness
from bot.formats.result import Result
from bot.label_names import label_identities, label_identity
from bot.scoring.readiness.assess import assess_readiness
from bot.scoring.readiness.labels import assess_labels

# Nobody has named a goal, so the usual ones are tried, from the lowest up.
_GOALS: Final = (0.9, 0.95)


def _answers(result: Result, kind: Automated) -> dict[str, object]:
    """Return all that readiness reads of the answers. Where that is unchanged, it need not be asked."""
    if kind == "automated_labels":
        return {pull.work_unit_id: pull.labels for pull in result.every_pr() if pull.labels}
    return {pull.work_unit_id: pull.confidence for pull in result.every_pr() if pull.answer == "close"}


def _proven(result: Result, kind: Automated, goal: float) -> list[str]:
    if kind == "automated_labels":
        return assess_labels(result, goal).proven
    return [] if assess_readiness(result, "close", goal).threshold is None else ["close"]


def _lowest_goal_lost(baseline: Result, candidate: Result, kind: Automated) -> list[LostReadiness]:
    for goal in _GOALS:
        before = _proven(baseline, kind, goal)
        if not before:
            break
        after = label_identities(_proven(candidate, kind, goal))
        if lost := [name for name in before if label_identity(name) not in after]:
            return [
                LostReadiness(LABELS, goal, lost) if kind == "automated_labels" else LostReadiness("close", goal, [])
            ]
    return []


def find_lost_readiness(baseline: Result, candidate: Result, kinds: list[Automated]) -> list[LostReadiness]:
    lost = []
    for kind in kinds:
        answers = _answers(baseline, kind)
        if answers and answers != _answers(candidate, kind):
            with suppress(InputError):  # To a result that `readiness` refuses, it says neither yes nor no.
                lost += _lowest_goal_lost(baseline, candidate, kind)
    return lost
