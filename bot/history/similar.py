"""Finds the open PRs whose titles are most like a PR's own, ranked by BM25 in SQLite's FTS5."""

import re
import sqlite3
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter
from typing import Final

from bot.history.rewind import is_open_at, title_at
from bot.history.timeline import History, Pull

# Only the newest open PRs are searched, so that a backlog does not make each task cost more than the last.
MOST_SEARCHED: Final = 500
# Deleted titles slow each search until the index is merged.
_MOVES_BETWEEN_MERGES: Final = 50

_WORD: Final = re.compile(r"[^\W_]+")
_BEST_MATCHES: Final = "SELECT rowid FROM titles(?) WHERE rowid != ? ORDER BY bm25(titles), rowid DESC LIMIT ?"


def _changes(pull: Pull) -> Iterator[datetime]:
    """Yield the instants at which a PR can enter the index, leave it or get another title."""
    yield pull.created_at
    yield from (event.at for event in pull.events if event.kind in ("closed", "reopened", "renamed"))
    if pull.merged_at:
        yield pull.merged_at


class OpenTitles:
    """An index of only the PRs that were open at the instant asked for, so no other PR bears on a word's weight.

    Instants can come in any order. Each costs as much as has changed since the last, so rising order is the fastest.
    """

    def __init__(self, history: History) -> None:
        self._changes = sorted(((at, pull) for pull in history.pulls for at in _changes(pull)), key=itemgetter(0))
        self._applied = self._moves = 0
        self._open: list[int] = []
        self._titles: dict[int, str] = {}
        self._index = sqlite3.connect(":memory:")
        self._index.execute("CREATE VIRTUAL TABLE titles USING fts5(title, tokenize = 'porter unicode61')")

    def close(self) -> None:
        self._index.close()

    def _oldest_searched(self) -> int:
        """Return the lowest number that is searched, or 0 if every open PR is."""
        return self._open[-MOST_SEARCHED] if len(self._open) > MOST_SEARCHED else 0

    def _move_to(self, at: datetime) -> None:
        due = bisect_right(self._changes, at, key=itemgetter(0))
        first, last = sorted((self._applied, due))
        changed = {pull.number: pull for _, pull in self._changes[first:last]}
        oldest_before = self._oldest_searched()
        for number, pull in changed.items():
            if self._titles.pop(number, None) is not None:
                del self._open[bisect_left(self._open, number)]
            if is_open_at(pull, at):
                self._titles[number] = title_at(pull, at)
                insort(self._open, number)
        oldest = self._oldest_searched()
        start, end = sorted(bisect_left(self._open, number) for number in (oldest_before, oldest))
        # Besides the PRs that changed, those between the two limits have entered the search or left it.
        stale = sorted({*changed, *self._open[start:end]})
        self._index.executemany("DELETE FROM titles WHERE rowid = ?", [(number,) for number in stale])
        rows = [(number, self._titles[number]) for number in stale if number >= oldest and number in self._titles]
        self._index.executemany("INSERT INTO titles (rowid, title) VALUES (?, ?)", rows)
        self._applied = due
        self._moves += 1
        if self._moves % _MOVES_BETWEEN_MERGES == 0:
            self._index.execute("INSERT INTO titles (titles) VALUES ('optimize')")

    def most_like(self, pull: Pull, at: datetime, count: int) -> list[int]:
        """Return the numbers of other PRs that share a word with this one's title, best first, then newest first."""
        words = dict.fromkeys(_WORD.findall(title_at(pull, at).lower()))
        if not words:
            return []
        self._move_to(at)
        query = " OR ".join(f'"{word}"' for word in words)  # In quotes, no word is an operator.
        return [number for (number,) in self._index.execute(_BEST_MATCHES, (query, pull.number, count))]
