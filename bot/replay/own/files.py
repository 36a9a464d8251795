"""The own files of one replayed agent: those that are named, those that it was seen to use, and those held back."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Final

from bot.agents.cache.version import checksum_of
from bot.formats.proposals import Reads
from bot.replay.own.named import working_tree
from bot.replay.own.observed import Probe, observe
from bot.replay.own.telltale import Telltales

_MOST_NAMES_SHOWN: Final = 8


def _first_missing(name: str) -> str:
    """Shorten a path that does not exist to its first missing part, which stands for all that could lie below it."""
    path = Path(name)
    return next(one.as_posix() for one in (*reversed(path.parents), path) if not os.path.lexists(one))


class OwnFiles:
    """Paths are relative to the working directory. `named` holds the named files that are not held back.

    A file that `agent_paths` names is never held back, and nothing is taken from `hidden`.
    """

    def __init__(
        self, named: Mapping[str, Path], agent_paths: Collection[Path], hidden: Collection[Path], telltales: Telltales
    ) -> None:
        self._insisted_on = {path.resolve() for path in agent_paths}
        self._hidden, self._telltales = hidden, telltales
        self._held_back: dict[str, str] = {}
        self.named = {name: source for name, source in named.items() if self._may_be_todays(name, source)}
        self._all_named = named

    def _may_be_todays(self, name: str, source: Path) -> bool:
        reason = source.resolve() not in self._insisted_on and self._telltales.why_not_todays(name, source)
        if reason:
            self._held_back[name] = reason
        return not reason

    @cached_property
    def for_probes(self) -> dict[str, Path]:
        """All of today's files."""
        return working_tree(Path.cwd(), self._hidden) | dict(self._all_named)

    def learn(self, probes: Sequence[Probe]) -> Reads:
        """Return the checksums of the own files that the probes showed, beyond the named ones."""
        observed, names = observe(probes, self.for_probes, self._telltales), set()
        if observed.searched:
            first, *others = sorted(observed.searched)
            name = f"{first} and {len(others):,} other files" if others else first
            self._held_back[name] = "opened only in a search through the repository"
        for name in observed.names - self._all_named.keys():
            if name in self.for_probes:
                names |= {name} if self._may_be_todays(name, self.for_probes[name]) else set()
            elif Path(name).name.startswith("*"):
                names.add(name)
            elif not os.path.lexists(name) and not self._telltales.were_often_changed([name]):
                names.add(_first_missing(name))
        # A pattern would take a file that is held back out of the past too.
        held = {path for name in self._held_back for path in (Path(name), *Path(name).parents)}
        patterns = {name for name in names if "*" in name and any(path.match(name) for path in held)}
        return {name: checksum_of(name) for name in sorted(names - patterns)}

    def to_lay(self, reads: Reads) -> tuple[dict[str, Path], list[str]]:
        """Return the files to lay over the past, and the paths and patterns to take out of it first."""
        removed = [name for name, checksum in reads.items() if checksum is None or Path(name).name.startswith("*")]
        allowed = self.for_probes if reads.keys() - removed else {}
        return {name: allowed[name] for name in reads if name in allowed} | self.named, removed

    def describe_held_back(self) -> list[str]:
        if not self._held_back:
            return []
        names = [f"{name} ({reason})" for name, reason in sorted(self._held_back.items())]
        shown = [*names[:_MOST_NAMES_SHOWN], *(["others"] if names[_MOST_NAMES_SHOWN:] else [])]
        return [
            f"The agent sees these files as they were at each PR's time, because today's could give away what became "
            f"of the PR: {', '.join(shown)}. To use today's version of one, name it with --agent-path."
        ]
