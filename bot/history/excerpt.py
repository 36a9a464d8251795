"""The part of a history that a benchmark stores: what an agent could come across at one of its tasks' instants."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Final

from msgspec.structs import replace

from bot.history.instant import RepositoryAt
from bot.history.rewind import ItemT, is_open_at
from bot.history.timeline import History, Issue, Pull

_RECENT: Final = timedelta(days=365)


class Instants:
    """The instants of a benchmark's tasks, and what they call for."""

    def __init__(self, instants: Iterable[datetime]) -> None:
        self._instants = sorted(instants)
        self.last = self._instants[-1]

    def show_open(self, item: Issue) -> bool:
        """Say whether the item was open at any of them. If so, it was at the first one after it was opened."""
        openings = [item.created_at, *(event.at for event in item.events if event.kind == "reopened")]
        places = (bisect_left(self._instants, at) for at in openings)
        return any(place < len(self._instants) and is_open_at(item, self._instants[place]) for place in places)

    def show_recent(self, item: Issue) -> bool:
        """Say whether the item was open at some time from a year before the first of them until the last."""
        is_old = item.closed_at is not None and item.closed_at < self._instants[0] - _RECENT
        return item.created_at <= self.last and not is_old


def _without_discussion(item: ItemT) -> ItemT:
    if isinstance(item, Pull):
        return replace(item, comments=[], reviews=None, review_comments=[], checks=[])
    return replace(item, comments=[])


def _outline(pull: Pull) -> Pull:
    """An old PR is kept only to be counted among its author's."""
    events = [event for event in pull.events if event.kind in ("closed", "reopened")]
    return Pull(
        pull.number, pull.created_at, pull.author, pull.title, None, pull.closed_at, events, merged_at=pull.merged_at
    )


def _stored(item: ItemT, instants: Instants) -> ItemT:
    """Today's associations and the pointers that find reverts serve only the truth."""
    item = replace(item, events=[replace(event, association="") for event in item.events])
    if isinstance(item, Pull):
        item.commits, item.reverts = [], []
    return item if instants.show_open(item) else _without_discussion(item)


def _logins(item: Issue) -> Iterator[str | None]:
    yield item.author
    yield from (event.actor for event in item.events)
    yield from (comment.author for comment in item.comments)
    if isinstance(item, Pull):
        yield from (comment.author for comment in (*(item.reviews or ()), *item.review_comments))


def without_bodies(history: History) -> History:
    """Where tasks have no bodies, the gaps in other bodies would be a hint too."""
    return replace(
        history,
        pulls=[replace(pull, body=None, edits=[]) for pull in history.pulls],
        issues=[replace(issue, body=None, edits=[]) for issue in history.issues],
    )


def excerpt(history: History, instants: Instants, authors: set[str], *, with_bodies: bool) -> History:
    """`authors` are those of the tasks."""
    past = RepositoryAt(history, instants.last).as_history()
    pulls = [
        _stored(pull, instants) if instants.show_recent(pull) else _outline(pull)
        for pull in past.pulls
        if instants.show_recent(pull) or pull.author in authors
    ]
    issues = [_stored(issue, instants) for issue in past.issues if instants.show_recent(issue)]
    logins = {login for item in (*pulls, *issues) for login in _logins(item)}
    # `triage` learns who the maintainers are from here, so even one who has long been idle is kept.
    accounts = {login: one for login, one in past.accounts.items() if login in logins or one.maintainer_since}
    stored = replace(past, pulls=pulls, issues=issues, accounts=accounts)
    return stored if with_bodies else without_bodies(stored)
