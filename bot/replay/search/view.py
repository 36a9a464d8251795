"""The index as one session sees it: at its instant, and with the items that it changed in place of the history's."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from bot.replay.search.columns import Array, Columns
from bot.replay.session import Session


class View:
    """`numbers` holds the items that exist, in ascending order. A mask has one truth value for each of them."""

    def __init__(self, columns: Columns, session: Session) -> None:
        self._columns = columns
        self._at, self._written_at = session.at.timestamp(), session.written_at.timestamp()
        written = [replace(item, comments=[*session.comments(item).values()]) for item in session.written.values()]
        self._written = Columns(written, session.replayed.history)
        self._written_numbers = [item.number for item in written]
        self.numbers = np.sort(self.rows("created")[0])

    def mask(self, numbers: Array) -> Array:
        return np.isin(self.numbers, numbers)

    def constant(self, is_true: bool) -> Array:
        return np.full(len(self.numbers), is_true)

    def _found(self, find: Callable[[Columns, float], Array]) -> Array:
        found = self.mask(find(self._columns, self._at))
        if not self._written_numbers:
            return found
        is_written = self.mask(np.array(self._written_numbers))
        return np.where(is_written, self.mask(find(self._written, self._written_at)), found)

    def with_keyword(self, field: str, accepts: Callable[[str], bool] = lambda _: True) -> Array:
        return self._found(lambda columns, at: columns.keywords(field).find(at, accepts))

    def with_phrase(self, field: str, phrase: str) -> Array:
        return self._found(lambda columns, at: columns.texts(field).find(at, phrase))

    def rows(self, field: str) -> tuple[Array, Array]:
        """Return the item's number and the value for each value of a numeric field."""
        numbers, values = self._columns.numbers(field).standing(self._at)
        own_numbers, own_values = self._written.numbers(field).standing(self._written_at)
        kept = ~np.isin(numbers, self._written_numbers)
        return np.concatenate([numbers[kept], own_numbers]), np.concatenate([values[kept], own_values])

    def values(self, field: str) -> Array:
        """Return each item's value of a numeric field, or NaN where it has none."""
        numbers, values = self.rows(field)
        exists = np.isin(numbers, self.numbers)
        by_item = np.full(len(self.numbers), np.nan)
        by_item[np.searchsorted(self.numbers, numbers[exists])] = values[exists]
        return by_item
