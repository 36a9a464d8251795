"""GraphQL's pull request nodes as timelines."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any, Final, TypeVar

import msgspec
from msgspec import Struct, field

from bot.errors import GitHubError
from bot.github.graphql import GAP
from bot.github.queries import Part
from bot.history.timeline import MAX_COMMENT_LENGTH, Comment, Edit, Event, ForcePush, Kind, Pull, Review, account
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
    login: str


class _Label(_Node):
    name: str


class _Commit(_Node):
    oid: str = ""
    message: str = ""


class _Review(_Node):
    submitted_at: datetime | None
    author_association: str
    author: _Actor | None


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


class _Revision(_Node):
    edited_at: datetime
    deleted_at: datetime | None
    diff: str | None


class _Pull(_Node):
    id: str
    number: int
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None
    merged_at: datetime | None
    last_edited_at: datetime | None
    title: str
    body: str
    is_draft: bool
    base_ref_oid: str
    head_ref_oid: str
    author: _Actor | None
    merged_by: _Actor | None
    merge_commit: _Commit | None
    reviews: list[_Review]
    events: list[_Item]


class _Details(_Node):
    edits: list[_Revision]
    pushes: list[_Item] = []
    pushes_and_commits: list[_Item] = []


class _Comment(_Node):
    created_at: datetime
    author: _Actor | None
    body: str


class _Reviewer(_Node):
    submitted_at: datetime
    state: str
    author: _Actor | None


class Fetched(Struct):
    """A PR as it is cached. `parts` names what has been read of it in full."""

    node_id: str
    updated_at: datetime
    listing_checksum: str  # It shows a change even within the second of `updated_at`.
    pull: Pull
    parts: list[Part]


def _convert(node: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(node, kind)
    except msgspec.ValidationError as error:
        raise GitHubError(f"GitHub's reply is incomplete: {error}. Try again.") from None


def _login(actor: _Actor | None) -> str | None:
    return account(actor.login, actor.kind) if actor else None


def _events(raw: _Pull) -> Iterator[Event]:
    dismissed = [item.review for item in raw.events if item.previous_review_state == "CHANGES_REQUESTED"]
    for review in (*raw.reviews, *dismissed):
        if review and review.submitted_at:
            reviewer = _login(review.author)
            yield Event("changes_requested", review.submitted_at, reviewer, association=review.author_association)
    for item in raw.events:
        if item.kind in _KINDS and item.created_at:
            yield Event(
                kind=_KINDS[item.kind],
                at=item.created_at,
                actor=_login(item.actor),
                label=item.label.name if item.label else "",
                previous_title=item.previous_title,
                closing_commit=item.closer.oid if item.closer else "",
            )


def to_fetched(node: dict[str, Any]) -> Fetched:
    """Convert a node of the listing, whose connections have been replaced with lists of their items."""
    raw = _convert(node, _Pull)
    merged_by = raw.merged_by or next((item.actor for item in raw.events if item.kind == "MergedEvent"), None)
    pull = Pull(
        number=raw.number,
        created_at=raw.created_at,
        author=_login(raw.author),
        title=raw.title,
        body=raw.body,
        draft=raw.is_draft,
        closed_at=raw.closed_at,
        merged_at=raw.merged_at,
        merged_by=_login(merged_by),
        events=list(_events(raw)),
        edits=[Edit(raw.last_edited_at, raw.body)] if raw.last_edited_at else [],
        base=raw.base_ref_oid,
        head=raw.head_ref_oid,
        commits=[raw.merge_commit.oid] if raw.merge_commit else [],
    )
    parts: list[Part] = [] if GAP in node else ["listing"]
    return Fetched(raw.id, raw.updated_at, sha256(msgspec.json.encode([raw, parts])).hexdigest(), pull, parts)


def _add_details(pull: Pull, node: dict[str, Any]) -> None:
    """Add the earlier bodies, commits and force-pushes in this node to the PR."""
    raw = _convert(node, _Details)
    edits = [Edit(item.edited_at, None if item.deleted_at else item.diff) for item in raw.edits]
    edits.sort(key=lambda edit: edit.at)
    if len(edits) > 1 and edits[0].at - pull.created_at <= _CREATION_LAG:
        edits[0].at = pull.created_at
    pull.edits = [*edits, *(pull.edits or ())]
    for item in (*raw.pushes, *raw.pushes_and_commits):
        if item.commit:
            pull.commits.append(item.commit.oid)
            pull.reverts += revert_targets(item.commit.message)
        elif item.created_at:
            pull.force_pushes.append(ForcePush(item.created_at, item.before_commit.oid if item.before_commit else None))


def with_part(fetched: Fetched, part: Part, node: dict[str, Any]) -> Fetched:
    """Return the PR with the part that this node holds."""
    if part == "listing":
        return to_fetched(node)
    pull = fetched.pull
    if part == "details":
        _add_details(pull, node)
    elif part == "comments":
        comments = sorted(_convert(node[part], list[_Comment]), key=lambda comment: comment.created_at)
        pull.comments = [Comment(one.created_at, _login(one.author), one.body[:MAX_COMMENT_LENGTH]) for one in comments]
    else:
        reviews = _convert(node[part], list[_Reviewer])
        pull.reviews = [Review(one.submitted_at, _login(one.author), "", state=one.state) for one in reviews]
    fetched.parts.append(part)
    return fetched
