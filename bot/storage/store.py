"""A small keyed store on disk, for what was fetched. A kill loses at most the write under way."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from bot.errors import InputError

T = TypeVar("T")


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: str, kind: type[T]) -> T | None:
        row = self._database.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
        return msgspec.json.decode(row[0], type=kind) if row else None

    def scan(self, prefix: str, kind: type[T]) -> list[T]:
        rows = self._database.execute("SELECT value FROM entries WHERE key GLOB ?", (f"{prefix}*",))
        return [msgspec.json.decode(value, type=kind) for (value,) in rows]

    def put(self, entries: Mapping[str, object]) -> None:
        """Write all of the entries or none. None deletes one."""
        with self._database:
            for key, value in entries.items():
                if value is None:
                    self._database.execute("DELETE FROM entries WHERE key = ?", (key,))
                else:
                    self._database.execute("REPLACE INTO entries VALUES (?, ?)", (key, msgspec.json.encode(value)))


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It can hold a private repository's text.
        with closing(sqlite3.connect(path, timeout=30)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
            yield Store(database)
    except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
        raise InputError(f"{path}: the cache cannot be used: {error}. Delete it, or use another --cache-dir.") from None
