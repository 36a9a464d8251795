"""Whether a stored result proves that an agent may act as `[automate]` allows."""

from pathlib import Path

from bot.agents.identity import changed_files
from bot.formats.config import Automation
from bot.formats.result import Result
from bot.render.outcome.promises import describe_promise
from bot.scoring.automation.change import find_shortfalls
from bot.scoring.automation.promise import check_promises
from bot.storage.benchmark import benchmark_files

_MOST_FILES_NAMED = 3


def why_another_agent(result: Result, key: str, benchmark: Path) -> str | None:
    """Say why this is not a full result of the agent that has this identity key and today's files, or return None."""
    calls = [unit.call for unit in result.units if unit.call and unit.call.identity]
    if not calls or len(calls) < len(result.units):
        return "does not record which agent gave its answers"
    if any(call.identity and call.identity.key != key for call in calls):
        return "is of another command, model, prompt or settings"
    if changed := changed_files(calls, benchmark_files(benchmark)):
        return f"is from before a change to {', '.join(changed[:_MOST_FILES_NAMED])}"
    return None


def why_table_fails(result: Result, automation: Automation) -> str | None:
    """Say how this result speaks against `[automate]`, or return None if it does not."""
    for promise in check_promises(result, automation):
        if promise.is_refuted:
            return describe_promise(promise)
    for shortfall in find_shortfalls(result, automation):
        return (
            f"Only {shortfall.right:,} of its {shortfall.acts:,} {shortfall.kind.replace('_', ' ')} are right, where "
            f"[automate] promises {shortfall.precision * 100:g}%. Fix the agent, or run `paretobot readiness` to see "
            "what it can be trusted with."
        )
    return None
