"""A history as it stood before a date, so that nothing later can reach what is made from it."""

from datetime import datetime

from msgspec.structs import replace

from bot.history.rewind import body_at, title_at
from bot.history.timeline import History, Pull


def _was_draft(pull: Pull, at: datetime) -> bool:
    for event in pull.events:
        if event.at > at and event.kind in ("ready", "drafted"):
            return event.kind == "ready"
    return pull.draft


def _cut_pull(pull: Pull, last: datetime) -> Pull:
    """Later edits and force-pushes stay, since they serve only to find the body and the code of an earlier instant."""
    is_merged = pull.merged_at is not None and pull.merged_at <= last
    is_closed = pull.closed_at is not None and pull.closed_at <= last
    return replace(
        pull,
        title=title_at(pull, last),
        body=pull.body if pull.edits is None else body_at(pull, last) or "",
        draft=_was_draft(pull, last),
        closed_at=pull.closed_at if is_closed else None,
        merged_at=pull.merged_at if is_merged else None,
        merged_by=pull.merged_by if is_merged else None,
        events=[event for event in pull.events if event.at <= last],
        comments=[comment for comment in pull.comments if comment.at <= last],
    )


def cut_history(history: History, until: datetime | None) -> History:
    """Return the history as if it had been captured just before `until`."""
    if until is None or until > history.captured_at:
        return history
    last = until - datetime.resolution
    return History(history.repo, last, [_cut_pull(pull, last) for pull in history.pulls if pull.created_at <= last])
