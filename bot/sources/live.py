"""Reads a repository's history from GitHub into a cache, so that a fetch resumes and a refresh reads what is new.

The cache always holds an unbroken stretch of PRs, from the newest back to some PR. That is what lets a warm cache
give the same PRs as a cold one.
"""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.github.client import Client
from bot.github.nodes import Fetched
from bot.github.pulls import Page, PullReader
from bot.github.queries import Part
from bot.history.timeline import History, Pull
from bot.storage.cache import Cache

# An update can take a moment to show in a listing.
_LISTING_LAG: Final = timedelta(minutes=5)
_PROGRESS_TITLES: Final[dict[Part, str]] = {
    "listing": "Reading incomplete pull requests again",
    "details": "Reading edits and commits",
    "comments": "Reading comments",
    "reviewers": "Reading reviews",
}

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
    """One repository's PRs: all of them, or the newest `most`.

    `gaps` says, by number, why a PR could not be read in full, and `hidden` has a reason for each PR that GitHub
    counts but does not show. Neither is cached, so the next run asks again, perhaps with a better token.
    """

    def __init__(
        self, client: Client, repo: str, cache: Cache, most: int | None, on_progress: Callable[[str, int, int], None]
    ) -> None:
        self._reader = PullReader(client, repo)
        self._cache = cache
        self._most = most
        self._on_progress = on_progress
        self._pulls = {fetched.pull.number: fetched for fetched in cache.scan("pull/", Fetched)}
        self._state = cache.get("state", _State) or _State()
        self._refused: set[tuple[Part, int]] = set()
        self.gaps: dict[int, str] = {}
        self.hidden: list[str] = []

    def sync(self) -> None:
        """Bring the cached PRs up to date, then read older ones until there are enough."""
        if self._state.fresh_until is not None:
            pages = self._refresh(self._state.fresh_until)
            may_be_outdated = any(page.hidden for page in pages)  # A cached PR may be among the hidden ones.
            if may_be_outdated or not self._accounts_for(pages[0].total):
                self._reconcile(to_the_end=may_be_outdated)
        self._read_older()

    def history(self) -> History:
        wanted = sorted(self._pulls.values(), key=_position)
        if self._most is not None:
            wanted = wanted[-self._most :]
        pulls = sorted((self._marked(fetched) for fetched in wanted), key=lambda pull: pull.number)
        return History(self._reader.repo, self._reader.captured_at, pulls)

    def _marked(self, fetched: Fetched) -> Pull:
        is_whole = "listing" in fetched.parts and fetched.pull.number not in self.gaps
        return fetched.pull if is_whole else replace(fetched.pull, is_incomplete=True)

    def _lacks(self, part: Part, number: int) -> bool:
        """Whether the part is still worth asking for."""
        if number not in self._pulls or number in self.gaps or (part, number) in self._refused:
            return False
        return part not in self._pulls[number].parts

    def fetch(self, part: Part, pulls: Iterable[Pull]) -> bool:
        """Read this part of these PRs. Return whether any of them lacked it."""
        numbers = sorted({pull.number for pull in pulls if self._lacks(part, pull.number)})
        waiting = sorted((self._pulls[number] for number in numbers), key=_is_merged)
        while waiting:
            batch = self._reader.read_next_batch(part, waiting)
            self._save(batch.found, batch.removed)
            self._refused.update((part, number) for number in batch.gaps)
            if part != "reviewers":  # No task or truth depends on those.
                self.gaps |= batch.gaps
            waiting = waiting[batch.size :]
            self._report(_PROGRESS_TITLES[part], len(numbers) - len(waiting), len(numbers))
        self._read_older()  # A PR that was removed makes room for an older one.
        return bool(numbers)

    def _refresh(self, fresh_until: datetime) -> list[Page]:
        """Read the PRs that were updated since the last run, and return the pages that held them."""
        since = fresh_until
        if self._pulls:
            last_update = max(fetched.updated_at for fetched in self._pulls.values())
            since = min(since, last_update + timedelta(seconds=1))
        self._state.fresh_until = since  # An interrupted refresh starts from the same instant again.
        oldest = self._state.oldest
        pages = []
        for page in self._reader.pages_updated_since(since):
            # A PR that is older than the stretch would leave a gap behind it.
            self._save(fetched for fetched in self._changed(page) if oldest is None or _position(fetched) >= oldest)
            self._report("Refreshing", len(self._pulls), page.total)
            pages.append(page)
        self._state.fresh_until = self._reader.captured_at - _LISTING_LAG
        self._save([])
        return pages

    def _accounts_for(self, total: int) -> bool:
        return len(self._pulls) + self._state.unread == total

    def _reconcile(self, *, to_the_end: bool) -> None:
        """List the stretch again, newest first, until the count of PRs is right.

        When GitHub removes a PR, as it does with spam, or restores one, only the count shows it.
        """
        unseen = dict(self._pulls)
        seen = 0
        cursor = None
        while True:
            page = self._next_page(cursor)
            cursor = page.next_cursor
            seen += page.size
            for fetched in page.pulls:
                unseen.pop(fetched.pull.number, None)
            if cursor is None:
                removed = list(unseen.values())
                is_at_end = True
            elif not page.pulls:
                continue
            else:
                reached = _position(page.pulls[-1])
                removed = [fetched for fetched in unseen.values() if _position(fetched) > reached]
                is_at_end = self._state.oldest is not None and reached <= self._state.oldest
            if is_at_end:
                self._end_stretch_at(page, unread=page.total - seen)
            self._save(self._changed(page), removed)
            self._report("Looking for removed pull requests", seen, page.total)
            if is_at_end or (self._accounts_for(page.total) and not to_the_end):
                return

    def _read_older(self) -> None:
        state = self._state
        while not state.is_whole and (self._most is None or len(self._pulls) < self._most):
            page = self._next_page(state.cursor)
            if state.fresh_until is None:
                state.fresh_until = self._reader.captured_at - _LISTING_LAG
                state.unread = page.total
            self._end_stretch_at(page, unread=state.unread - page.size)
            self._save(self._changed(page))
            self._report("Reading pull requests", len(self._pulls), min(page.total, self._most or page.total))

    def _next_page(self, cursor: str | None) -> Page:
        page = self._reader.page_by_creation(cursor)
        self.hidden += page.hidden
        return page

    def _end_stretch_at(self, page: Page, unread: int) -> None:
        state = self._state
        state.cursor = page.next_cursor
        state.is_whole = page.next_cursor is None
        if state.is_whole:
            state.oldest = None
        elif page.pulls:
            state.oldest = _position(page.pulls[-1])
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
