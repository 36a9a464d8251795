"""Checksums of a repository's past. One stays the same when the history is captured again, if that past does."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from datetime import datetime
from hashlib import sha256
from itertools import accumulate
from operator import xor

import msgspec
from msgspec.structs import replace

from bot.history.instant import RepositoryAt
from bot.history.rewind import revision_at
from bot.history.timeline import History, Issue, Pull


def _checksum(value: object) -> int:
    return int.from_bytes(sha256(msgspec.json.encode(value)).digest())


def _changes(item: Issue) -> Iterator[datetime | None]:
    """Yield every instant at which the rewound item may differ from what it was just before."""
    comments = item.comments
    yield from (item.created_at, item.closed_at)
    yield from (event.at for event in item.events)
    yield from (edit.at for edit in item.edits or ())
    if isinstance(item, Pull):
        comments = [*comments, *(item.reviews or ()), *item.review_comments]
        yield item.merged_at
        yield from (review.dismissed_at for review in item.reviews or ())
        yield from (revision.at for revision in item.revisions)
        yield from (at for check in item.checks for at in (check.at, check.ended_at))
    yield from (at for comment in comments for at in (comment.at, comment.edited_at))


def _state(history: History, item: Issue, at: datetime) -> int:
    """Revisions are dated by the benchmark's other tasks, so only the one that stands counts, without its date."""
    past = RepositoryAt(history, at).item(item.number)
    if isinstance(past, Pull):
        revision = revision_at(past, at)
        past.revisions = [replace(revision, at=past.created_at)] if revision else []
    author = history.accounts.get(item.author or "")
    return _checksum([past, author and author.created_at])


def digest_past(history: History, instants: Collection[datetime]) -> dict[datetime, str]:
    """Return a checksum of what stood at each instant. An item is read again only where it has changed."""
    ordered = sorted(set(instants))
    differences = [0] * len(ordered)
    for item in history.by_number.values():
        last = 0
        places = {bisect_left(ordered, max(at, item.created_at)) for at in _changes(item) if at}
        for place in sorted(places - {len(ordered)}):
            state = _state(history, item, ordered[place])
            differences[place] ^= last ^ state
            last = state
    todays = _checksum([history.repo, history.default_branch, history.labels])
    return {at: f"{past ^ todays:064x}" for at, past in zip(ordered, accumulate(differences, xor), strict=True)}
