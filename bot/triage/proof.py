"""Refuses to let an agent act unless a stored result proves it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Final

from msgspec import Struct

from bot.errors import InputError
from bot.formats.config import Automation
from bot.formats.result import Result
from bot.runs.proof import why_another_agent, why_table_fails
from bot.storage.tries import Tries

_PROVE_BY_A_TRY: Final = (
    "To prove it, run `paretobot eval` on the whole benchmark with the same --agent and options, "
    "and then `paretobot readiness`."
)
PROVE_BY_A_BASELINE: Final = (
    "To prove it, give the paretobot workflow the same agent and options as this one, "
    "and run it on the default branch. `paretobot init` writes that workflow."
)


class UnprovenError(InputError):
    """No stored result allows this agent to act."""


class BaselineUnderWay(UnprovenError):
    """The result that could prove the agent is still being made. That is nobody's fault, so no run fails for it."""


class Stored(Struct):
    """The results that may hold the proof, newest first and each with its name.

    `if_none` says why there is no result at all. `is_under_way` says that a newer one is being made.
    """

    results: Iterable[tuple[str, Result]]
    if_none: str
    how_to_prove: str
    is_under_way: bool = False


def stored_tries(tries: Tries) -> Stored:
    """Each try's result is read only when the search gets to it."""
    results = ((one.title, tries.read_result(one)) for one in reversed(tries.read_all()))
    return Stored(results, "It has no full try.", _PROVE_BY_A_TRY)


def require_proof(stored: Stored, key: str, benchmark: Path, automation: Automation) -> None:
    """Raise UnprovenError unless the newest result of the agent with this identity key bears out `[automate]`."""
    mismatches = []
    for name, result in stored.results:
        if mismatch := why_another_agent(result, key, benchmark):
            mismatches.append(f"The newest result, {name}, {mismatch}.")
        elif failure := why_table_fails(result, automation):
            raise UnprovenError(f"The agent may not act, going by {name}. {failure}")
        else:
            return
    if stored.is_under_way:
        raise BaselineUnderWay("The baseline that must prove this agent is still being made, so nothing is done.")
    cause = mismatches[0] if mismatches else stored.if_none
    raise UnprovenError(f"The agent may not act, as it is not proven. {cause} {stored.how_to_prove}")
