"""Collects the files that an agent reads when it runs among the user's own files, wherever those files lie."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import Final

from bot.agents.cache.fingerprint import NODE_LOCKFILES, is_skipped, is_system_path, project_around
from bot.agents.cache.tracing import Access, Process
from bot.agents.cache.version import Version, checksum_of
from bot.formats.proposals import Reads

# Every answer carries the list, so a folder stands for its files when more than this many of them are read.
_MOST_FILES_A_FOLDER: Final = 8
# No file has this checksum, so an answer that carries it is never reused.
_EDITED: Final = "edited"


class ReadLog:
    """Keeps `version.reads` up to date. Threads may share this."""

    def __init__(self, version: Version) -> None:
        self._version = version
        self._project = project_around(Path.cwd())
        self._installations = {Path(__file__).parents[2]}  # paretobot's own, which has the Python worker.
        self._search_path = set(map(Path, os.get_exec_path()))
        self._seen: set[tuple[str, str]] = set()
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._checksums: Reads = {}
        self._lock = Lock()
        with TemporaryFile() as marker:  # Files are stamped by a coarser clock than `time`.
            self._started = os.fstat(marker.fileno()).st_ctime_ns

    def _note_installation(self, process: Process) -> None:
        """Remember the folder that a program is installed in, such as a Python's with its standard library."""
        programs = Path(process.arguments[0]).resolve().parent
        holds_users_files = any(one.is_relative_to(programs.parent) for one in (self._project, Path.home()))
        if programs.name in ("bin", "libexec") and not holds_users_files:
            self._installations.add(programs.parent)

    def _names_for(self, access: Access) -> list[str]:
        """Return what an access adds to the list. Installed packages count by their lockfile or their versions."""
        path = Path(access.path)
        is_in_project = path.is_relative_to(self._project)
        is_installed = path.parent in self._search_path or not self._installations.isdisjoint(path.parents)
        if not is_in_project and (is_installed or is_system_path(path)):
            return []
        for folder in reversed((path, *path.parents)):
            if folder.name == "node_modules":
                return [os.path.relpath(folder.with_name(name)) for name in NODE_LOCKFILES] if folder.exists() else []
            if folder.name == "site-packages":
                return [os.path.relpath(folder / "*.dist-info")]
        if any(is_skipped(one) for one in (path, *path.parents) if not self._project.is_relative_to(one)):
            return []
        if not path.is_dir():
            return [os.path.relpath(path)]
        # Python lists the project's folders to find a module, so an unrelated new file there must not count.
        is_listed = access.use == "list" and not is_in_project and not self._project.is_relative_to(path)
        return [os.path.relpath(path / "*")] if is_listed else []

    def _was_touched(self, name: str) -> bool:
        with suppress(OSError):
            return Path(name.partition("*")[0] or ".").stat().st_ctime_ns >= self._started
        return False

    def _is_its_own_work(self, name: str) -> bool:
        """Whether the agent itself changed this during the run, as it does a log, a cache or a temporary file."""
        if name.endswith("*"):
            return self._was_touched(name)
        return name in self._written and (self._was_touched(name) or not Path(name).exists())

    def _checksum(self, name: str) -> str | None:
        """Take a name's checksum when it is first read. If it was edited by then, the agent may have read either."""
        if name not in self._checksums:
            is_edited = Path(name).is_file() and self._was_touched(name)
            self._checksums[name] = _EDITED if is_edited else checksum_of(name)
        return self._checksums[name]

    def _summarize(self) -> Reads:
        own_work = set(filter(self._is_its_own_work, self._read))
        self._read -= own_work
        self._version.rewritten |= {name for name in own_work if not name.endswith((".log", "*"))}
        by_folder = defaultdict(list)
        for name in sorted(self._read - self._version.under_agent_paths):
            by_folder[name.rpartition("/")[0]].append(name)
        reads: Reads = {}
        for folder, names in by_folder.items():
            is_crowded = folder.strip("./") and len(names) > _MOST_FILES_A_FOLDER
            reads |= {name: self._checksum(name) for name in ([f"{folder}/"] if is_crowded else names)}
        return reads

    def add(self, started: Iterable[Process], accesses: Iterable[Access]) -> None:
        """Take in what a call's processes did. Call this before its answer is stored."""
        with self._lock:
            for process in started:
                self._note_installation(process)
            count = len(self._seen)
            for access in accesses:
                if (access.use, access.path) not in self._seen:
                    self._seen.add((access.use, access.path))
                    names = [name for name in self._names_for(access) if name.isprintable()]
                    self._written.update(names if access.use in ("write", "update") else ())
                    self._read.update(names if access.use != "write" else ())
            if len(self._seen) > count:
                self._version.reads = self._summarize()
                self._version.opened |= self._read & self._version.files.keys()
