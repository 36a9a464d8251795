"""GraphQL's PRs and issues as timelines."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any, Final, TypeVar

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from bot.errors import GitHubError
from bot.github.history.graphql import GAP
from bot.github.history.queries import Part
from bot.history.timeline import MAX_COMMENT_LENGTH, Comment, Edit, Event, ForcePush, Issue, Kind, Pull, Review, account
from bot.history.truth.reverts import revert_targets

T = TypeVar("T")

_KINDS: Final[dict[str, Kind]] = {
    "ClosedEvent": "closed",
    "ReopenedEvent": "reopened",
    "LabeledEvent": "labeled",
    "UnlabeledEvent": "unlabeled",
    "RenamedTitleEvent": "renamed",
    "ReadyForReviewEvent": "ready",
    "ConvertToDraftEvent": "drafted",
    "ReviewRequestedEvent": "review_requested",
    "BaseRefDeletedEvent": "base_deleted",
    "BaseRefChangedEvent": "retargeted",
    "AutomaticBaseChangeSucceededEvent": "retargeted",
    "AssignedEvent": "assigned",
    "UnassignedEvent": "unassigned",
    "LockedEvent": "locked",
    "UnlockedEvent": "unlocked",
    "AddedToMergeQueueEvent": "queued",
    "AutoMergeEnabledEvent": "queued",
    "AutoSquashEnabledEvent": "queued",
    "AutoRebaseEnabledEvent": "queued",
}
# The original revision's stamp can trail the PR's own.
_CREATION_LAG: Final = timedelta(seconds=2)


class _Node(Struct, rename="camel", gc=False):
    pass


class _Actor(_Node):
    kind: str = field(name="__typename")
    login: str = ""  # A team has none.
    created_at: datetime | None = None


class _Label(_Node):
    name: str


class _Commit(_Node):
    oid: str = ""
    message: str = ""


class _Text(_Node, kw_only=True):
    author: _Actor | None = None
    body: str = ""
    last_edited_at: datetime | None = None


class _Comment(_Text):
    created_at: datetime
    path: str = ""


class _Review(_Text):
    id: str = ""
    state: str = ""
    submitted_at: datetime | None = None
    author_association: str = ""
    review_comments: list[_Comment] = []


class _Item(_Node):
    kind: str = field(default="", name="__typename")
    created_at: datetime | None = None
    actor: _Actor | None = None
    label: _Label | None = None
    closer: _Commit | None = None
    previous_title: str = ""
    previous_review_state: str = ""
    review: _Review | None = None
    commit: _Commit | None = None
    before_commit: _Commit | None = None
    after_commit: _Commit | None = None
    previous_ref_name: str = ""
    assignee: _Actor | None = None
    requested_reviewer: _Actor | None = None


class _Revision(_Node):
    edited_at: datetime
    deleted_at: datetime | None
    diff: str | None


class _Issue(_Text, kw_only=True):
    id: str
    number: int
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None
    title: str


class _Pull(_Issue):
    merged_at: datetime | None
    is_draft: bool
    is_cross_repository: bool
    base_ref_name: str
    head_ref_name: str
    base_ref_oid: str
    head_ref_oid: str
    merged_by: _Actor | None
    merge_commit: _Commit | None
    events: list[_Item]


class _Parts(_Node):
    change_requests: list[_Review] = []
    issue_events: list[_Item] = []
    edits: list[_Revision] = []
    pushes: list[_Item] = []
    pushes_and_commits: list[_Item] = []
    comments: list[_Comment] = []
    reviews: list[_Review] = []
    dismissals: list[_Item] = []


class Addition(Struct, omit_defaults=True):
    """What one part adds to a PR or an issue. `joined` says when each account in that part was created."""

    joined: dict[str, datetime] = {}
    events: list[Event] = []
    edits: list[Edit] = []
    comments: list[Comment] = []
    reviews: list[Review] = []
    review_comments: list[Comment] = []
    force_pushes: list[ForcePush] = []
    commits: list[str] = []
    reverts: list[str] = []


class Fetched(Struct):
    """A PR or an issue as it is cached. `item` is as it was listed, and `parts` has what has been read in full."""

    node_id: str
    updated_at: datetime
    listing_checksum: str  # It shows a change even within the second of `updated_at`.
    item: Issue | Pull
    parts: dict[Part, Addition]

    def with_parts(self, parts: Iterable[Part]) -> Issue:
        """Return the item with these of its parts."""
        item: Issue = self.item
        for part in parts:
            more = self.parts[part]
            if part == "events":
                item = _with_events(item, more.events)
            elif part == "comments":
                item = replace(item, comments=more.comments)
            elif part == "reviews" and isinstance(item, Pull):
                item = replace(item, reviews=more.reviews, review_comments=more.review_comments)
            elif part == "details":
                item = replace(item, edits=[*more.edits, *(item.edits or ())])
                if isinstance(item, Pull):
                    item.force_pushes, item.reverts = more.force_pushes, more.reverts
                    item.commits = item.commits + more.commits
        return item


def _with_events(item: Issue, events: list[Event]) -> Issue:
    """An issue is listed with only a stand-in for its last close, which its timeline replaces."""
    item = replace(item, events=[*events, *(item.events if isinstance(item, Pull) else ())])
    item.__post_init__()  # This orders the events. Not every version of msgspec calls it in `replace`.
    return item


def _convert(node: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(node, kind)
    except msgspec.ValidationError as error:
        raise GitHubError(f"GitHub's reply is incomplete: {error}. Try again.") from None


def _login(actor: _Actor | None) -> str | None:
    return account(actor.login, actor.kind) if actor else None


def _joined(actors: Iterable[_Actor | None]) -> dict[str, datetime]:
    return {login: actor.created_at for actor in actors if actor and actor.created_at and (login := _login(actor))}


def _dismissed_change_requests(items: list[_Item]) -> list[_Review]:
    return [item.review for item in items if item.review and item.previous_review_state == "CHANGES_REQUESTED"]


def _events(change_requests: list[_Review], items: list[_Item]) -> Iterator[Event]:
    for review in change_requests:
        if review.submitted_at:
            reviewer = _login(review.author)
            yield Event("changes_requested", review.submitted_at, reviewer, association=review.author_association)
    for item in items:
        if item.kind in _KINDS and item.created_at:
            yield Event(
                kind=_KINDS[item.kind],
                at=item.created_at,
                actor=_login(item.actor),
                label=item.label.name if item.label else "",
                previous_title=item.previous_title,
                closing_commit=item.closer.oid if item.closer else "",
                previous_base=item.previous_ref_name,
                account=_login(item.assignee or item.requested_reviewer),
            )


def _joined_in_events(change_requests: list[_Review], items: list[_Item]) -> dict[str, datetime]:
    return _joined([*(review.author for review in change_requests), *(item.actor for item in items)])


def _pull_fields(raw: _Pull) -> dict[str, Any]:
    merged_by = raw.merged_by or next((item.actor for item in raw.events if item.kind == "MergedEvent"), None)
    return {
        "draft": raw.is_draft,
        "merged_at": raw.merged_at,
        "merged_by": _login(merged_by),
        "base_branch": raw.base_ref_name,
        "head_branch": raw.head_ref_name,
        "is_from_fork": raw.is_cross_repository,
        "base": raw.base_ref_oid,
        "head": raw.head_ref_oid,
        "commits": [raw.merge_commit.oid] if raw.merge_commit else [],
    }


def to_fetched(node: dict[str, Any]) -> Fetched:
    """Convert a node of a listing, whose connections have been replaced with lists of their items."""
    raw = _convert(node, _Issue if node["__typename"] == "Issue" else _Pull)
    events = raw.events if isinstance(raw, _Pull) else []
    reviews = _dismissed_change_requests(events)
    common: dict[str, Any] = {
        "number": raw.number,
        "created_at": raw.created_at,
        "author": _login(raw.author),
        "title": raw.title,
        "body": raw.body,
        "closed_at": raw.closed_at,
        "events": list(_events(reviews, events)),
        "edits": [Edit(raw.last_edited_at, raw.body)] if raw.last_edited_at else [],
    }
    item = Pull(**common, **_pull_fields(raw)) if isinstance(raw, _Pull) else Issue(**common)
    joined = _joined([raw.author]) | _joined_in_events(reviews, events)
    parts: dict[Part, Addition] = {} if GAP in node else {"listing": Addition(joined)}
    return Fetched(raw.id, raw.updated_at, sha256(msgspec.json.encode([raw, parts])).hexdigest(), item, parts)


def _details(raw: _Parts, created_at: datetime) -> Addition:
    """Return the earlier bodies, the commits and the force-pushes."""
    details = Addition(edits=[Edit(item.edited_at, None if item.deleted_at else item.diff) for item in raw.edits])
    details.edits.sort(key=lambda edit: edit.at)
    if len(details.edits) > 1 and details.edits[0].at - created_at <= _CREATION_LAG:
        details.edits[0].at = created_at
    for item in (*raw.pushes, *raw.pushes_and_commits):
        if item.commit:
            details.commits.append(item.commit.oid)
            details.reverts += revert_targets(item.commit.message)
        elif item.created_at:
            before, after = (commit.oid if commit else None for commit in (item.before_commit, item.after_commit))
            details.force_pushes.append(ForcePush(item.created_at, before, after))
    return details


def _comment(raw: _Comment, at: datetime) -> Comment:
    return Comment(at, _login(raw.author), raw.body[:MAX_COMMENT_LENGTH], raw.last_edited_at, raw.path)


def _reviews(raw: _Parts) -> Addition:
    """A review's comments are dated when they were drafted, but nobody else saw them until it was submitted."""
    dismissals = {item.review.id: item for item in raw.dismissals if item.review}
    found = Addition(_joined(text.author for review in raw.reviews for text in (review, *review.review_comments)))
    for review in raw.reviews:
        if (at := review.submitted_at) is None:
            continue
        dismissal = dismissals.get(review.id)
        state = dismissal.previous_review_state if dismissal else review.state
        found.reviews.append(
            Review(
                at,
                _login(review.author),
                review.body[:MAX_COMMENT_LENGTH],
                review.last_edited_at,
                state="COMMENTED" if state == "DISMISSED" else state,  # An undated dismissal may lie in the future.
                dismissed_at=dismissal.created_at if dismissal else None,
            )
        )
        found.review_comments += [_comment(one, max(at, one.created_at)) for one in review.review_comments]
    found.reviews.sort(key=lambda review: review.at)
    found.review_comments.sort(key=lambda comment: comment.at)
    return found


def with_part(fetched: Fetched, part: Part, node: dict[str, Any]) -> Fetched:
    """Return the PR or the issue with the part that this node holds."""
    if part == "listing":
        return to_fetched(node)
    raw = _convert(node, _Parts)
    if part == "events":
        sources = raw.change_requests, raw.issue_events
        addition = Addition(_joined_in_events(*sources), events=list(_events(*sources)))
    elif part == "details":
        addition = _details(raw, fetched.item.created_at)
    elif part == "comments":
        comments = [_comment(one, one.created_at) for one in raw.comments]
        addition = Addition(_joined(one.author for one in raw.comments), comments=comments)
    else:
        addition = _reviews(raw)
    return replace(fetched, parts=fetched.parts | {part: addition})
