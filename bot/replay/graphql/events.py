"""The timeline of an issue or a PR."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from operator import itemgetter
from typing import Final

from bot.history import timeline
from bot.replay.graphql.accounts import actor
from bot.replay.graphql.comments import label_fields
from bot.replay.graphql.items import Item, PullRequest
from bot.replay.graphql.views import Fields, Listing, View, resolve_type, snake_case
from bot.replay.ids import node_id
from bot.replay.messages import Refusal
from bot.replay.session import Session

_TYPES: Final[dict[timeline.Kind, str]] = {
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

_Dated = tuple[datetime, View | Fields]


def read_date(session: Session, text: str) -> datetime:
    """Move a date of the agent's back into the history."""
    try:
        at = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise Refusal(422, f"Could not coerce value {text!r} to DateTime.") from None
    return at.replace(tzinfo=at.tzinfo or UTC) - session.shift


def _event(view: Item, typename: str, key: object, at: datetime, login: str | None, **fields: object) -> _Dated:
    common = {"id": node_id(typename, f"{view.item.number}:{key}"), "createdAt": view.session.show(at)}
    return at, {"__typename": typename, "actor": actor(view.session, login), **common, **fields}


def _events(view: Item) -> Iterator[_Dated]:
    session, item = view.session, view.item
    later_titles = iter([*(one.previous_title for one in item.events if one.kind == "renamed"), item.title][1:])
    for place, event in enumerate(item.events):
        fields: Fields = {}
        match event.kind:
            case "changes_requested":  # The review itself is in the timeline.
                continue
            case "labeled" | "unlabeled":
                fields = {"label": label_fields(session, session.label(event.label) or timeline.Label(event.label))}
            case "renamed":
                fields = {"previousTitle": event.previous_title, "currentTitle": next(later_titles)}
            case "assigned" | "unassigned":
                fields = {"assignee": actor(session, event.account)}
            case "review_requested":
                fields = {"requestedReviewer": actor(session, event.account)}
            case "retargeted":
                fields = {"previousRefName": event.previous_base}
        yield _event(view, _TYPES[event.kind], place, event.at, event.actor, **fields)
    yield from ((one.comment.at, one) for one in view.comments())
    if isinstance(view, PullRequest):
        yield from ((one.comment.at, one) for one in view.reviews())
        yield from ((item.created_at, commit) for commit in view.commits())
        if view.item.merged_at:
            yield _event(view, "MergedEvent", "", view.item.merged_at, view.item.merged_by)


def _cross_references(view: Item) -> Iterator[_Dated]:
    for source in view.mentions():
        closes = isinstance(source, PullRequest) and source.closes(view.item)
        fields = {"source": source, "target": view, "willCloseTarget": closes, "isCrossRepository": False}
        at = source.item.created_at
        yield _event(view, "CrossReferencedEvent", source.item.number, at, source.item.author, **fields)


def timeline_of(view: Item, item_types: Sequence[str], since: str, skip: int) -> Listing:
    view.session.note_stand_in("a timeline of only the events that the history keeps")
    dated = list(_events(view))
    if not item_types or "CROSS_REFERENCED_EVENT" in item_types:
        dated += _cross_references(view)
    earliest = read_date(view.session, since) if since else None
    nodes = [
        node
        for at, node in sorted(dated, key=itemgetter(0))
        if (not earliest or at >= earliest) and (not item_types or snake_case(resolve_type(node)).upper() in item_types)
    ][skip:]
    return Listing(nodes, fields={"filteredCount": len(nodes), "updatedAt": view.updated_at})
