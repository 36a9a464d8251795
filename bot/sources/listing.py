"""A repository's items, or its issues, in a cache, so that a fetch resumes and a refresh reads only what is new.

The cache always holds an unbroken stretch, from the newest item back to some item. That is what lets a warm cache
give the same items as a cold one.
"""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Final

from msgspec import Struct

from bot.github.history.nodes import Fetched
from bot.github.history.pulls import ItemReader, Page
from bot.storage.cache import Cache

# An update can take a moment to show in a listing.
_LISTING_LAG: Final = timedelta(minutes=5)

_Position = tuple[datetime, int]


class _State(Struct):
    """How much of the history is cached."""

    fresh_until: datetime | None = None  # Every update before this instant is cached.
    is_whole: bool = False  # The stretch reaches back to the repository's first item.
    oldest: _Position | None = None  # If it does not, this is where it ends.
    cursor: str | None = None  # The listing goes on from here.
    unread: int = 0  # This many items are older than the stretch.


def _position(fetched: Fetched) -> _Position:
    """Return the item's place in the order of creation."""
    return fetched.item.created_at, fetched.item.number


class Listing:
    """All of the items that a reader lists, or the newest `most`.

    `hidden` has a reason for each item that GitHub counts but does not show. `on_progress` gets a verb and two counts.
    """

    def __init__(
        self,
        reader: ItemReader,
        cache: Cache,
        most: int | None,
        captured_at: datetime,
        on_progress: Callable[[str, int, int], None],
    ) -> None:
        self.reader = reader
        self._cache = cache
        self._most = most
        self._captured_at = captured_at
        self._report = on_progress
        self.items = {fetched.item.number: fetched for fetched in cache.scan("item/", Fetched)}
        self._state = cache.get("state", _State) or _State()
        self.hidden: list[str] = []

    def sync(self) -> None:
        """Bring the cached items up to date, then read older ones until there are enough."""
        if self._state.fresh_until is not None:
            pages = self._refresh(self._state.fresh_until)
            may_be_outdated = any(page.hidden for page in pages)  # A cached item may be among the hidden ones.
            if may_be_outdated or not self._accounts_for(pages[0].total):
                self._reconcile(to_the_end=may_be_outdated)
        self.read_older()

    def wanted(self) -> list[Fetched]:
        """Return the items by number, without the older ones that the cache may hold as well."""
        newest = sorted(self.items.values(), key=_position, reverse=True)[: self._most]
        return sorted(newest, key=lambda fetched: fetched.item.number)

    def _refresh(self, fresh_until: datetime) -> list[Page]:
        """Read the items that were updated since the last run, and return the pages that held them."""
        since = fresh_until
        if self.items:
            last_update = max(fetched.updated_at for fetched in self.items.values())
            since = min(since, last_update + timedelta(seconds=1))
        self._state.fresh_until = since  # An interrupted refresh starts from the same instant again.
        oldest = self._state.oldest
        pages = []
        for page in self.reader.pages_updated_since(since):
            # An item that is older than the stretch would leave a gap behind it.
            self.save(fetched for fetched in self._changed(page) if oldest is None or _position(fetched) >= oldest)
            self._report("Refreshing", len(self.items), page.total)
            pages.append(page)
        self._state.fresh_until = self._captured_at - _LISTING_LAG
        self.save([])
        return pages

    def _accounts_for(self, total: int) -> bool:
        return len(self.items) + self._state.unread == total

    def _reconcile(self, *, to_the_end: bool) -> None:
        """List the stretch again, newest first, until the count of items is right.

        When GitHub removes an item, as it does with spam, or restores one, only the count shows it.
        """
        unseen = dict(self.items)
        seen = 0
        cursor = None
        while True:
            page = self._next_page(cursor)
            cursor = page.next_cursor
            seen += page.size
            for fetched in page.items:
                unseen.pop(fetched.item.number, None)
            if cursor is None:
                removed = list(unseen.values())
                is_at_end = True
            elif not page.items:
                continue
            else:
                reached = _position(page.items[-1])
                removed = [fetched for fetched in unseen.values() if _position(fetched) > reached]
                is_at_end = self._state.oldest is not None and reached <= self._state.oldest
            if is_at_end:
                self._end_stretch_at(page, unread=page.total - seen)
            self.save(self._changed(page), removed)
            self._report("Looking for removed", seen, page.total)
            if is_at_end or (self._accounts_for(page.total) and not to_the_end):
                return

    def read_older(self) -> None:
        state = self._state
        while not state.is_whole and (self._most is None or len(self.items) < self._most):
            page = self._next_page(state.cursor)
            if state.fresh_until is None:
                state.fresh_until = self._captured_at - _LISTING_LAG
                state.unread = page.total
            self._end_stretch_at(page, unread=state.unread - page.size)
            self.save(self._changed(page))
            self._report("Reading", len(self.items), min(page.total, self._most or page.total))

    def _next_page(self, cursor: str | None) -> Page:
        page = self.reader.page_by_creation(cursor)
        self.hidden += page.hidden
        return page

    def _end_stretch_at(self, page: Page, unread: int) -> None:
        state = self._state
        state.cursor = page.next_cursor
        state.is_whole = page.next_cursor is None
        if state.is_whole:
            state.oldest = None
        elif page.items:
            state.oldest = _position(page.items[-1])
        state.unread = 0 if state.is_whole else unread

    def _changed(self, page: Page) -> list[Fetched]:
        """Return the items that the cache lacks or holds in another form. The others keep their details."""
        changed = []
        for fetched in page.items:
            known = self.items.get(fetched.item.number)
            if known is None or known.listing_checksum != fetched.listing_checksum:
                changed.append(fetched)
        return changed

    def save(self, items: Iterable[Fetched], removed: Iterable[Fetched] = ()) -> None:
        """Write the items and the state in one step, so that a kill leaves them in agreement."""
        entries: dict[str, object] = {"state": self._state}
        for fetched in items:
            self.items[fetched.item.number] = fetched
            entries[f"item/{fetched.item.number}"] = fetched
        for fetched in removed:
            self.items.pop(fetched.item.number, None)
            entries[f"item/{fetched.item.number}"] = None
        self._cache.put(entries)
