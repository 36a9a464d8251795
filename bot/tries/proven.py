"""Chooses the agent that `triage` runs and `init --triage` writes, when the user names none."""

from bot.errors import InputError
from bot.formats.config import Automation
from bot.runs.proof import why_table_fails
from bot.storage.tries import AgentOptions, Tries
from bot.tries.remember import refuse_if_tracked


def recall_proven_agent(tries: Tries, automation: Automation) -> AgentOptions:
    """Return the agent of the newest full try that bears out `[automate]`, or else that of the newest full try.

    The agent that `eval` remembers would not do, as a sample of two PRs replaces it. Tries on an earlier benchmark
    do not count, because a refresh may since have refuted their promise.
    """
    every = tries.read_all()
    current = [one for one in reversed(every) if one.benchmark_checksum == every[-1].benchmark_checksum]
    proven = (one for one in current if not why_table_fails(tries.read_result(one), automation))
    chosen = next(proven, current[0] if current else None)
    if chosen is None or chosen.options is None:
        raise InputError(
            "No agent is remembered from a full try. Run `paretobot eval` without --sample, --pr or --wrong, "
            "or name the agent with --agent."
        )
    refuse_if_tracked(tries, tries.record_path(chosen))
    return chosen.options
