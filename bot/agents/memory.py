"""Decides which earlier answers a run may reuse, and which of its own outlast it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

import msgspec

from bot.agents.base import Agent
from bot.agents.cache import AnswerCache, make_key
from bot.agents.fingerprint import UnseenError, digest_file, digest_files, drop_doubtful_bytecode, surroundings
from bot.agents.spec import AgentSpec
from bot.errors import AgentError

# An agent that we cannot see may have changed since an interrupted run.
_RESUMABLE_SECONDS: Final = 6 * 3600
_NARROW: Final = "If that is no part of the agent, have git ignore it, or name the agent's files with --agent-path."


class Memory:
    """`key` changes with the agent. Where that cannot be seen, `is_lasting` is false: answers only resume a run."""

    def __init__(
        self,
        agent: Agent,
        spec: AgentSpec,
        env: Mapping[str, str],
        folder: Path,
        ignored: list[Path],
        warn: Callable[[str], None],
    ) -> None:
        definition, entry_points = agent.definition(), agent.local_files()
        self._folder, self._warn = folder, warn
        self._files: dict[str, str] = {}
        self._manifest = folder / f"files-{make_key(spec.agent, os.getcwd())}.json"  # noqa: PTH109
        obstacle = None
        if definition is None and not spec.cache_key and not spec.agent_paths:
            obstacle = "it is not a local file. Pass --cache-key with its version to reuse them"
        if entry_points or spec.agent_paths:
            try:
                self._files = digest_files(entry_points, spec.agent_paths, ignored)
                drop_doubtful_bytecode(self._files)
            except UnseenError as error:
                obstacle = f"{error}. Pass --agent-path with the agent's own files to reuse them"
        if obstacle:
            warn(f"This agent's answers are not kept after the run: {obstacle}.")
        is_model = definition is not None and not entry_points
        self.key = make_key(
            spec.agent, definition, spec.cache_key, self._files, None if is_model else surroundings(env)
        )
        self.is_lasting = obstacle is None

    def _explain_miss(self, cache: AnswerCache) -> None:
        with suppress(OSError, msgspec.DecodeError):
            before = msgspec.json.decode(self._manifest.read_bytes(), type=dict[str, str])
            changed = sorted({name for name, _ in before.items() ^ self._files.items()})
            if changed and not cache.answers:
                self._warn(f"Asking again, as this changed since the last run: {', '.join(changed[:3])}. {_NARROW}")
        with suppress(OSError):
            self._manifest.write_bytes(msgspec.json.encode(self._files))

    def _edited(self) -> str | None:
        return next((name for name, digest in self._files.items() if digest_file(Path(name)) != digest), None)

    @contextmanager
    def recall(self, shard: tuple[int, int], fresh: bool) -> Iterator[AnswerCache]:
        """The cache for one run. Leave the block only once the proposals are written."""
        is_direct = self.is_lasting and not fresh
        if is_direct:
            cache = AnswerCache(self._folder, self.key)
        else:
            cache = AnswerCache(self._folder, make_key(self.key, shard), _RESUMABLE_SECONDS)
        if self._files:
            self._explain_miss(cache)
        try:
            yield cache
        except AgentError:
            if not self.is_lasting:  # Mending it may change its answers.
                cache.discard()
            raise
        finally:
            if edited := cache.has_grown() and self._edited():
                self._warn(f"{edited} changed while the agent ran, so this run's answers are not kept. {_NARROW}")
                cache.roll_back()
        if not is_direct:
            if self.is_lasting:  # Fresh answers replace the old ones.
                AnswerCache(self._folder, self.key).store(*AnswerCache(self._folder, cache.key).answers.values())
            cache.discard()
