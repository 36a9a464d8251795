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
# These print the names of a folder's files, for another program to read.
_LISTERS: Final = frozenset({"find", "fd", "ls"})
_NEW_CHECKOUT: Final = re.compile(r"(.*)/\.git/HEAD(\.lock)?")
_NOT_SOURCE: Final = re.compile(r"(^|/)(\.git|__pycache__|\.?venv)(/|$)")
# No agent has this many files of one kind in folders that it lists.
_MOST_LISTED_FILES: Final = 50
# An author writes out no more files than this. More come from a list, such as that of `git ls-files`.
_MOST_CHOSEN_FILES: Final = 8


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


def _is_a_look_at_the_build(process: Process, name: str) -> bool:
    """Claude Code reads the build files in the root, to learn what kind of project it is in. They are not its own."""
    is_claude = process.program in ("claude", "claude.exe")
    return is_claude and "/" not in name and (is_script(name) or is_manifest(name) or name == "CMakeLists.txt")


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
        self.named = {process: set(self._named_by(process)) for process in probe.started}
        self.asked_for = set(probe.served)
        self.written: set[str] = set()
        for access in probe.accesses:
            name = self._name(access.path)
            if name is None:
                continue
            if access.use == "list" and (access.process.program in _LISTERS or not _is_bulk(access.process)):
                self.listed[access.process].add(name)
            elif _is_bulk(access.process) or _is_a_look_at_the_build(access.process, name):
                continue
            elif access.use == "import":
                self.asked_for.add(name)
            elif access.use == "write":
                self.written.add(name)
            else:
                self.opened[access.process][name] += 1
        for process in filter(_is_bulk, probe.started):
            self.opened[process].update(self.named[process])

    def listed_for(self, process: Process) -> set[str]:
        """Return the folders that a process listed, or that one which started it did."""
        return {folder for one in _lineage(process) for folder in self.listed.get(one, ())}

    def _name(self, path: str) -> str | None:
        root = next((root for root in self._roots if path == root or path.startswith(f"{root}/")), None)
        name = None if root is None else path[len(root) + 1 :]
        return None if name is None or _NOT_SOURCE.search(name) or not name.isprintable() else name

    def _named_by(self, process: Process) -> Iterator[str]:
        """Yield the paths among a program's arguments, as in `grep -q NAME list.txt` or `git show main:rules.md`."""
        for word in process.arguments[1:]:
            if name := self._name(normpath(join(process.folder, re.split("[:=]", word)[-1]))):
                yield name


def _top_folders(names: Iterable[str]) -> set[str]:
    return {name.partition("/")[0] for name in names if "/" in name}


def _read_through(trace: _Trace, process: Process, todays: Collection[str]) -> set[str]:
    """Return the files of each kind that a process opened all of, in the folders that it or its shell listed."""
    folders = trace.listed_for(process)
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


def _is_a_search(names: set[str], listed: set[str], top_folders: set[str], telltales: Telltales) -> bool:
    """Tell a pass through the repository's files from one through a few folders of the agent's rules or prompts."""
    is_widespread = len(_top_folders(names)) > 1 and 2 * len(listed & top_folders) > len(top_folders)
    below_root = {name for name in names if "/" in name}
    return len(names) > _MOST_LISTED_FILES or is_widespread or telltales.were_often_changed(below_root)


def _taken_from_a_list(trace: _Trace, process: Process, todays: Collection[str], telltales: Telltales) -> set[str]:
    """Return the repository's files that a process went through without listing them itself, as with `xargs grep`.

    They are many, on its command line or of one kind, and PRs often change them. Scripts that it loads are its code.
    """
    opened = {name for name in trace.opened[process] if name in todays}
    by_suffix = defaultdict(set)
    for name in opened:
        if not is_script(name):
            by_suffix[splitext(name)[1]].add(name)
    groups = [opened & trace.named.get(process, set()), *by_suffix.values()]
    large = (group for group in groups if len(group) > _MOST_CHOSEN_FILES)
    return {name for group in large if telltales.were_often_changed(group) for name in group}


def _plugin_patterns(trace: _Trace, used: set[str], todays: Collection[str]) -> Iterator[str]:
    """Yield patterns for the listed folders in which the agent used every file, or every file of one kind.

    It would use a new file there too. A `find` or an `ls` of the whole repository says nothing about any one folder.
    """
    folders = {
        folder
        for process, listed in trace.listed.items()
        if not (process.program in _LISTERS and "" in listed)
        for folder in listed
    }
    for folder in folders & {dirname(name) for name in used if "/" in name}:
        below = {name for name in todays if name.startswith(f"{folder}/")}
        unused_kinds = {splitext(name)[1] for name in below - used if dirname(name) == folder}
        kinds = {splitext(name)[1] for name in below if dirname(name) == folder} - unused_kinds - {""}
        yield from [f"{folder}/*"] if below and below <= used else (f"{folder}/*{kind}" for kind in kinds)


def _observe_one(probe: Probe, todays: Collection[str], telltales: Telltales) -> Observed:
    trace, observed = _Trace(probe), Observed()
    observed.names = {name for name in trace.asked_for if name in todays or name in probe.served}
    top_folders = {name for name in _top_folders(todays) if not name.startswith(".")}
    for process, counts in trace.opened.items():
        # The arguments of a program such as git are mostly no paths at all.
        names = {name for name in counts if name in todays or not _is_bulk(process)}
        listed = _read_through(trace, process, todays)
        searched = _taken_from_a_list(trace, process, todays, telltales)
        searched |= listed if _is_a_search(listed, trace.listed_for(process), top_folders, telltales) else set()
        observed.searched |= searched
        observed.names |= names - searched
        observed.names |= {f"{dirname(name)}/*{splitext(name)[1]}" for name in listed - searched if "/" in name}
    observed.names -= trace.written - set(todays)
    observed.names |= set(_plugin_patterns(trace, observed.names, todays))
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
