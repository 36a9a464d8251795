"""Stores each field's spans as arrays, so that the values that stood at any instant are one comparison away."""

import sqlite3
import weakref
from array import array
from collections.abc import Callable, Collection, Iterable
from functools import partial
from math import inf
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.history.timeline import History, Issue
from bot.replay.search.fields import KEYWORDS, NUMBERS, TEXTS, Field, Value

Array = NDArray[Any]


class Column:
    """One row for each span of a field. `store` turns a value into the number that is kept for it."""

    def __init__(self, field: Field, items: Iterable[Issue], history: History, store: Callable[[Value], float]) -> None:
        cells = array("d")
        for item in items:
            for since, until, value in field(item, history):
                cells.extend((item.number, since.timestamp(), until.timestamp() if until else inf, store(value)))
        numbers, self._since, self._until, self._values = np.frombuffer(cells).reshape(-1, 4).T
        self._numbers = numbers.astype(np.int64)

    def standing(self, at: float, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Return the item's number and the value for each of the rows that stood at the instant."""
        stood = (self._since[rows] <= at) & (at < self._until[rows])
        return self._numbers[rows][stood], self._values[rows][stood]


class Keywords:
    """A field whose values are matched whole."""

    def __init__(self, field: Field, items: Iterable[Issue], history: History) -> None:
        self._codes: dict[Value, int] = {}
        self._column = Column(field, items, history, lambda value: self._codes.setdefault(value, len(self._codes)))

    def find(self, at: float, accepts: Callable[[str], bool]) -> Array:
        numbers, codes = self._column.standing(at)
        return numbers[np.isin(codes, [code for value, code in self._codes.items() if accepts(str(value))])]


class Texts:
    """A field whose words are matched by their stems. SQLite keeps them in a temporary file that has no name."""

    def __init__(self, field: Field, items: Iterable[Issue], history: History) -> None:
        self._lock = Lock()
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE VIRTUAL TABLE texts USING fts5(text, content='', tokenize='porter unicode61')")
        with self._database:
            self._column = Column(field, items, history, self._add)

    def _add(self, text: Value) -> int:
        return self._database.execute("INSERT INTO texts VALUES (?)", [text]).lastrowid or 0

    def find(self, at: float, phrase: str) -> Array:
        quoted = '"' + phrase.replace('"', " ").replace("\0", " ") + '"'
        with self._lock:  # One joined string is several times faster to fetch than a row for each match.
            (rows,) = self._database.execute("SELECT group_concat(rowid - 1) FROM texts(?)", [quoted]).fetchone()
        return self._column.standing(at, np.fromstring(rows or "", dtype=np.int64, sep=","))[0]


class Columns:
    """The fields of some items. Each is built when it is first asked for."""

    def __init__(self, items: Collection[Issue], history: History) -> None:
        self._items, self._history = items, history
        self._locks: dict[Field, Lock] = {}
        self._built: dict[Field, Any] = {}

    def _get(self, field: Field, build: Callable[[Field, Iterable[Issue], History], object]) -> Any:
        with self._locks.setdefault(field, Lock()):
            if field not in self._built:
                self._built[field] = build(field, self._items, self._history)
            return self._built[field]

    def numbers(self, name: str) -> Column:
        column: Column = self._get(NUMBERS[name], partial(Column, store=float))
        return column

    def keywords(self, name: str) -> Keywords:
        keywords: Keywords = self._get(KEYWORDS[name], Keywords)
        return keywords

    def texts(self, name: str) -> Texts:
        texts: Texts = self._get(TEXTS[name], Texts)
        return texts
