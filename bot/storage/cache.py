"""The one key-value cache on disk. A kill loses at most the write that is under way."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import msgspec

from bot.errors import InputError

T = TypeVar("T")


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """Refuses pickles. A cache folder may be restored from elsewhere, and loading a pickle runs code."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise msgspec.DecodeError("it holds a key that paretobot did not write")
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode == diskcache.core.MODE_PICKLE:
            raise msgspec.DecodeError("it holds a value that paretobot did not write")
        return super().fetch(mode, filename, value, read)


class Cache:
    """Holds typed values as JSON, under text keys. Several threads and processes may share it."""

    def __init__(self, entries: diskcache.Cache) -> None:
        self._entries = entries

    def get(self, key: str, type_: type[T]) -> T | None:
        """Return the value, or None if it is missing or has expired."""
        data = self._entries.get(key)
        return None if data is None else msgspec.json.decode(data, type=type_)

    def list_keys(self) -> list[str]:
        return list(self._entries)

    def scan(self, prefix: str, type_: type[T]) -> list[T]:
        """Return every value whose key starts with the prefix."""
        values = (self.get(key, type_) for key in self._entries if key.startswith(prefix))
        return [value for value in values if value is not None]

    def put(self, entries: Mapping[str, object], *, expire_seconds: float | None = None) -> None:
        """Write all of the entries or none of them. A value of None deletes its entry."""
        with self._entries.transact():
            for key, value in entries.items():
                if value is None:
                    self._entries.delete(key)
                else:
                    self._entries.set(key, msgspec.json.encode(value), expire=expire_seconds)


@contextmanager
def open_cache(folder: Path) -> Iterator[Cache]:
    """Open the cache in this folder, and report any damage to it as bad input."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It can hold a private repository's text.
        entries = diskcache.Cache(str(folder), disk=_BytesOnly, eviction_policy="none")
    except (OSError, sqlite3.Error) as error:
        raise _unusable(folder, error) from None
    try:
        with entries:
            yield Cache(entries)
    except (sqlite3.Error, diskcache.Timeout, msgspec.DecodeError) as error:
        raise _unusable(folder, error) from None


def _unusable(folder: Path, error: Exception) -> InputError:
    return InputError(f"{folder}: the cache cannot be used: {error}. Delete it, or use another --cache-dir.")
