"""Tells, from the traces of a few probes, which files are the agent's own.

A probe is a call in which the agent has all of today's files. It also opens files that are not its own: those that the
PR changed, and those of a search through the repository. They are told apart here.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from posixpath import dirname, join, normpath, splitext
from typing import Final

from msgspec import Struct

from bot.agents.cache.fingerprint import NODE_LOCKFILES
from bot.agents.cache.tracing import Access, Process, TraceReader
from bot.replay.own.named import is_manifest, is_script
from bot.replay.own.telltale import Telltales

# These programs go through whole folders, so of what they open, only the files that they were told to count.
_COPIERS: Final = frozenset({"act", "cp", "rm", "rsync", "tar"})
_SEARCHERS: Final = frozenset({"git", "grep", "egrep", "fgrep", "rg", "find", "fd", "ls", "du", "tree"})
_NEW_CHECKOUT: Final = re.compile(r"(.*)/\.git/HEAD(\.lock)?")
_NOT_SOURCE: Final = re.compile(r"(^|/)(\.git|__pycache__|\.?venv)(/|$)")
# No agent has this many files of one kind in folders that it lists.
_MOST_LISTED_FILES: Final = 50


class Probe(Struct):
    """One probe's trace. It started in `folders`, read the files `served` by the API, and its PR `changed` these."""

    folders: set[str] = set()
    started: list[Process] = []
    accesses: list[Access] = []
    served: set[str] = set()
    changed: set[str] = set()

    def add(self, trace: TraceReader, folder: Path) -> None:
        self.folders.add(str(folder))
        self.accesses += trace.read()
        self.started += trace.started


class Observed(Struct):
    """The paths that the agent used, some of which may not exist, and patterns for the folders that it lists.

    `searched` holds the files that it opened only on its way through the repository.
    """

    names: set[str] = set()
    searched: set[str] = set()


def _is_bulk(process: Process) -> bool:
    return process.program in _COPIERS | _SEARCHERS or process.program.startswith("git-")


def _lineage(process: Process | None) -> Iterator[Process]:
    while process:
        yield process
        process = process.parent


class _Trace:
    """A probe's accesses, by their paths within the repository. A workflow works in a copy of its folder."""

    def __init__(self, probe: Probe) -> None:
        writes = (access.path for access in probe.accesses if access.use in ("write", "update"))
        copies = {match[1] for path in writes if (match := _NEW_CHECKOUT.fullmatch(path))}
        self._roots = sorted(probe.folders | copies, key=len, reverse=True)
        self.opened: defaultdict[Process, Counter[str]] = defaultdict(Counter)
        self.listed: defaultdict[Process, set[str]] = defaultdict(set)
        self.asked_for = set(probe.served)
        self.written: set[str] = set()
        for access in probe.accesses:
            name = self._name(access.path)
            if name is None or _is_bulk(access.process):
                continue
            if access.use == "list":
                self.listed[access.process].add(name)
            elif access.use == "import":
                self.asked_for.add(name)
            elif access.use == "write":
                self.written.add(name)
            else:
                self.opened[access.process][name] += 1
        for process in filter(_is_bulk, probe.started):
            self.asked_for.update(self._named_by(process))

    def _name(self, path: str) -> str | None:
        root = next((root for root in self._roots if path == root or path.startswith(f"{root}/")), None)
        name = None if root is None else path[len(root) + 1 :]
        return None if name is None or _NOT_SOURCE.search(name) or not name.isprintable() else name

    def _named_by(self, process: Process) -> Iterator[str]:
        """Yield the paths among a program's arguments, as in `grep -q NAME list.txt` or `git show main:rules.md`."""
        for word in process.arguments[1:]:
            if name := self._name(normpath(join(process.folder, re.split("[:=]", word)[-1]))):
                yield name


def _read_through(trace: _Trace, process: Process, todays: Collection[str]) -> set[str]:
    """Return the files of each kind that a process opened all of, in the folders that it or its shell listed."""
    folders = {folder for one in _lineage(process) for folder in trace.listed.get(one, ())}
    by_suffix = defaultdict(set)
    for name in todays if folders else ():
        if dirname(name) in folders and not is_manifest(name):
            by_suffix[splitext(name)[1]].add(name)
    counts = trace.opened[process]
    found = {name for names in by_suffix.values() if len(names - counts.keys()) <= len(names) / 2 for name in names}
    found = (found & counts.keys()) - trace.asked_for
    # A file that is opened more often than the others is also used for its own sake.
    usual = max(Counter(counts[name] for name in found).most_common(1), default=(0, 0))[0]
    return {name for name in found if counts[name] <= usual}


def _is_a_search(names: set[str], telltales: Telltales) -> bool:
    """Tell a pass through the repository's files from one through a folder of the agent's rules or prompts."""
    below_root = {name for name in names if "/" in name}
    top_folders = {name.partition("/")[0] for name in below_root}
    return len(names) > _MOST_LISTED_FILES or len(top_folders) > 1 or telltales.were_often_changed(below_root)


def _observe_one(probe: Probe, todays: Collection[str], telltales: Telltales) -> Observed:
    trace, observed = _Trace(probe), Observed()
    observed.names = {name for name in trace.asked_for if name in todays or name in probe.served}
    for process, counts in trace.opened.items():
        listed = _read_through(trace, process, todays)
        if _is_a_search(listed, telltales):
            observed.searched |= listed
            observed.names |= counts.keys() - listed
        else:
            patterns = {f"{dirname(name)}/*{splitext(name)[1]}" for name in listed if "/" in name}
            observed.names |= counts.keys() | patterns
    observed.names -= trace.written - set(todays)
    return observed


def _lockfiles_for_packages(names: Iterable[str]) -> Iterator[str]:
    """Installed packages are not in the repository, so they count by the files that say what to install."""
    for name in names:
        before, packages, _ = f"/{name}/".partition("/node_modules/")
        yield from (f"{before}/{file}".lstrip("/") for file in NODE_LOCKFILES) if packages else [name]


def observe(probes: Sequence[Probe], todays: Collection[str], telltales: Telltales) -> Observed:
    """Return what every probe used, and the scripts that any of them ran. `todays` holds the working tree's files."""
    each = [_observe_one(probe, todays, telltales) for probe in probes]
    shared = set.intersection(*(one.names for one in each))
    if len(probes) == 1:
        shared -= {name for name in probes[0].changed if not is_script(name)}
    scripts = {name for one in each for name in one.names if name in todays and is_script(name)}
    names = set(_lockfiles_for_packages(shared | {name for name in scripts if not telltales.was_ever_changed(name)}))
    return Observed(names - {""}, set.union(*(one.searched for one in each)) - names)
