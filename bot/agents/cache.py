"""Finished answers on disk, in one cache for each version of an agent. Failures are never stored."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from threading import Lock
from time import time
from typing import Final

import msgspec

from bot.formats.proposals import Proposal
from bot.storage.cache import Cache, open_cache

# The names of what `run` keeps in the cache folder.
CACHE_NAME: Final = re.compile(r"(answers|files)-[0-9a-f]{32}(\.jsonl?)?")
KEPT_SECONDS: Final = 30 * 24 * 3600


def make_key(*parts: object) -> str:
    """Hash JSON data into a key."""
    return sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


class AnswerCache:
    """One run's view of the stored answers, by the key of their question. Without a cache it keeps nothing."""

    def __init__(self, cache: Cache | None) -> None:
        self._cache = cache
        self._lock = Lock()
        self.added: dict[str, Proposal] = {}
        self.found: dict[str, Proposal] = {}

    def look_up(self, keys: list[str]) -> None:
        """Put the stored answers to these questions in `found`."""
        for key in keys:
            proposal = self._cache.get(key, Proposal) if self._cache else None
            if proposal is not None:
                self.found[key] = proposal

    def store(self, answers: Mapping[str, Proposal]) -> None:
        with self._lock:
            if self._cache:
                self._cache.put(answers)
                self.added.update(answers)

    def roll_back(self) -> None:
        """Forget this run's answers, and those of calls that are still under way."""
        with self._lock:
            if self._cache:
                self._cache.put(dict.fromkeys(self.added))
            self._cache = None
            self.added, self.found = {}, {}

    def close(self) -> None:
        """Ignore the answers of calls that outlive the run."""
        with self._lock:
            self._cache = None


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _remove_if_idle(path: Path, max_idle_seconds: float) -> None:
    with suppress(OSError):
        if time() - path.stat().st_mtime > max_idle_seconds:
            _remove(path)


def discard_answers(folder: Path, agent_key: str) -> None:
    _remove(folder / f"answers-{agent_key}")


@contextmanager
def open_answers(folder: Path, agent_key: str, max_idle_seconds: float = KEPT_SECONDS) -> Iterator[AnswerCache]:
    """Open the answers of one version of an agent, and delete those of versions that are no longer used."""
    path = folder / f"answers-{agent_key}"
    _remove_if_idle(path, max_idle_seconds)
    with open_cache(path) as cache:
        path.touch()  # This marks it as in use.
        for other in folder.iterdir():
            if CACHE_NAME.fullmatch(other.name):
                _remove_if_idle(other, KEPT_SECONDS)
        answers = AnswerCache(cache)
        try:
            yield answers
        finally:
            answers.close()
