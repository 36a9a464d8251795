"""The verdict in plain words, and what to do about it."""

from typing import Final

from bot.formats.base import Action
from bot.formats.comparison import Axis, Comparison
from bot.render.text import TrustedText, counted, listed
from bot.scoring.outcome import Compared, Failed, NotEvaluated, Outcome, Pending, Scored

Axes = dict[Action, list[Axis]]
MARKS: Final = {
    "improved": "✅",
    "regressed": "❌",
    "unchanged": "➖",
    "not_comparable": "🚧",
    "no_baseline": "🆕",
    "error": "💥",
    "not_evaluated": "⏸️",
    "pending": "⏳",
}


def mark(outcome: Outcome) -> TrustedText:
    if isinstance(outcome, Compared) and outcome.verdict == "regressed" and not outcome.comparison.confirmed:
        return TrustedText("⚠️")
    return TrustedText(MARKS[outcome.verdict])


def _axes(found: Axes) -> str:
    return listed([f"{action} {'/'.join(axes)}" for action, axes in found.items()])


def _within_noise(noun: str, moved: Axes) -> str:
    if len(moved) > 1:
        return f"the {noun}s in {listed(list(moved))} are within noise"
    return f"the {noun} in {_axes(moved)} is within noise" if moved else ""


def describe_movements(comparison: Comparison) -> str:
    losses, gains = comparison.confirmed_loss_axes, comparison.confirmed_gain_axes
    dips = {action: comparison.per_action[action].regressed_axes for action in comparison.regressed_actions}
    rises = {action: comparison.per_action[action].improved_axes for action in comparison.improved_actions}
    clauses = [
        f"{_axes(losses)} fell beyond noise" if losses else "",
        f"{_axes(gains)} rose beyond noise" if gains else "",
        "" if losses else _within_noise("dip", dips),
        "" if losses or gains else _within_noise("rise", rises),
    ]
    return "; ".join(filter(None, clauses)) or "no action moved"


def _explain(outcome: Outcome) -> str:
    match outcome:
        case Failed():
            return "scoring failed, so this commit has no verdict."
        case NotEvaluated():
            return "this commit was not evaluated, as its run gets no secrets and so no model key."
        case Pending():
            return "this commit has no result yet."
        case Scored(is_baseline=True):
            return "this run compares nothing. Its result is the baseline for pull requests on this commit."
        case Scored():
            return f"the benchmark has {counted(len(outcome.candidate.units), 'settled PR')}."
        case Compared(comparison=comparison):
            change = comparison.benchmark_change
            if change is None:
                return f"{describe_movements(comparison)}."
            if not change.common:
                return "the benchmark changed, and no PR is left in common."
            in_common = counted(change.common, "PR")
            return f"the benchmark changed. On the {in_common} in common, {describe_movements(comparison)}."
    if outcome.baseline.is_unreadable:
        return "the baseline cannot be read."
    return "there is no earlier result to compare with."


def headline(outcome: Outcome) -> TrustedText:
    """Return the sentence that follows the verdict's word."""
    return TrustedText(_explain(outcome))


def title(outcome: Outcome) -> TrustedText:
    """Return the word that leads the display."""
    if isinstance(outcome, Scored):
        return TrustedText("baseline" if outcome.is_baseline else "scored")
    return TrustedText(outcome.verdict)
