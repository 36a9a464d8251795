"""Decides which earlier answers a run may reuse, and which of its own outlast it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

import msgspec

from bot.agents.base import Agent
from bot.agents.cache import KEPT_SECONDS, AnswerCache, discard_answers, make_key, open_answers
from bot.agents.fingerprint import UnseenError, digest_file, digest_files, drop_doubtful_bytecode, surroundings
from bot.agents.spec import AgentSpec
from bot.errors import AgentError

# An agent that we cannot see may have changed since an interrupted run.
_RESUMABLE_SECONDS: Final = 6 * 3600
_HOW_TO_NARROW: Final = "If the agent does not use it, have git ignore it, or name the agent's files with --agent-path."


class CachePolicy:
    """`key` changes with the agent. Where that cannot be seen, `is_lasting` is false: answers only resume a run."""

    def __init__(
        self, agent: Agent, spec: AgentSpec, env: Mapping[str, str], ignored: list[Path], warn: Callable[[str], None]
    ) -> None:
        definition, entry_points = agent.definition(), agent.local_files()
        self._name = spec.name.text
        self._warn = warn
        self._digests: dict[str, str] = {}
        obstacle = None
        if definition is None and not spec.cache_key and not spec.agent_paths:
            obstacle = "it is not a local file. Pass --cache-key with its version to reuse them"
        if entry_points or spec.agent_paths:
            try:
                self._digests = digest_files(entry_points, spec.agent_paths, ignored)
                drop_doubtful_bytecode(self._digests)
            except UnseenError as error:
                obstacle = f"{error}. Pass --agent-path with the agent's own files to reuse them"
        if obstacle:
            warn(f"This agent's answers are not kept after the run: {obstacle}.")
        is_model = definition is not None and not entry_points
        environment = None if is_model else surroundings(env)
        self.key = make_key(self._name, definition, spec.cache_key, self._digests, environment)
        self.is_lasting = obstacle is None

    def _explain_miss(self, folder: Path, cache: AnswerCache) -> None:
        """Name the files that changed since the last run, if that is why nothing was found."""
        manifest = folder / f"files-{make_key(self._name, str(Path.cwd()))}.json"
        with suppress(OSError, msgspec.DecodeError):
            before = msgspec.json.decode(manifest.read_bytes(), type=dict[str, str])
            changed = sorted({name for name, _ in before.items() ^ self._digests.items()})
            if changed and not cache.found:
                names = ", ".join(changed[:3])
                self._warn(f"The agent runs again, as this changed since the last run: {names}. {_HOW_TO_NARROW}")
        with suppress(OSError):
            manifest.write_bytes(msgspec.json.encode(self._digests))

    def _roll_back_if_edited(self, cache: AnswerCache) -> None:
        """Answers from after an edit would be filed under the version from before it."""
        if not cache.added:
            return
        for name, digest in self._digests.items():
            if digest_file(Path(name)) != digest:
                self._warn(f"{name} changed while the agent ran, so this run's answers are not kept. {_HOW_TO_NARROW}")
                cache.roll_back()
                return

    @contextmanager
    def open(self, folder: Path | None, keys: list[str], shard: tuple[int, int], fresh: bool) -> Iterator[AnswerCache]:
        """The cache for one run, with the answers to `keys` looked up. Leave the block once the proposals are safe."""
        if folder is None:
            yield AnswerCache(None)
            return
        # A temporary cache serves only to resume this run if it is interrupted.
        is_temporary = fresh or not self.is_lasting
        cache_key = make_key(self.key, shard) if is_temporary else self.key
        try:
            with open_answers(folder, cache_key, _RESUMABLE_SECONDS if is_temporary else KEPT_SECONDS) as cache:
                cache.look_up(keys)
                if self._digests:
                    self._explain_miss(folder, cache)
                try:
                    yield cache
                finally:
                    self._roll_back_if_edited(cache)
        except AgentError:
            if not self.is_lasting:  # Mending the agent may change its answers, and we would not see it.
                discard_answers(folder, cache_key)
            raise
        if is_temporary:
            if self.is_lasting:  # Fresh answers replace the old ones.
                with open_answers(folder, self.key) as lasting:
                    lasting.store(cache.found | cache.added)
            discard_answers(folder, cache_key)
