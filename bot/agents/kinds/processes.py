"""An agent's child processes, each in a group of its own, so that a timeout ends whatever it started."""

import errno
import os
import signal
import subprocess
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from threading import Event, Lock, Timer
from typing import IO, Final

from msgspec import Struct

from bot.abridge import keep_both_ends, last_traceback
from bot.agents.base import CallFailed
from bot.agents.cache.reads import ReadLog
from bot.agents.cache.tracing import EVERY_USE, OPENS, TraceReader, trace_prefix
from bot.agents.replies import MAX_REPLY_BYTES
from bot.errors import InputError
from bot.masking import mask

# Far more is masked than is shown, so that the cut leaves no half of a key.
_BYTES_MASKED: Final = 256 * 1024
_CHARACTERS_SHOWN: Final = 1500
_THOROUGH_TRACES: Final = 2


def shown_end(printed: bytes) -> str:
    """Return the end of what a process printed, masked. A traceback that is too long for that keeps its start too."""
    text = mask(printed[-_BYTES_MASKED:].decode(errors="replace"))
    return keep_both_ends(max(text[-_CHARACTERS_SHOWN:], last_traceback(text), key=len), _CHARACTERS_SHOWN).strip()


class Workspace(Struct, frozen=True):
    """Variables for a process, and its working folder if that is not paretobot's."""

    env: dict[str, str] = {}
    folder: Path | None = None


def _read_end(file: IO[bytes]) -> bytes:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - MAX_REPLY_BYTES))
    return file.read().removeprefix(BOM_UTF8)


def _cannot_start(program: str, cause: str | None) -> InputError:
    return InputError(f"Cannot start {program!r}: {cause}. Check its #! line, and that it has no CRLF.")


class Child:
    """With `traced_calls`, its `trace` tells which files it uses."""

    def __init__(
        self, argv: Sequence[str], place: Workspace, stdin: IO[bytes] | int, stdout: IO[bytes] | int, traced_calls: str
    ) -> None:
        self._stderr = TemporaryFile()  # noqa: SIM115 - closed with the child
        self._log = NamedTemporaryFile(prefix="paretobot-trace-") if traced_calls else None  # noqa: SIM115 - likewise
        self.trace = TraceReader(Path(self._log.name), place.folder or Path.cwd()) if self._log else None
        try:
            self.process = subprocess.Popen(
                [*trace_prefix(Path(self._log.name), traced_calls), *argv] if self._log else argv,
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
            raise _cannot_start(argv[0], error.strerror) from None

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
        for stream in (self.process.stdin, self.process.stdout, self._stderr, self._log):
            with suppress(OSError):
                if stream is not None:
                    stream.close()


class Children:
    """The processes that are alive, so that Ctrl-C can end them all. Where `reads` is set, they are traced into it."""

    def __init__(self, env: dict[str, str]) -> None:
        self.env = dict(env)
        self.reads: ReadLog | None = None
        self._alive: set[Child] = set()
        self._lock = Lock()
        self._closed = False
        self._started = count()

    def start(self, argv: Sequence[str], place: Workspace, stdin: IO[bytes] | int, stdout: IO[bytes] | int) -> Child:
        # Tracing every use of a file would double the time that a Python takes to start, so only the first few get it.
        calls = EVERY_USE if next(self._started) < _THOROUGH_TRACES else OPENS
        child = Child(argv, Workspace(self.env | place.env, place.folder), stdin, stdout, calls if self.reads else "")
        with self._lock:
            self._alive.add(child)
            if self._closed:
                child.kill()
        return child

    def note_reads(self, child: Child) -> None:
        if self.reads and child.trace:
            accesses = list(child.trace.read())
            self.reads.add(child.trace.started, accesses)

    @contextmanager
    def run(self, argv: Sequence[str], place: Workspace, given: bytes, timeout: float) -> Iterator[tuple[Child, bytes]]:
        """Run a process to its end, and yield it with the end of its output. Raise CallFailed if it times out."""
        # Files rather than pipes: nothing blocks on an agent that reads no input or leaves a process behind.
        with TemporaryFile() as stdin, TemporaryFile() as stdout:
            stdin.write(given)
            stdin.seek(0)
            child = self.start(argv, place, stdin, stdout)
            try:
                with child.time_limit(timeout):
                    child.process.wait()
                self.note_reads(child)
                if child.trace and not child.trace.started:  # strace ran, but could not start the program.
                    raise _cannot_start(argv[0], child.end_of_stderr().rpartition(": ")[2])
                yield child, _read_end(stdout)
            finally:
                self.end(child)

    def end(self, child: Child) -> None:
        with self._lock:
            self._alive.discard(child)
        child.close()

    def kill_all(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._alive:
                child.kill()
