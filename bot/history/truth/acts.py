"""What accounts other than its author did to a PR within its window, while it was open."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Final

from msgspec import Struct

from bot.formats.base import Action, Reversal
from bot.formats.truth import Happening
from bot.history.timeline import Comment, Event, Pull
from bot.history.truth.commands import command_behind
from bot.history.truth.conventions import Conventions
from bot.history.truth.endings import Ending, quote

_CI_RESTART: Final = timedelta(minutes=10)


class Window(Struct, frozen=True):
    """The time after a PR's instant, up to and including the end of its horizon."""

    start: datetime
    end: datetime

    def __contains__(self, at: datetime) -> bool:
        return self.start < at <= self.end


class Decision(Struct, gc=False):
    """What a maintainer did. `what` says it in words, `label` is set where a label expressed it, and `signs` holds the
    other events that show what it was.
    """

    action: Action
    at: datetime
    by: str | None
    what: str
    label: str = ""
    signs: list[Happening] = []
    reversal: Reversal | None = None


def _commanded(command: Comment | None) -> list[Happening]:
    return [Happening(command.at, command.author, f"gave the command {quote(command.text)}")] if command else []


def note_reopening(decision: Decision, ending: Ending, window: Window) -> None:
    """A close or a landing that was undone in the window stays the truth, and records that."""
    if ending.reopened and ending.reopened.at in window:
        decision.reversal = "reversal_reopened"
        decision.signs.append(Happening(ending.reopened.at, ending.reopened.actor, "reopened it"))


def only_restarted_ci(ending: Ending) -> bool:
    return ending.reopened is not None and ending.reopened.at - ending.close.at <= _CI_RESTART


def _close(pull: Pull, ending: Ending, window: Window) -> Decision | None:
    """A close by the user's own agent is returned too, so that the PR can be left unresolved for it."""
    is_the_merges_own = pull.merged_at is not None and ending.reopened is None
    is_a_judgement = ending.cause is None or ending.cause.kind == "own_agent"
    if is_the_merges_own or not is_a_judgement or only_restarted_ci(ending):
        return None
    decision = Decision("close", ending.close.at, ending.by, "closed it", signs=_commanded(ending.command))
    note_reopening(decision, ending, window)
    return decision


def _other_act(pull: Pull, event: Event, conventions: Conventions) -> Decision | None:
    if event.kind == "changes_requested":
        counts = conventions.is_maintainer_review(event) or conventions.is_own_agent(event.actor)
        return Decision("request_changes", event.at, event.actor, "requested changes in a review") if counts else None
    if event.kind not in ("drafted", "labeled"):
        return None
    command = command_behind(pull, event, conventions)
    by = command.author if command else event.actor
    if event.kind == "drafted":
        return Decision("hold", event.at, by, "turned it into a draft", signs=_commanded(command))
    action = conventions.label_action(event.label)
    if action is None or (action == "label" and not conventions.is_person(by)):
        return None
    return Decision(action, event.at, by, f"added the label {quote(event.label)}", event.label, _commanded(command))


def find_acts(pull: Pull, endings: list[Ending], window: Window, conventions: Conventions) -> Iterator[Decision]:
    """Yield, in order, each act that could settle the PR."""
    is_open = True
    for event in pull.events:
        if event.at not in window or (pull.merged_at is not None and event.at > pull.merged_at):
            continue
        act = None
        if event.kind == "closed":
            ending = next((ending for ending in endings if ending.close is event), None)
            act = _close(pull, ending, window) if ending else None
            is_open = False
        elif event.kind == "reopened":
            is_open = True
        elif is_open:
            act = _other_act(pull, event, conventions)
        if act and act.by not in (None, pull.author):
            yield act
