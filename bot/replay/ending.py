"""Decides how a call of a replayed agent ended: with an answer, or as a failure."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.agents.base import CallFailed, TaskData
from bot.agents.kinds.processes import shown_end
from bot.agents.meter import note_reply, note_trace
from bot.formats.proposals import Proposal
from bot.replay.answer import keep_trace, read_answer
from bot.replay.session import Session


class Exit(NamedTuple):
    """What one start of the agent printed, and what went wrong, if anything."""

    printed: bytes
    failure: str


def read_script_exit(printed: bytes, code: int) -> Exit:
    return Exit(printed, f"exited with code {code}\n{shown_end(printed)}".strip() if code else "")


def _explain(failure: str, session: Session) -> str:
    """What replay denied the agent is the likeliest cause of its failure."""
    causes = [f"Replay does not serve {name}." for name in session.trace.unserved[:3]]
    if refused := session.trace.refused[:3]:
        causes.append(f"The sandbox refused {', '.join(refused)}. --allow-host lets any host but GitHub's through.")
    return "\n".join([failure, *causes])


def conclude(session: Session, task: TaskData, exits: Sequence[Exit]) -> Proposal:
    """Return the agent's answer, or raise CallFailed. There is one exit for each event that started the agent."""
    printed = b"".join(one.printed for one in exits) if exits else b"The PR does not start this agent."
    failure = "\n".join(one.failure for one in exits if one.failure)
    has_written = bool(session.trace.writes)
    note_reply(printed)
    note_trace(keep_trace(session.trace, failure if has_written else ""))
    if failure and not has_written:
        raise CallFailed(_explain(failure, session))
    return read_answer(session, task)
