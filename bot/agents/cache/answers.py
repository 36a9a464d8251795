"""Finished answers on disk, in one cache for each version of an agent. Failures are never stored."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from time import time
from typing import Final

import msgspec

from bot.formats.proposals import Proposal
from bot.storage.cache import Cache, open_cache

# The names of what `run` keeps in the cache folder.
CACHE_NAME: Final = re.compile(r"(answers|files)-[0-9a-f]{32}(\.jsonl?)?")
_KEPT_SECONDS: Final = 30 * 24 * 3600


def make_key(*parts: object) -> str:
    """Hash JSON data into a key."""
    return sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def question_key(task_key: str, repeat: int) -> str:
    return f"{task_key}/{repeat}"


def _task_key(question_key: str) -> str:
    return question_key.partition("/")[0]


def _reply_key(task_key: str) -> str:
    return f"{task_key}/reply"


class AnswerCache:
    """One run's view of the answers on disk, if any, and of those in `memory`, by the key of their question."""

    def __init__(
        self, disk: Cache | None, memory: dict[str, Proposal], before_store: Callable[[], None] = lambda: None
    ) -> None:
        self._before_store = before_store
        self._disk = disk
        self._memory = memory
        self._outdated: list[str] = []
        self.added: list[str] = []
        self.found: dict[str, Proposal] = {}

    def look_up(self, keys: list[str]) -> None:
        """Put the stored answers to these questions in `found`."""
        for key in keys:
            proposal = self._memory.get(key) or (self._disk.get(key, Proposal) if self._disk else None)
            if proposal is not None:
                self.found[key] = proposal

    def replace(self, keys: list[str]) -> None:
        """Forget every old answer to these questions' tasks, but only once the agent has given a new one."""
        tasks = {_task_key(key) for key in keys}
        stored = [*self._memory, *(self._disk.list_keys() if self._disk else [])]
        self._outdated = [key for key in stored if _task_key(key) in tasks]

    def find_reply(self, task_key: str) -> str | None:
        """Return the text of the last reply that was stored for this task."""
        return self._disk.get(_reply_key(task_key), str) if self._disk else None

    def store(self, answers: Mapping[str, Proposal], replies: Mapping[str, str] | None = None) -> None:
        """`replies` holds the text that the answers were read from, by work unit id. It is kept only on disk."""
        self._before_store()
        if self._outdated:
            self._forget(self._outdated)
            self._outdated = []
        self.added.extend(answers)
        self._memory.update(answers)
        if self._disk:
            texts = {
                _reply_key(_task_key(key)): replies.get(answer.work_unit_id) if replies else None
                for key, answer in answers.items()
            }
            self._disk.put({**answers, **texts})

    def roll_back(self) -> None:
        """Forget this run's answers."""
        self._forget(self.added)
        self.added = []

    def _forget(self, keys: list[str]) -> None:
        for key in keys:
            self._memory.pop(key, None)
        if self._disk:
            self._disk.put(dict.fromkeys(keys))


def _remove_if_idle(path: Path) -> None:
    with suppress(OSError):
        if time() - path.stat().st_mtime <= _KEPT_SECONDS:
            return
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


@contextmanager
def open_answers(folder: Path, agent_key: str) -> Iterator[Cache]:
    """Open the answers of one version of an agent, and delete those of versions that are no longer used."""
    path = folder / f"answers-{agent_key}"
    _remove_if_idle(path)
    with open_cache(path) as cache:
        path.touch()  # This marks it as in use.
        for other in folder.iterdir():
            if CACHE_NAME.fullmatch(other.name):
                _remove_if_idle(other)
        yield cache
