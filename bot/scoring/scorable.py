"""Refuses answers that say more about an outage or a mix-up than about the agent."""

from collections import Counter

from bot.errors import InputError
from bot.formats.base import MAX_FAILED_SHARE
from bot.formats.result import Result


def check_scorable(result: Result, source: str) -> None:
    """Raise an InputError that names `source` if nothing was answered, or if too many calls failed."""
    answers = Counter([unit.answer for unit in result.units])
    total = len(result.units)
    if answers["silent"] == total:
        raise InputError(
            f"{source}: no proposal for any of the {total:,} settled PRs. "
            "The agent crashed or answered another benchmark; run it again on this one."
        )
    if answers["failed"] > MAX_FAILED_SHARE * total:
        failures = [unit for unit in result.units if unit.answer == "failed"]
        example = min(failures, key=lambda unit: unit.held_out)
        name = "a held-out PR" if example.held_out else repr(example.work_unit_id)
        raise InputError(
            f"{source}: {answers['failed']:,} of {total:,} calls failed, over the {MAX_FAILED_SHARE:.0%} allowed. "
            f"One was for {name}: {example.reason[:200]!r}. Fix the cause and run the agent again."
        )


def silent_share(result: Result) -> float:
    """Return the share of PRs that have no entry at all. An explicit `abstain` is an entry."""
    return sum(unit.answer == "silent" for unit in result.units) / len(result.units)
