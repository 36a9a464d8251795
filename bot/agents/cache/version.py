"""An agent's version, which answers one question: does a stored answer still hold?"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from bot.agents.cache.fingerprint import digest_file, is_skipped
from bot.agents.cache.variables import deciding_variables
from bot.formats.proposals import Proposal, Reads

# Raise this when more is read from a reply, so that answers which were stored without it are asked for again.
_ANSWER_VERSION: Final = 4
_CHECKSUM_LENGTH: Final = 16


def make_key(*parts: object) -> str:
    """Hash JSON data into a key."""
    return sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def checksum_of(name: str) -> str | None:
    """Return a checksum of what a name in `Reads` stands for now, or None if nothing is there."""
    path = Path(name)
    with suppress(OSError):
        if path.name.startswith("*"):
            state: object = sorted(ascii(one.name) for one in path.parent.glob(path.name) if not is_skipped(one))
        elif name.endswith("/"):
            state = sorted((ascii(one.name), digest_file(one)) for one in path.iterdir() if one.is_file())
        elif path.exists():
            state = digest_file(path) if path.is_file() else "a folder"
        else:
            return None
        return make_key(state)[:_CHECKSUM_LENGTH]
    return None


class Setup(Struct, kw_only=True):
    """What the user gave for an agent, whatever its kind.

    `secrets` names the variables that a fork's run lacks. `outputs` are the benchmark's files and the run's own.
    """

    name: str
    env: Mapping[str, str] = {}
    passed_on: Sequence[str] = ()
    secrets: Sequence[str] = ()
    agent_paths: Sequence[Path] = ()
    cache_key: str | None = None
    outputs: Sequence[Path] = ()


class Version:
    """All that decides an agent's answers, in two parts.

    `key` covers what is known before the agent runs: its settings, its variables and the `files` that were named.
    `reads` holds the files that it was seen to use, and is None until it has been watched. Each answer carries
    a copy of them, so that any machine can check it without running the agent.
    """

    def __init__(self, setup: Setup, settings: object, files: Mapping[str, str | None] = {}) -> None:
        variables = deciding_variables(setup.env, setup.passed_on)
        # A fork's run has no secrets, and must still find its answers. So these are checked like reads, where present.
        self._secrets = {f"${name}": variables.pop(name, "") for name in setup.secrets}
        self.name = setup.name
        self.files = files
        self.reads: Reads | None = None
        # The `files` that --agent-path names. `reads` need not list them.
        self.under_agent_paths: set[str] = set()
        # The files that the agent both reads and writes, such as its own cache.
        self.rewritten: set[str] = set()
        # The rest only serves to tell the user which files count, and why the agent runs again.
        self.is_whole_project = False
        self.opened: set[str] = set()
        self.notices: list[str] = []
        self._checksum_of = cache(checksum_of)
        self.key = make_key(
            _ANSWER_VERSION,
            setup.name,
            settings,
            setup.cache_key,
            [(os.fsencode(name), digest) for name, digest in sorted(files.items())],
            [os.fsencode(f"{name}={value}") for name, value in variables.items()] or None,
        )

    def _secret_checksums(self) -> dict[str, str]:
        return {name: make_key(ascii(value))[:_CHECKSUM_LENGTH] for name, value in self._secrets.items() if value}

    def stamp(self, answer: Proposal) -> None:
        """Record on a new answer what it depends on besides the key."""
        if answer.call:
            answer.call.reads = None if self.reads is None else dict(self.reads)
            answer.call.secrets = self._secret_checksums()

    def changes_since(self, answer: Proposal) -> set[str]:
        """Return the files and secrets that have changed since an answer was stored under this key."""
        if answer.call is None:
            return set()
        reads = answer.call.reads or {}
        files = {name for name, checksum in reads.items() if self._checksum_of(name) != checksum}
        return files | {name for name, _ in self._secret_checksums().items() - answer.call.secrets.items()}

    def own_files(self) -> list[str]:
        """Return the files that are known to be the agent's. Of a whole project, those are the ones that it opened."""
        read = [name for name, checksum in (self.reads or {}).items() if checksum and "*" not in name]
        return sorted({*(() if self.is_whole_project else self.files), *self.opened, *read})

    def find_edit(self) -> str | None:
        """Return a file that has changed since this version was taken, if there is one."""
        edited = [name for name, digest in self.files.items() if digest_file(Path(name)) != digest]
        edited += [name for name, checksum in (self.reads or {}).items() if checksum_of(name) != checksum]
        return min(edited, default=None)
