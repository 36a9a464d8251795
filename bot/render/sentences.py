"""The verdict in plain words, and what to do about it."""

from typing import Final

from bot.formats.comparison import Comparison
from bot.formats.result import Report
from bot.render.text import TrustedText, counted, listed
from bot.render.view import RenderContext
from bot.scoring.noise import Axes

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
_NEAR_PERFECT: Final = 0.98
_NEAR_PERFECT_FROM: Final = 30


def mark(comparison: Comparison) -> TrustedText:
    return TrustedText(
        "⚠️" if comparison.verdict == "regressed" and not comparison.confirmed else MARKS[comparison.verdict]
    )


def _axes(found: Axes) -> str:
    return listed([f"{action} {'/'.join(axes)}" for action, axes in found.items()])


def _within_noise(noun: str, moved: Axes) -> str:
    if len(moved) > 1:
        return f"the {noun}s in {listed(list(moved))} are within noise"
    return f"the {noun} in {_axes(moved)} is within noise" if moved else ""


def _movements(comparison: Comparison) -> str:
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


def headline(comparison: Comparison) -> TrustedText:
    if comparison.verdict == "no_baseline":
        return TrustedText("there is no earlier result to compare with.")
    if comparison.verdict != "not_comparable":
        return TrustedText(f"{_movements(comparison)}.")
    if (change := comparison.benchmark_change) is None:
        return TrustedText("the baseline cannot be read.")
    if not change.common:
        return TrustedText("the benchmark changed, and no PR is left in common.")
    return TrustedText(
        f"the benchmark changed. On the {counted(change.common, 'PR')} in common, {_movements(comparison)}."
    )


def _is_near_perfect(report: Report | None) -> bool:
    if report is None or report.coverage.decided < _NEAR_PERFECT_FROM or report.macro.actions_scored < 2:
        return False
    return (report.micro.accuracy or 0) >= _NEAR_PERFECT


def notes(comparison: Comparison, setting: RenderContext) -> list[TrustedText]:
    """What the reader must know before the numbers."""
    found: list[str] = []
    if change := comparison.benchmark_change:
        edits = f"{change.added:,} PRs added, {change.removed:,} removed, {change.relabelled:,} relabelled"
        if setting.is_refresh:
            found.append(f"This PR refreshes the benchmark ({edits}) and changes nothing else, so the gate passes.")
        elif setting.is_stale:
            found.append(
                f"This change, or a commit since the baseline, edits the benchmark ({edits}). "
                "If it was the base, re-run this check once the base has its own result."
            )
        else:
            found.append(
                f"This change edits the benchmark ({edits}), which could hide a regression. "
                "Refresh the benchmark in a PR that changes nothing else, and change the agent in another."
            )
    elif comparison.verdict in ("no_baseline", "not_comparable") and setting.advice:
        found.append(setting.advice)
    if setting.is_stale:
        found.append("The base has no result, so the baseline is an older ancestor's: other commits may play a part.")
    if setting.self_reported:
        found.append(
            "These answers are self-reported by a fork, which could have written anything. "
            "They count only as rescored against the baseline's truth."
        )
    if _is_near_perfect(comparison.candidate):
        found.append("This score is near perfect. Check that the agent's tools cannot reach truth.json or the live PR.")
    if comparison.failed_calls:
        found.append(f"Left out of both sides, because a call failed: {counted(comparison.failed_calls, 'PR')}.")
    return list(map(TrustedText, found))
