"""Reads a repository's history from GitHub into a cache, so that a fetch resumes and a refresh reads what is new.

The cache always holds an unbroken stretch of PRs, from the newest back to some PR. That is what lets a warm cache
give the same PRs as a cold one.
"""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Final

from msgspec import Struct

from bot.github.client import Client
from bot.github.nodes import Fetched
from bot.github.pulls import Page, PullReader
from bot.history.timeline import History, Pull
from bot.storage.cache import Cache

# An update can take a moment to show in a listing.
_LISTING_LAG: Final = timedelta(minutes=5)

_Position = tuple[datetime, int]


class _State(Struct):
    """How much of the history is cached."""

    fresh_until: datetime | None = None  # Every update before this instant is cached.
    is_whole: bool = False  # The stretch reaches back to the repository's first PR.
    oldest: _Position | None = None  # If it does not, this is where it ends.
    cursor: str | None = None  # The listing goes on from here.
    unread: int = 0  # This many PRs are older than the stretch.


def _position(fetched: Fetched) -> _Position:
    """Return the PR's place in the order of creation."""
    return fetched.pull.created_at, fetched.pull.number


def _is_merged(fetched: Fetched) -> bool:
    return fetched.pull.merged_at is not None


class LiveHistory:
    """One repository's PRs: all of them, or the newest `most`."""

    def __init__(
        self, client: Client, repo: str, cache: Cache, most: int | None, on_progress: Callable[[str, int, int], None]
    ) -> None:
        self._reader = PullReader(client, repo)
        self._cache = cache
        self._most = most
        self._on_progress = on_progress
        self._pulls = {fetched.pull.number: fetched for fetched in cache.scan("pull/", Fetched)}
        self._state = cache.get("state", _State) or _State()

    def sync(self) -> None:
        """Bring the cached PRs up to date, then read older ones until there are enough."""
        if self._state.fresh_until is not None:
            total = self._refresh(self._state.fresh_until)
            if not self._accounts_for(total):
                self._reconcile()
        self._read_older()

    def history(self) -> History:
        wanted = sorted(self._pulls.values(), key=_position)
        if self._most is not None:
            wanted = wanted[-self._most :]
        pulls = sorted((fetched.pull for fetched in wanted), key=lambda pull: pull.number)
        return History(self._reader.repo, self._reader.captured_at, pulls)

    def has_details(self, pull: Pull) -> bool:
        return self._pulls[pull.number].has_details

    def fetch_details(self, pulls: Iterable[Pull]) -> bool:
        """Add earlier bodies, commits and force-pushes to these PRs. Return whether any of them lacked those."""
        numbers = sorted({pull.number for pull in pulls if not self.has_details(pull)})
        waiting = sorted((self._pulls[number] for number in numbers), key=_is_merged)
        while waiting:
            found, removed = self._reader.add_next_details(waiting)
            self._save(found, removed)
            waiting = waiting[len(found) + len(removed) :]
            self._report("Reading edits and commits", len(numbers) - len(waiting), len(numbers))
        self._read_older()  # A PR that was removed makes room for an older one.
        return bool(numbers)

    def _refresh(self, fresh_until: datetime) -> int:
        """Read the PRs that were updated since the last run, and return how many PRs the repository has."""
        since = fresh_until
        if self._pulls:
            last_update = max(fetched.updated_at for fetched in self._pulls.values())
            since = min(since, last_update + timedelta(seconds=1))
        self._state.fresh_until = since  # An interrupted refresh starts from the same instant again.
        oldest = self._state.oldest
        totals = []
        for page in self._reader.pages_updated_since(since):
            # A PR that is older than the stretch would leave a gap behind it.
            self._save(fetched for fetched in self._changed(page) if oldest is None or _position(fetched) >= oldest)
            self._report("Refreshing", len(self._pulls), page.total)
            totals.append(page.total)
        self._state.fresh_until = self._reader.captured_at - _LISTING_LAG
        self._save([])
        return totals[0]

    def _accounts_for(self, total: int) -> bool:
        return len(self._pulls) + self._state.unread == total

    def _reconcile(self) -> None:
        """List the stretch again, newest first, until the count of PRs is right.

        When GitHub removes a PR, as it does with spam, or restores one, only the count shows it.
        """
        unseen = dict(self._pulls)
        seen = 0
        cursor = None
        while True:
            page = self._reader.page_by_creation(cursor)
            cursor = page.next_cursor
            seen += len(page.pulls)
            for fetched in page.pulls:
                unseen.pop(fetched.pull.number, None)
            if cursor is None:
                removed = list(unseen.values())
                is_at_end = True
            else:
                reached = _position(page.pulls[-1])
                removed = [fetched for fetched in unseen.values() if _position(fetched) > reached]
                is_at_end = self._state.oldest is not None and reached <= self._state.oldest
            if is_at_end:
                self._end_stretch_at(page, unread=page.total - seen)
            self._save(self._changed(page), removed)
            self._report("Looking for removed pull requests", seen, page.total)
            if is_at_end or self._accounts_for(page.total):
                return

    def _read_older(self) -> None:
        state = self._state
        while not state.is_whole and (self._most is None or len(self._pulls) < self._most):
            page = self._reader.page_by_creation(state.cursor)
            if state.fresh_until is None:
                state.fresh_until = self._reader.captured_at - _LISTING_LAG
                state.unread = page.total
            self._end_stretch_at(page, unread=state.unread - len(page.pulls))
            self._save(self._changed(page))
            self._report("Reading pull requests", len(self._pulls), min(page.total, self._most or page.total))

    def _end_stretch_at(self, page: Page, unread: int) -> None:
        state = self._state
        state.cursor = page.next_cursor
        state.is_whole = page.next_cursor is None
        state.oldest = None if state.is_whole else _position(page.pulls[-1])
        state.unread = 0 if state.is_whole else unread

    def _changed(self, page: Page) -> list[Fetched]:
        """Return the PRs that the cache lacks or holds in another form. The others keep their details."""
        changed = []
        for fetched in page.pulls:
            known = self._pulls.get(fetched.pull.number)
            if known is None or known.listing_checksum != fetched.listing_checksum:
                changed.append(fetched)
        return changed

    def _save(self, pulls: Iterable[Fetched], removed: Iterable[Fetched] = ()) -> None:
        """Write the PRs and the state in one step, so that a kill leaves them in agreement."""
        entries: dict[str, object] = {"state": self._state}
        for fetched in pulls:
            self._pulls[fetched.pull.number] = fetched
            entries[f"pull/{fetched.pull.number}"] = fetched
        for fetched in removed:
            self._pulls.pop(fetched.pull.number, None)
            entries[f"pull/{fetched.pull.number}"] = None
        self._cache.put(entries)

    def _report(self, doing: str, done: int, total: int) -> None:
        left = self._reader.points_left
        self._on_progress(f"{doing} ({left} API points left)" if left else doing, done, total)
