"""The timeline of an issue or a PR: which entries it has, and their order. REST and GraphQL only spell them."""

from datetime import datetime
from operator import attrgetter

from msgspec import Struct

from bot.history.timeline import Comment, Commit, Event, Issue, Pull, Review
from bot.replay.facts import known_revision
from bot.replay.session import Session


class _Dated(Struct):
    at: datetime


class Happened(_Dated):
    """An event. If it is a rename, `new_title` is the title that it gave."""

    id: int
    event: Event
    new_title: str = ""


class Merged(_Dated):
    id: int
    actor: str | None


class Commented(_Dated):
    id: int
    comment: Comment


class Reviewed(_Dated):
    id: int
    review: Review


class Committed(_Dated):
    commit: Commit


class Referenced(_Dated):
    """The body of the PR or issue `source` refers to this one."""

    source: Issue


Entry = Happened | Merged | Commented | Reviewed | Committed | Referenced


def events_of(session: Session, item: Issue) -> list[Happened | Merged]:
    """Return an item's events in order. As on GitHub, a merge is followed by a close.

    A request for changes is left out, since the timeline shows the review itself.
    """
    events = session.events(item)
    titles = [*(event.previous_title for event in item.events if event.kind == "renamed"), item.title]
    new_titles = iter(titles[1:])
    entries: list[Happened | Merged] = []
    last_id = max(events, default=session.first_id(item))
    if isinstance(item, Pull) and item.merged_at:
        entries.append(Merged(item.merged_at, last_id + 1, item.merged_by))
        if not any(event.kind == "closed" and event.at >= item.merged_at for event in item.events):
            events[last_id + 2] = Event("closed", item.merged_at, item.merged_by)
    entries += [
        Happened(event.at, event_id, event, next(new_titles) if event.kind == "renamed" else "")
        for event_id, event in events.items()
        if event.kind != "changes_requested"
    ]
    return sorted(entries, key=lambda entry: (entry.at, _is_merge_or_close(entry)))


def _is_merge_or_close(entry: Happened | Merged) -> bool:
    return isinstance(entry, Merged) or entry.event.kind == "closed"


def references_to(session: Session, item: Issue) -> list[Referenced]:
    """Return the PRs and issues whose bodies refer to an item, oldest first."""
    session.note_stand_in("cross-references, derived from the bodies of PRs and issues")
    found = session.replayed.index.search(session, f"{item.number} in:body repo:{session.repo} sort:created-asc")
    return [
        Referenced(max(source.created_at, item.created_at), source)
        for source in map(session.item, found)
        if source.number != item.number
        and any(one.number == item.number for one in session.past.mentioned_in(source.body))
    ]


def timeline_of(session: Session, item: Issue, *, with_references: bool = True) -> list[Entry]:
    """Return an item's whole timeline. Finding the cross-references takes a search, so they can be left out."""
    session.note_stand_in("a timeline of only the events that the history keeps")
    entries: list[Entry] = []
    if isinstance(item, Pull):
        entries += [Committed(commit.at, commit) for commit in known_revision(session, item).commits]
        reviews = session.reviews(item).items()
        entries += [Reviewed(review.at, key, review) for key, review in reviews if review.state != "PENDING"]
    entries += [Commented(comment.at, key, comment) for key, comment in session.comments(item).items()]
    entries += events_of(session, item)
    if with_references:
        entries += references_to(session, item)
    return sorted(entries, key=attrgetter("at"))
