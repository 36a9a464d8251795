"""Decides how a call of a replayed agent ended: it answered, it was not started, or it failed.

An exit code of 0 does not show that an agent ran as it would have on GitHub. It may have ignored its model's error,
or a route that replay lacks. So the decision also rests on what the proxy saw.
"""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from bot.abridge import without_terminal_codes
from bot.agents.base import CallFailed, RateLimited
from bot.agents.kinds.processes import shown_end
from bot.agents.meter import note_reply, note_trace
from bot.formats.config import CONFIG_FILE
from bot.replay.answer import has_acted, keep_trace
from bot.replay.session import Session

HOW_TO_IGNORE: Final = f"If that does no harm, name it under `[replay] ignore` in {CONFIG_FILE}."
_ERROR_COMMAND: Final = re.compile(r"^::error(?: .*?)?::(.*)", re.MULTILINE)
_MOST_CAUSES: Final = 3
_KEY_STATUSES: Final = (401, 403)


class Exit(NamedTuple):
    """What one start of the agent printed, what went wrong if anything did, and why it left the PR out if it did."""

    printed: bytes
    failure: str
    not_started: str = ""


def excerpt(output: str) -> str:
    """Return the part of a failed process's output that shows the cause: its `::error::` lines, and then its end."""
    text = without_terminal_codes(output)
    errors = "\n".join(_ERROR_COMMAND.findall(text)[-_MOST_CAUSES:])
    parts = (errors, _ERROR_COMMAND.sub("", text))
    return "\n".join(filter(None, (shown_end(part.encode()) for part in parts)))


def read_script_exit(printed: bytes, code: int) -> Exit:
    failure = f"exited with code {code}\n{excerpt(printed.decode(errors='replace'))}".strip() if code else ""
    return Exit(printed, failure)


def _denials(session: Session) -> list[str]:
    """Say what replay denied the agent, which is the likeliest cause of a crash."""
    causes = [f"Replay does not serve {name}." for name in session.trace.unserved[:_MOST_CAUSES]]
    if refused := session.trace.refused[:_MOST_CAUSES]:
        causes.append(f"The sandbox refused {', '.join(refused)}. --allow-host lets any host but GitHub's through.")
    return causes


def _model_failure(session: Session, crash: str) -> Exception | None:
    """Whatever an agent writes without its model's reply is a fallback, so no write makes up for this failure."""
    error, route = session.model_calls.error, session.model_calls.route
    if not isinstance(error, CallFailed):
        return error and RateLimited(f"{error} (from {route})", error.wait, blames_quota=error.blames_quota)
    fix = "Check the model's key." if error.status in _KEY_STATUSES else ""
    lines = [f"got no answer from its model at {route}: {error}", fix, crash]
    return CallFailed("\n".join(filter(None, lines)), is_final=error.is_final, status=error.status)


def _gap_failure(session: Session) -> Exception | None:
    """An agent that neither acts nor hears from its model after a gap may have stopped because of that gap."""
    calls, rules = session.model_calls, session.replayed.config.replay
    gaps = [
        name
        for name, earlier_writes in calls.gaps.items()
        if not rules.ignores(name) and not has_acted(session.trace.writes[earlier_writes:])
    ]
    if not gaps:
        return None
    cause = f"did not act after it asked for what replay does not serve: {', '.join(gaps[:_MOST_CAUSES])}."
    # A model may take another way next time, but a script will not.
    return CallFailed(f"{cause}\n{HOW_TO_IGNORE}", is_final=not calls.has_replied)


def conclude(session: Session, exits: Sequence[Exit]) -> None:
    """Record how a call ended. Raise CallFailed if it gave no answer, or RateLimited if its model's limit is why.

    There is one exit for each event that started the agent. Without any, the trace already says why.
    """
    trace, acted = session.trace, has_acted(session.trace.writes)
    crash = "\n".join(one.failure for one in exits if one.failure)
    failure = _model_failure(session, crash)
    if not failure and crash and not acted:
        failure = CallFailed("\n".join([crash, *_denials(session)]))
    failure = failure or _gap_failure(session)
    if exits and all(one.not_started for one in exits) and not (acted or failure):
        trace.not_started = exits[0].not_started
    note_reply(b"".join(one.printed for one in exits) if exits else f"Not started: {trace.not_started}.".encode())
    note_trace(keep_trace(trace, "" if failure else crash))
    if failure:
        raise failure
