"""How each close of a PR came about. The truth, the fate and the author's record all read it from here."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Final, Literal

from msgspec import Struct

from bot.formats.truth import Fate, Happening
from bot.history.rewind import labels_at, title_at
from bot.history.timeline import Comment, Event, Pull
from bot.history.truth.commands import command_behind
from bot.history.truth.conventions import Conventions
from bot.label_names import label_identities, label_identity

# A landing mark may follow its close by this long, and the closer's comment may also come this long before it.
MARK_DELAY: Final = timedelta(hours=1)
_BASE_DELETION_DELAY: Final = timedelta(minutes=1)
_LONGEST_QUOTE: Final = 120

CauseKind = Literal["landed", "commit", "base_deleted", "stale", "own_agent"]


class Cause(Struct, gc=False):
    """Why a close was no maintainer's rejection. `sign` is the event that shows it, if the close itself does not."""

    kind: CauseKind
    sign: Happening | None = None


class Ending(Struct, gc=False):
    """One close. `by` is the closer, or whoever gave the `command` for it. The strongest cause comes first."""

    close: Event
    by: str | None
    command: Comment | None
    causes: list[Cause]
    reopened: Event | None

    @property
    def cause(self) -> Cause | None:
        return self.causes[0] if self.causes else None

    def fate_at(self, at: datetime) -> Fate:
        """Say how the PR had ended, by what was known at this instant."""
        for cause in self.causes:
            if cause.sign is None or cause.sign.at <= at:
                return "merged" if cause.kind == "landed" else "unknown"
        return "closed"


def quote(text: str) -> str:
    """Return the start of some outside text, on one line and in quotation marks."""
    line = " ".join(text.split())
    return f"“{line}”" if len(line) <= _LONGEST_QUOTE else f"“{line[:_LONGEST_QUOTE]}…”"


def _landing_marks(pull: Pull, close: Event, nearby: list[Event], conventions: Conventions) -> Iterator[Happening]:
    for event in nearby:
        standing_at = max(event.at, close.at)
        if event.kind == "labeled" and conventions.is_landing_label(event.label):
            if label_identity(event.label) in label_identities(labels_at(pull, standing_at)):
                yield Happening(event.at, event.actor, f"added the label {quote(event.label)}")
        elif event.kind == "renamed" and conventions.is_landing_title(title_at(pull, standing_at)):
            yield Happening(event.at, event.actor, f"changed the title to {quote(title_at(pull, standing_at))}")
    for comment in pull.comments:
        is_with_the_close = comment.author == close.actor and abs(comment.at - close.at) <= MARK_DELAY
        if is_with_the_close and comment.author and conventions.is_landing_comment(comment.text, comment.author):
            yield Happening(comment.at, comment.author, f"commented {quote(comment.text)}")


def _stale_mark(pull: Pull, close: Event, conventions: Conventions) -> Happening | None:
    for event in pull.events:
        is_bots_label = event.kind == "labeled" and conventions.is_bot(event.actor)
        if is_bots_label and event.at <= close.at and conventions.is_stale_label(event.label):
            return Happening(event.at, event.actor, f"added the label {quote(event.label)}")
    return None


def _causes(pull: Pull, close: Event, by: str | None, nearby: list[Event], conventions: Conventions) -> list[Cause]:
    marks = sorted(_landing_marks(pull, close, nearby, conventions), key=lambda mark: mark.at)
    causes = [Cause("landed", marks[0])] if marks else []
    if close.closing_commit:
        causes.append(Cause("commit"))
    for event in nearby:
        if event.kind == "base_deleted" and abs(event.at - close.at) <= _BASE_DELETION_DELAY:
            causes.append(Cause("base_deleted", Happening(event.at, event.actor, "deleted the base branch")))
    if conventions.is_bot(by) and (stale_mark := _stale_mark(pull, close, conventions)):
        causes.append(Cause("stale", stale_mark))
    if conventions.is_own_agent(by):
        causes.append(Cause("own_agent"))
    return causes


def _nearby_events(events: list[Event], close_index: int) -> list[Event]:
    """Return what came with a close: the events since the PR was last opened, and those just after the close."""
    start = close_index
    while start > 0 and events[start - 1].kind != "reopened":
        start -= 1
    nearby = []
    for event in events[start:]:
        if event.kind == "reopened" or event.at > events[close_index].at + MARK_DELAY:
            break
        nearby.append(event)
    return nearby


def find_endings(pull: Pull, conventions: Conventions) -> list[Ending]:
    """Return the PR's closes in order, without the one that a merge causes."""
    endings: list[Ending] = []
    for index, event in enumerate(pull.events):
        if pull.merged_at is not None and event.at >= pull.merged_at:
            break
        is_open = not endings or endings[-1].reopened is not None
        if event.kind == "closed" and is_open:
            command = command_behind(pull, event, conventions)
            by = command.author if command else event.actor
            causes = _causes(pull, event, by, _nearby_events(pull.events, index), conventions)
            endings.append(Ending(event, by, command, causes, reopened=None))
        elif event.kind == "reopened" and not is_open:
            endings[-1].reopened = event
    return endings


def fates(pull: Pull, conventions: Conventions) -> Iterator[tuple[datetime, Fate]]:
    """Yield the PR's state each time that it changed, or that more became known about it."""
    for ending in find_endings(pull, conventions):
        signs = [cause.sign.at for cause in ending.causes if cause.sign and cause.sign.at > ending.close.at]
        for at in (ending.close.at, *sorted(signs)):
            if (ending.reopened is None or at <= ending.reopened.at) and (not pull.merged_at or at < pull.merged_at):
                yield at, ending.fate_at(at)
        if ending.reopened:
            yield ending.reopened.at, "open"
    if pull.merged_at is not None:
        yield pull.merged_at, "merged"


def fate_of(pull: Pull, conventions: Conventions, captured_at: datetime) -> tuple[Fate, datetime | None]:
    """Return what had become of the PR when the history was captured, and since when."""
    known = [(fate, at) for at, fate in fates(pull, conventions) if at <= captured_at]
    return known[-1] if known else ("open", None)


def last_closer(pull: Pull, conventions: Conventions, captured_at: datetime) -> str | None:
    """Return who had last closed the PR, or had a bot close it, when the history was captured."""
    closers = [ending.by for ending in find_endings(pull, conventions) if ending.close.at <= captured_at]
    return closers[-1] if closers else None
