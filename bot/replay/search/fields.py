"""What can be searched for: each value that a field of a PR or an issue ever had, and when it had it."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import zip_longest
from typing import Final

from msgspec.structs import replace

from bot.history.instant import RepositoryAt
from bot.history.rewind import base_branch_at, body_at, is_draft_at, is_open_at, labels_at, title_at
from bot.history.timeline import Comment, History, Issue, Kind, Pull, merged_at
from bot.label_names import label_identity

Value = str | float
# A value stands from the first instant until just before the second, or for good if that is None.
Span = tuple[datetime, datetime | None, Value]
Field = Callable[[Issue, History], Iterable[Span]]

_MENTION: Final = re.compile(r"@(?<![\w`/]@)([A-Za-z\d][A-Za-z\d-]*)")


def _spans(
    item: Issue, changes: Iterable[datetime | None], values_at: Callable[[datetime], Iterable[Value | None]]
) -> Iterator[Span]:
    """Read a field when the item was opened, and at each instant at which the field may have changed."""
    instants = [item.created_at, *sorted({at for at in changes if at and at > item.created_at})]
    for since, until in zip_longest(instants, instants[1:]):
        yield from ((since, until, value) for value in values_at(since) if value is not None)


def _times(item: Issue, *kinds: Kind) -> list[datetime]:
    return [event.at for event in item.events if event.kind in kinds]


def _for_good(since: datetime, value: str | None) -> list[Span]:
    return [(since, None, value)] if value else []


def _of_pulls(field: Callable[[Pull, History], Iterable[Span]]) -> Field:
    return lambda item, history: field(item, history) if isinstance(item, Pull) else ()


def _state_changes(item: Issue) -> list[datetime | None]:
    return [*_times(item, "closed", "reopened"), merged_at(item)]


def _state(item: Issue, _: History) -> Iterable[Span]:
    return _spans(item, _state_changes(item), lambda at: ["open" if is_open_at(item, at) else "closed"])


def _closed(item: Issue, _: History) -> Iterable[Span]:
    def closed_at(at: datetime) -> list[float]:
        if is_open_at(item, at):
            return []
        merged = merged_at(item)
        closed = merged if merged and merged <= at else max(one for one in _times(item, "closed") if one <= at)
        return [closed.timestamp()]

    return _spans(item, _state_changes(item), closed_at)


def _merged(pull: Pull, _: History) -> Iterable[Span]:
    return [(pull.merged_at, None, pull.merged_at.timestamp())] if pull.merged_at else []


def _updated(item: Issue, _: History) -> Iterable[Span]:
    changes = [*(one.at for one in item.events), *(one.at for one in item.comments), merged_at(item)]
    return _spans(item, changes, lambda at: [at.timestamp()])


def _comment_count(item: Issue, _: History) -> Iterable[Span]:
    instants = [item.created_at, *(comment.at for comment in item.comments)]
    return [(since, until, count) for count, (since, until) in enumerate(zip_longest(instants, instants[1:]))]


def _label(item: Issue, _: History) -> Iterable[Span]:
    return _spans(item, _times(item, "labeled", "unlabeled"), lambda at: map(label_identity, labels_at(item, at)))


def _switched(item: Issue, on: Kind, off: Kind) -> Iterable[Span]:
    """Return when each account was named by an event `on` that no event `off` had undone. A lock names no account."""
    events = [event for event in item.events if event.kind in (on, off)]

    def standing(at: datetime) -> list[str]:
        last = {(event.account or "").lower(): event.kind for event in events if event.at <= at}
        return [login for login, kind in last.items() if kind == on]

    return _spans(item, _times(item, on, off), standing) if events else ()


def _draft(pull: Pull, _: History) -> Iterable[Span]:
    return _spans(pull, _times(pull, "ready", "drafted"), lambda at: ["true" if is_draft_at(pull, at) else "false"])


def _base(pull: Pull, history: History) -> Iterable[Span]:
    return _spans(pull, _times(pull, "retargeted"), lambda at: [base_branch_at(pull, at) or history.default_branch])


def _review(pull: Pull, _: History) -> Iterable[Span]:
    """Each reviewer's last verdict counts, unless it was dismissed."""
    verdicts = [review for review in pull.reviews or () if review.state in ("APPROVED", "CHANGES_REQUESTED")]

    def decision(at: datetime) -> list[str]:
        last = {review.author: review for review in verdicts if review.at <= at}
        states = {one.state.lower() for one in last.values() if not one.dismissed_at or one.dismissed_at > at}
        return ["changes_requested" if "changes_requested" in states else "approved" if states else "none"]

    return _spans(pull, [at for review in verdicts for at in (review.at, review.dismissed_at)], decision)


def _remarks(item: Issue) -> list[Comment]:
    return [*item.comments, *(item.reviews or ()), *item.review_comments] if isinstance(item, Pull) else item.comments


def _authors(remarks: Iterable[Comment]) -> Iterable[Span]:
    first: dict[str, datetime] = {}
    for remark in remarks:
        if remark.author:
            first[remark.author] = min(remark.at, first.get(remark.author, remark.at))
    return [(at, None, login.lower()) for login, at in first.items()]


def _title(item: Issue, _: History) -> Iterable[Span]:
    return _spans(item, _times(item, "renamed"), lambda at: [title_at(item, at)])


def _body(item: Issue, _: History) -> Iterable[Span]:
    return _spans(item, [edit.at for edit in item.edits or ()], lambda at: [body_at(item, at)])


def _has_body(item: Issue, history: History) -> Iterable[Span]:
    return [(since, until, "") for since, until, _ in _body(item, history)]


def _comment_texts(item: Issue, _: History) -> Iterable[Span]:
    """A comment's text is known only from its last edit on."""
    return [(max(one.at, one.edited_at or one.at), None, one.text) for one in _remarks(item) if one.text]


def _mentions(item: Issue, history: History) -> Iterable[Span]:
    texts = [*_body(item, history), *_comment_texts(item, history)]
    return [(since, until, login.lower()) for since, until, text in texts for login in _MENTION.findall(str(text))]


def _closes(pull: Pull, history: History) -> Iterable[Span]:
    """The issues that a PR's body says that it closes, which include any that were opened only later."""
    today = RepositoryAt(history, history.captured_at)
    for since, until, body in _body(pull, history):
        yield from ((since, until, issue.number) for issue in today.linked_issues(replace(pull, body=str(body))))


TEXTS: Final[dict[str, Field]] = {"title": _title, "body": _body, "comments": _comment_texts}
NUMBERS: Final[dict[str, Field]] = {
    "created": lambda item, _: [(item.created_at, None, item.created_at.timestamp())],
    "updated": _updated,
    "closed": _closed,
    "merged": _of_pulls(_merged),
    "comments": _comment_count,
    "closes": _of_pulls(_closes),
}
KEYWORDS: Final[dict[str, Field]] = {
    "type": lambda item, _: _for_good(item.created_at, "pr" if isinstance(item, Pull) else "issue"),
    "state": _state,
    "label": _label,
    "author": lambda item, _: _for_good(item.created_at, item.author and item.author.lower()),
    "assignee": lambda item, _: _switched(item, "assigned", "unassigned"),
    "locked": lambda item, _: _switched(item, "locked", "unlocked"),
    "commenter": lambda item, _: _authors(_remarks(item)),
    "mentions": _mentions,
    "has-body": _has_body,
    "draft": _of_pulls(_draft),
    "base": _of_pulls(_base),
    "head": _of_pulls(lambda pull, _: _for_good(pull.created_at, pull.head_branch)),
    "review": _of_pulls(_review),
    "reviewed-by": _of_pulls(lambda pull, _: _authors(pull.reviews or ())),
}
