"""Whether what `[automate]` promises still holds, in words."""

from typing import Final

from bot.render.shared.text import code_span, counted, listed, percent
from bot.scoring.automation.promise import POWER, Promise

_MOST_LABELS_DESCRIBED: Final = 3
_OBSTACLES: Final = {
    "no_since": "[automate] has no `since` for it. Set that to the day on which it was switched on.",
    "not_spared": "the control group is not spared. Have automation leave the PRs whose number ends in 0 to people.",
}


def _name(promise: Promise) -> str:
    acts = "closes" if promise.label is None else f"the label {code_span(promise.label)}"
    return f"The promise of {promise.precision * 100:g}% precision for {acts}"


def _counts(promise: Promise) -> str:
    control, taken = promise.control, promise.taken
    noun = "close" if promise.label is None else "label"
    parts = [f"{control.acts - control.wrong:,} of {counted(control.acts, noun)} right on the control group"]
    parts += [f"{taken.wrong:,} of {counted(taken.acts, f'automatic {noun}')} undone"] if taken.acts else []
    return ", and ".join(parts[1:] if promise.obstacle else parts)


def describe_promise(promise: Promise) -> str:
    if promise.is_refuted:
        return (
            f"🚨 {_name(promise)} is refuted: {_counts(promise)}. Take it out of [automate], or fix the agent, "
            f"and run {code_span('paretobot readiness')} again."
        )
    if promise.obstacle:
        return f"{_name(promise)} cannot be checked, because {_OBSTACLES[promise.obstacle]}"
    if not promise.control.acts and not promise.taken.acts:
        return f"{_name(promise)} is untested, as the control group has no such act yet."
    sight = "That is too few to show any fall."
    if promise.detectable is not None:
        sight = f"A fall to {percent(promise.detectable, 0)} would have shown, with a chance of {percent(POWER, 0)}."
    return f"{_name(promise)} still stands: {_counts(promise)}. {sight}"


def describe_promises(promises: list[Promise]) -> list[str]:
    """Put the refuted ones first. Many labels whose promise stands share one sentence."""
    standing = [one for one in promises if one.label is not None and not one.is_refuted]
    if len(standing) <= _MOST_LABELS_DESCRIBED:
        standing = []
    alone = sorted((one for one in promises if one not in standing), key=lambda one: not one.is_refuted)
    if not standing:
        return [describe_promise(one) for one in alone]
    weakest = min(standing, key=lambda one: one.control.acts)
    others = listed([code_span(one.label or "") for one in standing if one is not weakest])
    rest = f"So it is for {others}" + ("." if weakest.obstacle else ", each with at least as much evidence.")
    return [*map(describe_promise, alone), f"{describe_promise(weakest)} {rest}"]
