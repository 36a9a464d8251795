"""Finished answers on disk: one append-only file for each version of an agent. Failures are never stored."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from threading import Lock
from time import time
from typing import Final

import msgspec
from msgspec import Struct

from bot.agents.base import Reply
from bot.errors import InputError

CACHE_FILE: Final = re.compile(r"(answers|files)-[0-9a-f]{32}\.jsonl?")
_KEPT_SECONDS: Final = 30 * 24 * 3600


class Answered(Struct, array_like=True):
    key: str
    reply: Reply
    seconds: float | None


def make_key(*parts: object) -> str:
    return sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def _expire(path: Path, max_idle_seconds: float) -> None:
    with suppress(OSError):
        if time() - path.stat().st_mtime > max_idle_seconds:
            path.unlink()


class AnswerCache:
    def __init__(self, folder: Path, agent_key: str, max_idle_seconds: float = _KEPT_SECONDS) -> None:
        self.key = agent_key
        self._path = folder / f"answers-{agent_key}.jsonl"
        self._lock = Lock()
        self.answers: dict[str, Answered] = {}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _expire(self._path, max_idle_seconds)
            with self._path.open("a+b") as file:
                file.write(b"\n")  # Ends a line that a kill cut short, and marks the file as in use.
                file.seek(0)
                for line in file:
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        answered = msgspec.json.decode(line, type=Answered)
                        self.answers[answered.key] = answered
                self._size_at_start = file.tell()
        except OSError as error:
            raise self._unwritable(error) from None
        for old in folder.iterdir():
            if CACHE_FILE.fullmatch(old.name):
                _expire(old, _KEPT_SECONDS)

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(f"{self._path}: cannot be written: {error.strerror}. Use another --cache-dir.")

    def store(self, *answers: Answered) -> None:
        try:
            with self._lock, self._path.open("ab") as file:
                file.write(msgspec.json.Encoder().encode_lines(answers))
        except OSError as error:
            raise self._unwritable(error) from None

    def has_grown(self) -> bool:
        return self._path.exists() and self._path.stat().st_size > self._size_at_start

    def roll_back(self) -> None:
        """Forget what was stored since this was opened."""
        os.truncate(self._path, self._size_at_start)

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
