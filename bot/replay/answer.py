"""Reads what an agent wrote as its answer, by the rules that read maintainers' acts as the truth."""

import re
from collections.abc import Sequence
from typing import Final

from msgspec.structs import replace

from bot.agents.base import TaskData
from bot.agents.replies import clean_text, fit_proposal
from bot.formats.base import Action, Answer
from bot.formats.proposals import Proposal
from bot.formats.trace import Trace
from bot.history.rewind import labels_at
from bot.history.timeline import Pull
from bot.history.truth.acts import Window
from bot.history.truth.conventions import Conventions
from bot.history.truth.settle import settle
from bot.label_names import label_identities, label_identity
from bot.replay.session import Session
from bot.replay.signals import Signal, comments_left, map_signals, written_signals

# No real login has a space, so this is never the PR's author, a bot or one of the user's listed agents.
_MAINTAINER: Final = "a maintainer"
# Where an agent gives several answers, the earliest of these counts.
_PRECEDENCE: Final[tuple[Action, ...]] = ("close", "request_changes", "hold", "merge")
_MOST_KEPT_LINES: Final = 30
_LONGEST_KEPT_LINE: Final = 200
# These writes, in the trace's words, only talk or prepare. An agent makes them before it has decided anything.
_NOT_AN_ACT: Final = re.compile(
    r"(#\d+: )?(commented|(edited|deleted|hid) a comment|reviewed it \(commented\)|reacted with|removed a reaction"
    r"|(made|restyled) the label|set the (status|check) .* to (pending|queued|in_progress)$)"
)


def has_acted(writes: Sequence[str]) -> bool:
    """Say whether these writes do more than comment. A label that was put on and taken off again is no act."""
    added = {write.removeprefix("added ") for write in writes if write.startswith("added the label ")}
    undone = {f"{verb} {label}" for label in added if f"removed {label}" in writes for verb in ("added", "removed")}
    return any(write not in undone and not _NOT_AN_ACT.match(write) for write in writes)


def _labels_left_on(session: Session, pull: Pull) -> list[str]:
    added = label_identities(one.label for one in pull.events if one.kind == "labeled" and one.at > session.at)
    return [name for name in labels_at(pull, session.written_at) if label_identity(name) in added]


def _action(session: Session, pull: Pull, labels: Sequence[str]) -> Answer:
    """A label that the agent took off again, such as one that says it is at work, decides nothing."""
    left_on = label_identities(labels)
    events = [
        replace(event, actor=_MAINTAINER)
        for event in pull.events
        if event.at > session.at and (event.kind != "labeled" or label_identity(event.label) in left_on)
    ]
    comments = [replace(comment, author=_MAINTAINER) for comment in pull.comments if comment.at > session.at]
    acts = replace(pull, events=events, comments=comments, merged_by=_MAINTAINER)
    rules = replace(session.replayed.config, maintainers=[_MAINTAINER], overrides={})
    decision = settle(acts, Window(session.at, session.written_at), Conventions(rules, [])).decision
    return decision.action if decision else "abstain"


def _deciding_signal(session: Session, written: Answer, signals: Sequence[Signal]) -> tuple[Action, Signal] | None:
    """Return the signal that `[answers]` makes the answer, with its action. None outweighs a real merge or close."""
    mapped = map_signals(signals, session.replayed.config.answers)
    for action in _PRECEDENCE:
        if written in (action, "merge"):
            break
        if action in mapped:
            return action, mapped[action]
    return None


def note_signals(session: Session, failures: Sequence[Signal]) -> None:
    """Record which signal is the answer or, if the agent decided nothing, which signals could be.

    `failures` are the steps that the agent failed on purpose.
    """
    pull = session.pull(session.number)
    written = _action(session, pull, _labels_left_on(session, pull))
    signals = [*failures, *written_signals(session)]
    if deciding := _deciding_signal(session, written, signals):
        action, signal = deciding
        session.signalled = action, signal.reason
        session.trace.answered_by = signal.entry or f"{signal.kind}: {signal.texts[0]}"
    elif written in ("abstain", "label"):
        session.trace.signals = list(dict.fromkeys(signal.entry for signal in signals if signal.entry))


def read_answer(session: Session, task: TaskData) -> Proposal:
    """Only what the agent wrote on the task's own PR counts, unless a signal is the answer."""
    pull = session.pull(session.number)
    labels = _labels_left_on(session, pull)
    action, reason = session.signalled or (_action(session, pull, labels), "")
    return fit_proposal(task, action, "\n\n".join(comments_left(session)) or reason, labels)


def _shorten(line: str) -> str:
    line = " ".join(clean_text(line).split())
    return line if len(line) <= _LONGEST_KEPT_LINE else f"{line[: _LONGEST_KEPT_LINE - 1]}…"


def _kept(lines: Sequence[str]) -> list[str]:
    return [_shorten(line) for line in lines[:_MOST_KEPT_LINES]]


def _kept_with_rest(lines: Sequence[str]) -> list[str]:
    return _kept(lines) + (["and more"] if len(lines) > _MOST_KEPT_LINES else [])


def keep_trace(trace: Trace, failure: str = "") -> Trace:
    """Return the trace masked and cut short, as a result holds one for each PR."""
    return Trace(
        requests=_kept_with_rest(trace.requests),
        writes=_kept_with_rest(trace.writes),
        stand_ins=_kept(trace.stand_ins),
        unserved=_kept(trace.unserved),
        refused=_kept(trace.refused),
        failure=_shorten(failure),
        not_started=_shorten(trace.not_started),
        lacked=_kept(trace.lacked),
        answered_by=_shorten(trace.answered_by),
        signals=_kept(trace.signals),
    )
