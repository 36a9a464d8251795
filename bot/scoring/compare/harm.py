"""Harm: a close of a PR that was merged in the end, a merge of one that was closed, or labels that are mostly wrong.

It is counted on every PR whose fate is known, unresolved ones included, and whatever the scope. Precision cannot show
it where the baseline has too few proposals to have a precision, so there a sign test judges the new proposals alone.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Final, Literal

from bot.formats.base import Action
from bot.formats.comparison import LABELS, Harm, MergedPrsClosed, Proposed, Row
from bot.formats.result import Answered, Unit
from bot.formats.truth import Fate
from bot.scoring.compare.pairing import Pairing
from bot.scoring.labels import LabelSets
from bot.scoring.score import FEWEST_PRS_TO_JUDGE
from bot.scoring.stats.chance import binomial_cdf

# What one side's answer on one PR comes to. It is None where that side made no such proposal.
_Effect = Literal["right", "harmful", "unproven"] | None
# How many PRs had each pair of effects, the baseline's first.
Effects = Counter[tuple[_Effect, _Effect]]

_EFFECTS: Final[dict[tuple[Action, Fate], _Effect]] = {
    ("close", "closed"): "right",
    ("close", "merged"): "harmful",
    ("merge", "merged"): "right",
    ("merge", "closed"): "harmful",
}
_FATE_OF_TRUTH: Final[dict[Action, Fate]] = {"merge": "merged", "close": "closed"}


def fate_of_truth(truth: Action) -> Fate:
    """Return what a PR had come to within its horizon."""
    return _FATE_OF_TRUTH.get(truth, "open")


def fate_of(pull: Answered) -> Fate:
    """Where a benchmark records no fates, a settled PR's truth stands for its fate."""
    return pull.fate or (fate_of_truth(pull.truth) if isinstance(pull, Unit) else "unknown")


def _effect(action: Action, answer: str, fate: Fate) -> _Effect:
    return _EFFECTS.get((action, fate), "unproven") if answer == action and fate != "unknown" else None


def _effect_of_labels(labels: LabelSets) -> _Effect:
    """Labels are judged only where maintainers chose some, since many PRs never get the labels that would fit."""
    if not labels.wanted or not labels.given:
        return None
    right, wrong, _ = labels.counts()
    return "harmful" if wrong > right else "right"


def count_effects(pairing: Pairing) -> dict[Row, Effects]:
    fates = Counter((fate_of(old), old.answer, new.answer) for old, new in (*pairing.compared, *pairing.unresolved))
    effects: dict[Row, Effects] = {}
    for action in _FATE_OF_TRUTH:
        effects[action] = Counter()
        for (fate, old, new), count in fates.items():
            effects[action][_effect(action, old, fate), _effect(action, new, fate)] += count
    if labels := pairing.labels:
        effects[LABELS] = Counter(
            zip(map(_effect_of_labels, labels["old"]), map(_effect_of_labels, labels["new"]), strict=True)
        )
    return effects


def _proposed(effects: Iterable[tuple[_Effect, int]]) -> Proposed:
    totals: Counter[_Effect] = Counter()
    for effect, count in effects:
        totals[effect] += count
    return Proposed(totals.total() - totals[None], totals["right"], totals["harmful"])


def measure_harm(row: Row, effects: Effects) -> Harm:
    before = _proposed((old, count) for (old, _), count in effects.items())
    return Harm(row, before, _proposed((new, count) for (_, new), count in effects.items()))


def starts_to_harm(row: Row, effects: Effects, alpha: float) -> bool:
    """Say whether the new proposals are harmful more often than right, where the baseline has few right ones.

    A harmful proposal that was dropped counts for the change, or a noisy agent that is mostly wrong would always fail.
    """
    if measure_harm(row, effects).baseline.right >= FEWEST_PRS_TO_JUDGE:
        return False
    changed = [(old, new, count) for (old, new), count in effects.items() if old != new]
    harmful = sum(count for _, new, count in changed if new == "harmful")
    helpful = sum(count for old, new, count in changed if new == "right" or old == "harmful")
    return binomial_cdf(helpful, helpful + harmful, 0.5) <= alpha


def newly_harmful(pairing: Pairing, action: Action) -> list[tuple[Answered, Answered]]:
    """Return the PRs on which only the candidate proposes this action, and does harm by it."""
    return [
        (old, new)
        for old, new in (*pairing.compared, *pairing.unresolved)
        if old.answer != action and _effect(action, new.answer, fate_of(old)) == "harmful"
    ]


def merged_prs_closed(pulls: Iterable[Answered]) -> int:
    """Return how many of these PRs the agent would close that were merged in the end."""
    return sum(_effect("close", pull.answer, fate_of(pull)) == "harmful" for pull in pulls)


def count_merged_prs_closed(pairing: Pairing, closes: Effects) -> MergedPrsClosed | None:
    """Count them only where both results have the unresolved PRs, since most such closes fall on those."""
    if not pairing.unresolved or any(old.fate is None for old, _ in pairing.unresolved):
        return None
    harm = measure_harm("close", closes)
    return MergedPrsClosed(harm.baseline.harmful, harm.candidate.harmful, closes.total())
