"""What a Python function and a command have in common: their processes run among the user's files."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Final

from bot.agents.base import Agent
from bot.agents.cache.fingerprint import UnseenError, digest_files, is_project_file, project_around, python_imports
from bot.agents.cache.reads import ReadLog
from bot.agents.cache.tracing import INSTALL_STRACE, can_trace
from bot.agents.cache.version import Setup, Version
from bot.agents.kinds.processes import Children

# Python trusts bytecode whose source has the same size and second, so it could miss an edit to a source this recent.
_RECENT_SECONDS: Final = 2


def project_version(
    setup: Setup, settings: object, named: list[Path], entry_points: list[Path], sources: list[Path]
) -> Version:
    """Return a version that counts every file of the user's project, or those under --agent-path.

    The `named` files always count, and so do the `sources` that a Python imports from outside the project.
    """
    project = project_around(Path.cwd())
    outside = [source for source in sources if not source.resolve().is_relative_to(project)]
    projects = [project, *(project_around(one) for one in entry_points if not one.resolve().is_relative_to(project))]
    roots = [*setup.agent_paths, *outside] if setup.agent_paths else [*projects, *sources]
    try:
        files = digest_files([*roots, *named], setup.outputs)
    except UnseenError:
        if not setup.cache_key:
            raise
        files = digest_files([*setup.agent_paths, *named], setup.outputs)
    version = Version(setup, [settings, sorted(setup.passed_on), os.fsencode(Path.cwd())], files)
    version.is_whole_project = not setup.agent_paths
    named_paths = [path.resolve() for path in setup.agent_paths]
    version.under_agent_paths = {name for name in files if any(map(Path(name).resolve().is_relative_to, named_paths))}
    version.opened = {os.path.relpath(file) for file in entry_points if file.is_file()}
    return version


def _has_recent_python(version: Version) -> bool:
    for name in version.files:
        with suppress(OSError):
            if name.endswith(".py") and time.time() - Path(name).stat().st_mtime < _RECENT_SECONDS:
                return True
    return False


class LocalAgent(Agent):
    """`entry_points` is the code that it starts from, if that can be seen. `python` is the interpreter that it uses."""

    open_files_per_call = 6

    def __init__(self, env: dict[str, str], timeout: float, entry_points: list[Path], python: str = sys.executable):
        self._children, self._timeout = Children(env), timeout
        self._entry_points, self._python = entry_points, python
        self._watched: Version | None = None
        self.named_files = list(entry_points)

    def version(self, setup: Setup) -> Version:
        if not (self._entry_points or setup.cache_key or setup.agent_paths):
            raise UnseenError("paretobot cannot see all of its code")
        installed, sources = python_imports(self._python, setup.env)
        # Only answers that were watched say which of a whole project's files are the agent's.
        settings = installed if setup.agent_paths else [installed, can_trace()]
        version = project_version(setup, settings, list(self.named_files), self._entry_points, sources)
        if _has_recent_python(version):
            self._children.env["PYTHONDONTWRITEBYTECODE"] = "1"
        self._watched = None if setup.cache_key else version
        return version

    def own_paths(self, setup: Setup) -> list[Path]:
        """Without --agent-path, any file of the project may be a helper of an agent that is not watched."""
        named = [path for path in self.named_files if is_project_file(path)]
        if self._watched and can_trace():
            return [*setup.agent_paths, *filter(Path.is_file, named)]
        return [*(setup.agent_paths or [project_around(Path.cwd())]), *named]

    async def open(self) -> None:
        version = self._watched
        if version and can_trace():
            self._children.reads = ReadLog(version)
        elif version:
            counted = "its project" if version.is_whole_project else "the files that were named"
            version.notices.append(
                f"Without strace, paretobot cannot see which files the agent opens, so only a change to {counted} "
                f"makes it run again. Name other files with --agent-path. {INSTALL_STRACE}"
            )

    async def close(self) -> None:
        self._children.kill_all()
