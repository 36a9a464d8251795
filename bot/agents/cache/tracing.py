"""Runs a program under strace, and reads from the log which files its processes used."""

import os
import re
import shutil
import subprocess
from codecs import escape_decode
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Final, Literal

from msgspec import Struct

INSTALL_STRACE: Final = "On Linux, run `sudo apt-get install strace`, or the like."

# The system calls to trace. A `?` marks one that some processors lack.
OPENS: Final = "?open,openat,?openat2,?creat,?rename,?renameat,renameat2,chdir,execve"
# This adds the tests for a file's existence, and shows which process started which.
EVERY_USE: Final = "%file,clone,?clone3,?fork,?vfork"
_OPTIONS: Final = (
    *("--follow-forks", "--seccomp-bpf", "--quiet=all", "--signal=none", "--decode-fds=path", "--string-limit=1024"),
    # Each call is printed whole, on one line.
    "--status=successful,failed",
    # The program stays our own child, so that a process which it leaves behind cannot delay its end.
    "--daemonize",
)
_CALL: Final = re.compile(rb"^(\d+) +(\w+)\((.*)\) += (-?\d+)", re.MULTILINE)
# A string, which may follow the descriptor of the folder that it starts from.
_STRING: Final = re.compile(rb'(?:(\w+)<([^>]*)>, )?"([^"\\]*(?:\\.[^"\\]*)*)"')
_WRITES: Final = re.compile(rb"O_WRONLY|O_RDWR")
_BYTECODE: Final = re.compile(r"(.*)/__pycache__/(\w+)\.[^/]*\.pyc")

# "update" opens a file for both reading and writing, and "import" is Python's look for a module's bytecode.
Use = Literal["read", "write", "update", "list", "import"]


class Process(Struct, eq=False):
    """One program's run, with its threads and with the children that start no other program."""

    arguments: list[str]
    folder: str
    parent: "Process | None" = None

    @property
    def program(self) -> str:
        return self.arguments[0].rpartition("/")[2] if self.arguments else ""


class Access(Struct):
    """One use of a path, which is absolute. It may have failed, as when no file is there."""

    process: Process
    use: Use
    path: str


def trace_prefix(log: Path, calls: str) -> list[str]:
    """Return the words that trace these system calls of the command which follows them."""
    return [shutil.which("strace") or "strace", *_OPTIONS, f"--trace={calls}", f"--output={log}", "--"]


@cache
def can_trace() -> bool:
    """Try strace. It may be missing, or the system may forbid it."""
    try:
        return subprocess.run([*trace_prefix(Path(os.devnull), OPENS), "true"], capture_output=True).returncode == 0
    except OSError:
        return False


@lru_cache(maxsize=65536)
def _unescape(text: bytes) -> str:
    return os.fsdecode(escape_decode(text)[0])


def _use_of(call: bytes, arguments: bytes) -> Use:
    flags = arguments.rpartition(b'"')[2]
    if call.startswith((b"rename", b"creat", b"mkdir", b"unlink", b"symlink")):
        return "write"
    if found := _WRITES.search(flags):
        return "write" if found[0] == b"O_WRONLY" else "update"
    return "list" if b"O_DIRECTORY" in flags and b"O_PATH" not in flags else "read"


class TraceReader:
    """Reads a log, which may still be growing. `folder` is where the traced command started."""

    def __init__(self, log: Path, folder: Path) -> None:
        self._log = log
        self._offset = 0
        self._first = Process([], str(folder))
        self._parents: dict[bytes, bytes] = {}
        self._processes: dict[bytes, Process] = {}
        self._folders: dict[bytes, str] = {}
        self.started: list[Process] = []

    def _new_lines(self) -> bytes:
        with self._log.open("rb") as log:
            log.seek(self._offset)
            lines, end, _ = log.read().rpartition(b"\n")
        self._offset += len(lines + end)
        return lines

    def _inherit(self, pid: bytes) -> None:
        """A new process runs its parent's program, in its parent's folder."""
        parent = self._parents.pop(pid, None)
        if parent is not None and parent not in self._processes:
            self._inherit(parent)
        self._processes[pid] = self._processes[parent] if parent else self._first
        self._folders[pid] = self._folders[parent] if parent else self._first.folder

    def _path(self, pid: bytes, descriptor: bytes, folder: bytes, name: bytes) -> str:
        if descriptor == b"AT_FDCWD":
            self._folders[pid] = _unescape(folder)
        start = _unescape(folder) if folder else self._folders[pid]
        return os.path.normpath(os.path.join(start, _unescape(name)))  # noqa: PTH118 - a log has many thousands

    def read(self) -> Iterator[Access]:
        """Yield the accesses that were logged since the last call."""
        calls = _CALL.findall(self._new_lines())
        # A child's first calls can be logged before the call that made it.
        self._parents |= {result: pid for pid, call, _, result in calls if b"clone" in call or b"fork" in call}
        for pid, call, arguments, result in calls:
            if pid not in self._processes:
                self._inherit(pid)
            strings = _STRING.findall(arguments)
            if not strings or not strings[0][2]:
                continue
            path = self._path(pid, *strings[-1 if call.startswith((b"rename", b"symlink")) else 0])
            if call == b"chdir":
                self._folders[pid] = path if result == b"0" else self._folders[pid]
                continue
            if call == b"execve" and result == b"0":
                words = [path, *(_unescape(word) for _, _, word in strings[2:])]
                self._processes[pid] = Process(words, self._folders[pid], self._processes[pid])
                self.started.append(self._processes[pid])
            use = _use_of(call, arguments)
            if use == "read" and (bytecode := _BYTECODE.fullmatch(path)):
                use, path = "import", f"{bytecode[1]}/{bytecode[2]}.py"
            yield Access(self._processes[pid], use, path)
