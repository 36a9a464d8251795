"""What an agent's processes read, wherever it lies. Its answers hold only while all of that stays the same.

The fingerprint is taken before a run. Reads are known only afterwards, so they are stored beside the answers.
"""

import os
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Final, Literal, cast

from msgspec import Struct

from bot.agents.cache.answers import make_key
from bot.agents.cache.audit import LOG_NAME
from bot.agents.cache.fingerprint import UnseenError, digest_file, digest_files, is_skipped
from bot.storage.cache import Cache

# A file's content was read, a folder was listed or searched for modules, or a path was tested for existence.
# "name" is for a path that a script or a command line names, which may have been read or written.
Access = Literal["read", "list", "import", "stat", "name"]

PYTHON_HOOK: Final = "sitecustomize.py"
_NODE_HOOK: Final = "audit.cjs"
_KEY_PREFIX: Final = "read/"
_DEVICES: Final = ("/proc/", "/sys/", "/dev/")
_UNKNOWN: Final = "unknown"


class Read(Struct):
    """`state` is what the access finds, or None if nothing is there.

    A file that the agent writes itself `is_own`. Its state is the one that the agent left it in.
    """

    access: Access
    raw_path: bytes
    state: str | None
    is_own: bool = False

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))

    @property
    def key(self) -> str:
        return _KEY_PREFIX + make_key(self.access, self.raw_path)


def hook_variables(folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """The variables that make every Python and Node log to the folder of a `ReadLog`."""
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")])),
        "NODE_OPTIONS": f'--require "{(folder / _NODE_HOOK).as_posix()}" {env.get("NODE_OPTIONS", "")}'.strip(),
    }


def _is_module(path: Path) -> bool:
    return path.suffix in (".py", ".so", ".pyd") or os.path.exists(path / "__init__.py")  # noqa: PTH110 - never raises


def _is_scratch(path: Path) -> bool:
    """Whether this is named like a log or a temporary file."""
    temporary = Path(gettempdir())
    parts = path.relative_to(temporary).parts if temporary in path.parents else ()
    return path.suffix == ".log" or len(parts) == 1 or (len(parts) > 1 and parts[0].startswith("tmp"))


class ReadLog:
    """One run's reads, kept in `disk`. The hooks go in the empty `folder`. `outputs` are this run's own files."""

    def __init__(self, disk: Cache, folder: Path, outputs: Iterable[Path]) -> None:
        self._disk = disk
        self._outputs = {path.resolve() for path in outputs}
        shutil.copy(Path(__file__).with_name("audit.py"), folder / PYTHON_HOOK)
        shutil.copy(Path(__file__).with_name("audit.js"), folder / _NODE_HOOK)
        self._log = folder / LOG_NAME
        self._log.touch()
        self._started = self._log.stat().st_mtime_ns  # Files are stamped by a coarser clock than `time`.
        self._offset = 0
        self._has_collected = False
        self._reads: dict[tuple[Access, Path], Read] = {}
        self._written: set[Path] = set()
        self._touched: set[Path] = set()

    def _find_state(self, access: Access, path: Path) -> str | None:
        with suppress(OSError, UnseenError):
            if not path.exists():
                return None
            if access in ("read", "name") and path.is_file():
                return digest_file(path)
            if access == "name" and path.is_dir():
                return make_key(ascii(digest_files([path], self._outputs)))
            if access in ("list", "import"):
                entries = [entry for entry in path.iterdir() if access == "list" or _is_module(entry)]
                counted = [entry for entry in entries if not (is_skipped(entry) or entry.resolve() in self._outputs)]
                return make_key(sorted(os.fsencode(entry.name) for entry in counted))
        return "present"

    def _has_changed(self, read: Read) -> bool:
        if read.is_own and (read.state == _UNKNOWN or read.path.suffix == ".log" or not read.path.exists()):
            return False
        return self._find_state(read.access, read.path) != read.state

    def find_changed(self) -> list[Path]:
        """What earlier runs read and is no longer the same."""
        return sorted({read.path for read in self._disk.scan(_KEY_PREFIX, Read) if self._has_changed(read)})

    def files(self) -> set[Path]:
        """Return the files that this version of the agent has read, in any run, but for those that it writes itself."""
        reads = (read for read in self._disk.scan(_KEY_PREFIX, Read) if read.access in ("read", "name", "stat"))
        return {read.path.resolve() for read in reads if not read.is_own and read.path.is_file()} - self._outputs

    def _was_touched(self, path: Path) -> bool:
        """Whether the file was made or changed since the run began."""
        with suppress(OSError):
            status = path.stat()
            stamps = (status.st_mtime_ns, status.st_ctime_ns)
            return path.is_file() and any(self._started < stamp <= time.time_ns() for stamp in stamps)
        return False

    def add(self, accesses: Iterable[tuple[Access, Path]]) -> None:
        """Store the present state of each path that is new to this run."""
        added = []
        for access, path in accesses:
            if (access, path) in self._reads or path.as_posix().startswith(_DEVICES):
                continue
            if self._was_touched(path):
                self._touched.add(path)
            is_own = path in self._written or (path in self._touched and _is_scratch(path))
            state = _UNKNOWN if is_own else self._find_state(access, path)
            added.append(self._reads.setdefault((access, path), Read(access, os.fsencode(path), state, is_own)))
        if added:
            self._disk.put({read.key: read for read in added})

    def collect(self) -> None:
        """Store what the hooks have logged. Call this before an answer is stored, so that a kill cannot part them."""
        if not self._has_collected:
            # A named path that changes by the first answer is the script's output. A later change is an edit.
            self._written.update(read.path for read in self._reads.values() if self._has_changed(read))
            self._has_collected = True
        with self._log.open("rb") as log:
            log.seek(self._offset)
            records, end, _ = log.read().rpartition(b"\0")
        self._offset += len(records + end)
        pairs = [os.fsdecode(record).split(" ", 1) for record in set(records.split(b"\0")) if record]
        self._written.update(Path(path) for access, path in pairs if access == "write")
        self.add((cast(Access, access), Path(path)) for access, path in pairs if access != "write")

    def _is_agents_doing(self, read: Read) -> bool:
        """Whether a change during the run is the agent's own work, and no edit to its inputs."""
        path = read.path
        if read.is_own or path in self._written or _is_scratch(path):
            return True
        if read.access == "list":
            return any(written.parent == path for written in self._written)
        return path in self._touched and (read.access == "name" or not path.exists())

    def finish(self) -> list[Path]:
        """Store the state that the agent left its own files in. Return its inputs that were edited while it ran."""
        self.collect()
        edited, own = set(), []
        for read in self._reads.values():
            state = self._find_state(read.access, read.path)
            is_steady = state == read.state and (read.access == "stat" or read.path not in self._touched)
            if is_steady or read.path.resolve() in self._outputs:
                continue
            if self._is_agents_doing(read):
                own.append(Read(read.access, read.raw_path, state, is_own=True))
            else:
                edited.add(read.path)
        self._disk.put({read.key: read for read in own})
        return sorted(edited)
