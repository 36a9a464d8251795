"""In words, how the agent does on PRs that its author has not seen: the held-out ones, and those of a refresh."""

from bot.formats.comparison import HeldOut, Newcomers, Part
from bot.render.text import counted, describe_movement, percent
from bot.scoring.gate import Decision
from bot.scoring.outcome import Compared, is_partial


def _movement(part: Part, kind: str) -> str:
    movement = describe_movement(part.accuracy.baseline, part.accuracy.candidate)
    return f"{movement} on the {counted(part.prs, f'{kind} PR')}"


def describe_overfit(held_out: HeldOut) -> str:
    return f"accuracy {_movement(held_out.visible, 'visible')}, but {_movement(held_out.held_out, 'held-out')}"


def _gain(part: Part) -> str:
    points = 100 * ((part.accuracy.candidate or 0) - (part.accuracy.baseline or 0))
    return f"{points:+.1f}".replace("-", "−") if points else "±0.0"


def describe_gains(held_out: HeldOut) -> str | None:
    """Return one line with the gain on each part, or None where neither moved."""
    visible, hidden = held_out.visible, held_out.held_out
    if held_out.is_overfit:
        return f"Overfit: {describe_overfit(held_out)}."
    if all(part.accuracy.baseline == part.accuracy.candidate for part in (visible, hidden)):
        return None
    return f"Accuracy: {_gain(visible)} points on the visible PRs, {_gain(hidden)} on the {hidden.prs:,} held out."


def newcomers_of(outcome: Compared) -> Newcomers | None:
    """The PRs that a partial try lacks are not new to the agent."""
    return None if is_partial(outcome) else outcome.comparison.newcomers


def describe_newcomers(outcome: Compared, newcomers: Newcomers, decision: Decision | None) -> str:
    """Return a sentence that starts in lower case."""
    is_refresh = decision is not None and decision.waiver == "refresh"
    is_unchanged = is_refresh and all(old == new for _, old, new in outcome.pairing.cells)
    return (
        f"the {'unchanged agent' if is_unchanged else 'agent'} is right on {percent(newcomers.new_accuracy)} of the "
        f"{counted(newcomers.new_prs, 'new PR')}, against {percent(newcomers.old_accuracy)} of the "
        f"{counted(newcomers.old_prs, 'old one')}{', which is lower beyond noise' if newcomers.is_worse else ''}."
    )
