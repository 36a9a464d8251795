"""The timeline of an issue or a PR."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Final

from bot.history.timeline import Kind, Label
from bot.replay import timeline
from bot.replay.graphql.accounts import actor
from bot.replay.graphql.comments import IssueComment, PullRequestReview, label_fields
from bot.replay.graphql.items import Item, PullRequest, item_view
from bot.replay.graphql.views import Fields, Listing, View, resolve_type, snake_case
from bot.replay.ids import node_id
from bot.replay.messages import Refusal
from bot.replay.session import Session

_TYPES: Final[dict[Kind, str]] = {
    "closed": "ClosedEvent",
    "reopened": "ReopenedEvent",
    "labeled": "LabeledEvent",
    "unlabeled": "UnlabeledEvent",
    "renamed": "RenamedTitleEvent",
    "ready": "ReadyForReviewEvent",
    "drafted": "ConvertToDraftEvent",
    "queued": "AddedToMergeQueueEvent",
    "review_requested": "ReviewRequestedEvent",
    "base_deleted": "BaseRefDeletedEvent",
    "retargeted": "BaseRefChangedEvent",
    "assigned": "AssignedEvent",
    "unassigned": "UnassignedEvent",
    "locked": "LockedEvent",
    "unlocked": "UnlockedEvent",
}


def read_date(session: Session, text: str) -> datetime:
    """Move a date of the agent's back into the history."""
    try:
        at = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise Refusal(422, f"Could not coerce value {text!r} to DateTime.") from None
    return at.replace(tzinfo=at.tzinfo or UTC) - session.shift


def _event(view: Item, typename: str, key: object, at: datetime, login: str | None, **fields: object) -> Fields:
    common = {"id": node_id(typename, f"{view.item.number}:{key}"), "createdAt": view.session.show(at)}
    return {"__typename": typename, "actor": actor(view.session, login), **common, **fields}


def _details(session: Session, entry: timeline.Happened) -> Fields:
    event = entry.event
    match event.kind:
        case "labeled" | "unlabeled":
            return {"label": label_fields(session, session.label(event.label) or Label(event.label))}
        case "renamed":
            return {"previousTitle": event.previous_title, "currentTitle": entry.new_title}
        case "assigned" | "unassigned":
            return {"assignee": actor(session, event.account)}
        case "review_requested":
            return {"requestedReviewer": actor(session, event.account)}
        case "retargeted":
            return {"previousRefName": event.previous_base}
    return {}


def _node(view: Item, entry: timeline.Entry) -> View | Fields:
    session = view.session
    match entry:
        case timeline.Commented():
            return IssueComment(session, view.item, entry.id, entry.comment)
        case timeline.Reviewed():
            return PullRequestReview(session, view.item, entry.id, entry.review)
        case timeline.Committed():
            assert isinstance(view, PullRequest)
            return view.commit_fields(entry.commit.sha)
        case timeline.Merged():
            return _event(view, "MergedEvent", entry.id, entry.at, entry.actor)
        case timeline.Referenced():
            source = item_view(session, entry.source.number)
            closes = isinstance(source, PullRequest) and source.closes(view.item)
            fields = {"source": source, "target": view, "willCloseTarget": closes, "isCrossRepository": False}
            return _event(view, "CrossReferencedEvent", source.number(), entry.at, entry.source.author, **fields)
    return _event(view, _TYPES[entry.event.kind], entry.id, entry.at, entry.event.actor, **_details(session, entry))


def timeline_listing(view: Item, item_types: Sequence[str], since: str, skip: int) -> Listing:
    with_references = not item_types or "CROSS_REFERENCED_EVENT" in item_types
    entries = timeline.timeline_of(view.session, view.item, with_references=with_references)
    earliest = read_date(view.session, since) if since else None
    nodes = [_node(view, entry) for entry in entries if not earliest or entry.at >= earliest]
    nodes = [node for node in nodes if not item_types or snake_case(resolve_type(node)).upper() in item_types][skip:]
    return Listing(nodes, fields={"filteredCount": len(nodes), "updatedAt": view.updated_at})
