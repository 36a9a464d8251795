"""Finished answers on disk: one append-only file for each version of an agent. Failures are never stored."""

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

_KEPT_SECONDS: Final = 30 * 24 * 3600


class Answered(Struct, array_like=True):
    key: str
    reply: Reply
    seconds: float | None


def make_key(*parts: object) -> str:
    return sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


class AnswerCache:
    def __init__(self, folder: Path, agent_key: str) -> None:
        self._path = folder / f"answers-{agent_key}.jsonl"
        self._lock = Lock()
        self.answers: dict[str, Answered] = {}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with self._path.open("a+b") as file:
                file.write(b"\n")  # Ends a line that a kill cut short, and marks the file as in use.
                file.seek(0)
                for line in file:
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        answered = msgspec.json.decode(line, type=Answered)
                        self.answers[answered.key] = answered
        except OSError as error:
            raise self._unwritable(error) from None
        for old in folder.glob("answers-*.jsonl"):
            with suppress(OSError):
                if time() - old.stat().st_mtime > _KEPT_SECONDS:
                    old.unlink()

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(f"{self._path}: cannot be written: {error.strerror}. Use another --cache-dir.")

    def store(self, answered: Answered) -> None:
        try:
            with self._lock, self._path.open("ab") as file:
                file.write(msgspec.json.encode(answered) + b"\n")
        except OSError as error:
            raise self._unwritable(error) from None

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
