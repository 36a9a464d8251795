"""An agent's child processes, each in a group of its own, so that a timeout ends whatever it started."""

import errno
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event, Lock, Timer
from typing import IO, Final

from msgspec import Struct

from bot.abridge import keep_both_ends, last_traceback
from bot.agents.base import CallFailed
from bot.agents.cache.reads import hook_variables
from bot.errors import InputError
from bot.masking import mask

# Far more is masked than is shown, so that the cut leaves no half of a key.
_BYTES_MASKED: Final = 256 * 1024
_CHARACTERS_SHOWN: Final = 1500


def shown_end(printed: bytes) -> str:
    """Return the end of what a process printed, masked. A traceback that is too long for that keeps its start too."""
    text = mask(printed[-_BYTES_MASKED:].decode(errors="replace"))
    return keep_both_ends(max(text[-_CHARACTERS_SHOWN:], last_traceback(text), key=len), _CHARACTERS_SHOWN).strip()


class Workspace(Struct, frozen=True):
    """Variables for a process, and its working folder if that is not paretobot's."""

    env: dict[str, str] = {}
    folder: Path | None = None


class Child:
    def __init__(self, argv: Sequence[str], place: Workspace, stdin: IO[bytes] | int, stdout: IO[bytes] | int):
        self._stderr = TemporaryFile()  # noqa: SIM115 - closed with the child
        try:
            self.process = subprocess.Popen(
                argv,
                env=place.env,
                cwd=place.folder,
                stdin=stdin,
                stdout=stdout,
                stderr=self._stderr,
                start_new_session=True,
            )
        except OSError as error:
            self._stderr.close()
            if error.errno not in (errno.ENOENT, errno.ENOEXEC, errno.EACCES):
                raise
            raise InputError(
                f"Cannot start {argv[0]!r}: {error.strerror}. Check its #! line, and that it has no CRLF."
            ) from None

    def kill(self) -> None:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self.process.pid)], capture_output=True, check=False)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def end_of_stderr(self) -> str:
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - _BYTES_MASKED))
        return shown_end(self._stderr.read())

    def failure(self, what: str) -> CallFailed:
        return CallFailed(f"{what}\n{self.end_of_stderr()}".strip())

    @contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        expired = Event()

        def expire() -> None:
            expired.set()
            self.kill()

        timer = Timer(seconds, expire)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
        if expired.is_set():
            raise self.failure(f"timed out after {seconds:g} s")

    def close(self) -> None:
        self.kill()
        self.process.wait()
        for stream in (self.process.stdin, self.process.stdout, self._stderr):
            with suppress(OSError):
                if stream is not None:
                    stream.close()


class Children:
    """The processes that are alive, so that Ctrl-C can end them all."""

    def __init__(self, env: dict[str, str]) -> None:
        self._env = env
        self._alive: set[Child] = set()
        self._lock = Lock()
        self._closed = False

    def load_hooks(self, folder: Path) -> None:
        self._env = self._env | hook_variables(folder, self._env)

    def start(self, argv: Sequence[str], place: Workspace, stdin: IO[bytes] | int, stdout: IO[bytes] | int) -> Child:
        child = Child(argv, Workspace(self._env | place.env, place.folder), stdin, stdout)
        with self._lock:
            self._alive.add(child)
            if self._closed:
                child.kill()
        return child

    def end(self, child: Child) -> None:
        with self._lock:
            self._alive.discard(child)
        child.close()

    def kill_all(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._alive:
                child.kill()
