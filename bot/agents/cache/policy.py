"""Decides which earlier answers a run may reuse, and which of its own outlast it."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

import msgspec

from bot.agents.base import Agent
from bot.agents.cache.answers import AnswerStore, Elsewhere, make_key, open_answers
from bot.agents.cache.audit import RECENT_SECONDS
from bot.agents.cache.fingerprint import (
    UnseenError,
    digest_file,
    digest_files,
    is_skipped,
    project_around,
    python_imports,
)
from bot.agents.cache.mentions import find_mentions
from bot.agents.cache.reads import ReadLog
from bot.agents.cache.variables import portable_variables
from bot.agents.kinds.logins import drop_login_variables
from bot.agents.spec import AgentSpec
from bot.formats.agent import AgentKind
from bot.storage.cache import Cache

# Raise this when more is read from a reply, so that answers which were stored without it are asked for again.
_ANSWER_VERSION: Final = 4
_HOW_TO_NARROW: Final = "If the agent does not use it, name the agent's own files with --agent-path."


def _list_paths(paths: list[Path]) -> str:
    return ", ".join(os.path.relpath(path) for path in paths[:3])


def _reads_file(folder: Path, agent: str) -> Path:
    return folder / f"files-{make_key('reads', agent, os.fsencode(Path.cwd()))}.json"


def recall_reads(folder: Path, agent: str) -> list[str]:
    """Return the files here that an agent read when it last ran with this cache folder, if they are still there."""
    with suppress(OSError, msgspec.DecodeError):
        names = msgspec.json.decode(_reads_file(folder, agent).read_bytes(), type=list[str])
        return [name for name in names if Path(name).is_file()]
    return []


class CachePolicy:
    """`key` changes with the agent. Where that cannot be seen, `is_lasting` is false, and no answer is kept."""

    def __init__(
        self, agent: Agent, spec: AgentSpec, env: Mapping[str, str], ignored: list[Path], warn: Callable[[str], None]
    ) -> None:
        self._name = spec.name.text
        self._runs_in_place = spec.name.kind in (AgentKind.PYTHON, AgentKind.COMMAND)
        self._ignored = ignored
        self._warn = warn
        self._own_files = {path.resolve() for path in (*agent.local_files(), *agent.entry_points())}
        self._named_paths = [path.resolve() for path in spec.agent_paths]
        self._digests: dict[str, str | None] = {}
        self._reads: ReadLog | None = None
        self.is_lasting = True
        surroundings: object = None
        if (own_files := agent.own_files()) is not None:
            self._own_files = {path.resolve() for path in own_files}
            self._digests = {os.path.relpath(path): digest_file(path) for path in own_files}
            surroundings = portable_variables(env, spec.pass_env, own_files)
        elif spec.name.kind is not AgentKind.MODEL:
            try:
                surroundings = self._fingerprint(agent, spec, env)
            except UnseenError as error:
                self.is_lasting = False
                warn(
                    f"This agent's answers are not kept, not even to resume this run: {error}. To keep them, "
                    "name all of its files with --agent-path, or its version with --cache-key."
                )
        files = [(os.fsencode(name), digest) for name, digest in sorted(self._digests.items())]
        self.key = make_key(_ANSWER_VERSION, self._name, agent.definition(), spec.cache_key, files, surroundings)

    def _fingerprint(self, agent: Agent, spec: AgentSpec, env: Mapping[str, str]) -> object:
        """Hash the files of a user's own agent, and return whatever else it depends on."""
        if agent.definition() is None and not spec.cache_key and not spec.agent_paths:
            raise UnseenError("paretobot cannot see all of its code")
        named = agent.local_files()
        python = agent.python()
        installed, sources = python_imports(python, env) if python else (None, [])
        project = project_around(Path.cwd())
        if spec.agent_paths:
            elsewhere = [source for source in sources if not source.resolve().is_relative_to(project)]
            roots = [*spec.agent_paths, *elsewhere]
        else:
            outside = [path for path in agent.entry_points() if not path.resolve().is_relative_to(project)]
            roots = [project, *(project_around(path) for path in outside), *sources]
        try:
            self._digests = digest_files([*roots, *named], self._ignored)
        except UnseenError:
            if not spec.cache_key:
                raise
            self._digests = digest_files([*spec.agent_paths, *named], self._ignored)
        given = drop_login_variables(env, set(spec.pass_env))
        variables = sorted(f"{name}={value}" for name, value in given.items() if not name.endswith("_API_KEY"))
        return [installed, sorted(spec.pass_env), [os.fsencode(text) for text in (str(Path.cwd()), *variables)]]

    def has_just_edited_python(self) -> bool:
        """Python trusts bytecode whose source has the same size and second, so it could miss the next edit."""
        for name in self._digests if self._runs_in_place else ():
            with suppress(OSError):
                if name.endswith(".py") and time.time() - Path(name).stat().st_mtime < RECENT_SECONDS:
                    return True
        return False

    def _is_surely_the_agents(self, name: str) -> bool:
        path = Path(name).resolve()
        return path in self._own_files or any(path.is_relative_to(named) for named in self._named_paths)

    def explain_miss(self, folder: Path | None, store: AnswerStore) -> None:
        """Name the files that changed since the last run, unless the agent itself was edited, which is no surprise."""
        if folder is None or not self._digests:
            return
        manifest = folder / f"files-{make_key(self._name, os.fsencode(Path.cwd()))}.json"
        now = {name.encode(errors="replace").decode(): digest for name, digest in self._digests.items()}
        with suppress(OSError, msgspec.DecodeError):
            before = msgspec.json.decode(manifest.read_bytes(), type=dict[str, str | None])
            changed = sorted({name for name, _ in before.items() ^ now.items()})
            if changed and not store.has_found_any and not any(self._is_surely_the_agents(name) for name in changed):
                names = ", ".join(changed[:3])
                self._warn(f"The agent runs again, as this changed since the last run: {names}. {_HOW_TO_NARROW}")
        with suppress(OSError):
            manifest.write_bytes(msgspec.json.encode(now))

    def _files_read_here(self) -> list[str]:
        here = Path.cwd().resolve()
        files = self._own_files | self._reads.files() if self._reads else set()
        inside = [file.relative_to(here) for file in files if here in file.parents and file.is_file()]
        return sorted(file.as_posix() for file in inside if not any(map(is_skipped, (file, *file.parents[:-1]))))

    def unnamed_reads(self) -> list[str]:
        """Return the files in the working directory that the agent has read, and that `key` does not depend on."""
        return [name for name in self._files_read_here() if os.path.relpath(name) not in self._digests]

    def _roll_back_if_edited(self, store: AnswerStore) -> None:
        """Answers from after an edit would be filed under the version from before it."""
        if not store.added:
            return
        for name, digest in self._digests.items():
            if digest_file(Path(name)) != digest:
                hint = "" if self._is_surely_the_agents(name) else f" {_HOW_TO_NARROW}"
                self._warn(f"{name} changed while the agent ran, so this run's answers are not kept.{hint}")
                store.roll_back()
                return

    @contextmanager
    def _watch_reads(self, agent: Agent, disk: Cache, store: AnswerStore) -> Iterator[None]:
        """Empty the cache if something that the agent read has changed, and store this run's reads too."""
        with TemporaryDirectory(prefix="paretobot-reads-", ignore_cleanup_errors=True) as folder:
            reads = self._reads = ReadLog(disk, Path(folder), self._ignored)
            if changed := reads.find_changed():
                self._warn(f"The agent runs again, as this changed since it read it: {_list_paths(changed)}.")
                disk.put(dict.fromkeys(disk.list_keys()))
            reads.add(("name", path) for path in find_mentions(agent.scripts()))
            agent.log_reads(Path(folder))
            store.before_writing = reads.collect
            try:
                yield
            finally:
                if (edited := reads.finish()) and store.added:
                    self._warn(
                        f"{_list_paths(edited)} changed while the agent ran, so this run's answers are not kept."
                    )
                    store.roll_back()

    @contextmanager
    def open(self, agent: Agent, folder: Path | None, elsewhere: Elsewhere | None) -> Iterator[AnswerStore]:
        """Yield the store for one run. However the block ends, the answers that may be kept are uploaded."""
        if not self.is_lasting:
            yield AnswerStore()
            return
        with open_answers(folder, self.key) if folder else nullcontext() as disk:
            store = AnswerStore(disk, elsewhere)
            try:
                with self._watch_reads(agent, disk, store) if disk and self._runs_in_place else nullcontext():
                    try:
                        yield store
                    finally:
                        self._roll_back_if_edited(store)
                if folder and self._reads:
                    with suppress(OSError, UnicodeError):
                        _reads_file(folder, self._name).write_bytes(msgspec.json.encode(self._files_read_here()))
            finally:
                if elsewhere and elsewhere.remote and not self.unnamed_reads():
                    store.upload()
