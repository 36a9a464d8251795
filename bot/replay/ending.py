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
from bot.render.shared.traces import suggest_answers
from bot.replay.answer import has_acted, keep_trace, note_signals
from bot.replay.session import Session
from bot.replay.signals import FailedStep, map_signals, signal_of_step

_HOW_TO_IGNORE: Final = f"If the agent decides the same without it, name it under `[replay] ignore` in {CONFIG_FILE}."
_STATUS_WRITES: Final = ("set the status ", "set the check ")
_ERROR_COMMAND: Final = re.compile(r"^::error(?: .*?)?::(.*)", re.MULTILINE)
# Causes that another attempt would meet again: a label or anything else that GitHub lacks or forbids, a missing
# program, module or input, and a script that does not parse.
_LASTING_CAUSE: Final = re.compile(
    r"^('.*'|failed to update.*|could not add label.*) not found|\bHTTP (404|422)\b|\bLabel does not exist"
    r"|\bNot Found - https://docs\.github\.com|Resource not accessible by|^Input required and not supplied"
    r"|: (command )?not found$|: unbound variable$|^\S+: (line )?\d+: [Ss]yntax error"
    r"|^ModuleNotFoundError: |Cannot find module ",
    re.MULTILINE,
)
_MOST_CAUSES: Final = 3
_KEY_STATUSES: Final = (401, 403)


class Exit(NamedTuple):
    """What one start of the agent printed, and why it left the PR out if it did.

    `failure` is what went wrong outside any step, such as a timeout. `failed_steps` leaves out the ignored ones.
    """

    printed: bytes
    failure: str
    not_started: str = ""
    failed_steps: tuple[FailedStep, ...] = ()


def excerpt(output: str) -> str:
    """Return the part of a failed process's output that shows the cause: its `::error::` lines, and then its end."""
    text = without_terminal_codes(output)
    errors = "\n".join(_ERROR_COMMAND.findall(text)[-_MOST_CAUSES:])
    errors = errors.replace("%0D", "").replace("%0A", "\n").replace("%25", "%")  # A command escapes these.
    parts = (errors, _ERROR_COMMAND.sub("", text))
    return "\n".join(filter(None, (shown_end(part.encode()) for part in parts)))


def read_script_exit(printed: bytes, code: int) -> Exit:
    output = excerpt(printed.decode(errors="replace"))
    step = FailedStep(f"exited with code {code}", output, (f"exit code {code}",), code=code)
    return Exit(printed, "", failed_steps=(step,) if code else ())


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
    return CallFailed(f"{cause}\n{_HOW_TO_IGNORE}", is_final=not calls.has_replied)


def _may_be_on_purpose(session: Session, step: FailedStep) -> bool:
    """Say whether a step may have failed to reject the PR. It may not if replay denied the agent something.

    An agent that heard from its model got past the hosts that were refused, which are mostly for telemetry.
    """
    calls, rules = session.model_calls, session.replayed.config.replay
    denied = [*calls.gaps, *(() if calls.has_replied else session.trace.refused)]
    return not step.has_crashed(session.pull(session.number).title) and all(map(rules.ignores, denied))


def _advice(session: Session, step: FailedStep) -> list[str]:
    """Name the setting that fits a failed step. None fits a crash of the agent's own work."""
    if step.is_side_step:
        return [_HOW_TO_IGNORE]
    entry = signal_of_step(step).entry
    if entry and _may_be_on_purpose(session, step):
        has_table = bool(session.replayed.config.answers.entries())
        return [f"If this is no crash, but how the agent rejects a PR, {suggest_answers([entry], has_table=has_table)}"]
    return []


def _describe_crash(exits: Sequence[Exit], steps: Sequence[FailedStep]) -> str:
    """Of several failed steps, the first is the likely cause of the others."""
    causes = [one.failure for one in exits] + [f"{step.description}\n{step.output}".strip() for step in steps[:1]]
    return "\n".join(filter(None, causes))


def conclude(session: Session, exits: Sequence[Exit]) -> None:
    """Record how a call ended. Raise CallFailed if it gave no answer, or RateLimited if its model's limit is why.

    There is one exit for each event that started the agent. Without any, the trace already says why.
    """
    if session.model_calls.stop:  # Whatever the agent did after the budget refused it a request is no answer.
        raise session.model_calls.stop
    trace, answers = session.trace, session.replayed.config.answers
    steps = [step for one in exits for step in one.failed_steps]
    rejections = {step: signal_of_step(step) for step in steps if _may_be_on_purpose(session, step)}
    unexplained = [step for step in steps if step not in rejections or not map_signals([rejections[step]], answers)]
    crash = _describe_crash(exits, unexplained)
    failure = _model_failure(session, crash)
    is_cut_short = any(one.failure for one in exits)
    # A workflow may report its own crash with a status or a comment, so these are no answer after one.
    ran_through = not is_cut_short and all(one in rejections or one.is_side_step for one in steps)
    if ran_through and not failure:
        note_signals(session, list(rejections.values()))
    acts = [write for write in trace.writes if not write.startswith(_STATUS_WRITES)]
    has_answered = has_acted(acts) or bool(session.signalled)
    if crash and not (failure or has_answered):
        advice = _advice(session, unexplained[0]) if unexplained and not is_cut_short else []
        would_repeat = not is_cut_short and _LASTING_CAUSE.search(crash)
        failure = CallFailed("\n".join([crash, *_denials(session), *advice]), is_final=bool(would_repeat))
    failure = failure or _gap_failure(session)
    if exits and all(one.not_started for one in exits) and not (has_answered or failure):
        trace.not_started = exits[0].not_started
    note_reply(b"".join(one.printed for one in exits) if exits else f"Not started: {trace.not_started}.".encode())
    note_trace(keep_trace(trace, "" if failure else crash))
    if failure:
        raise failure
