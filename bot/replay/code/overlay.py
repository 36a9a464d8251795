"""Rewrites commits as if the agent's own files had always been as they are today.

The folder, git and the API all read these commits, so they cannot disagree about an own file.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from posixpath import split

from msgspec.structs import replace

from bot.history.timeline import Revision
from bot.replay.code.database import FILE, FOLDER, PROGRAM, SUBMODULE, Database, TreeEntry


def mode_of(source: Path) -> int:
    return PROGRAM if os.access(source, os.X_OK) else FILE


class Overlay:
    """`removed` holds paths, and patterns such as `rules/*.sh`, that exist today only as far as `own_files` has them.

    `originals` maps each rewritten commit to the real one. `missing` holds the paths whose objects the clone lacks.
    """

    def __init__(self, database: Database, own_files: Mapping[str, Path], removed: Collection[str]) -> None:
        self._database = database
        self._own: dict[str, TreeEntry | None] = {
            path: TreeEntry(mode_of(source), database.add("blob", source.read_bytes()))
            for path, source in own_files.items()
        }
        self._removed: defaultdict[str, list[str]] = defaultdict(list)
        for folder, name in map(split, removed):
            self._removed[folder].append(name)
        self.originals: dict[str, str] = {}
        self.missing: set[str] = set()
        self._pruned = cache(self._prune)
        self.tree = cache(lambda tree: self._put(self._pruned(tree, ""), self._own))

    def _is_removed(self, folder: str, name: str) -> bool:
        return any(name == one or (one[0] == "*" and fnmatchcase(name, one)) for one in self._removed.get(folder, ()))

    def _prune(self, tree: str, folder: str) -> str:
        """Return a tree without what is removed, and without the objects that the clone lacks."""
        kept = {}
        for name, entry in self._database.entries(tree).items():
            path = f"{folder}/{name}".lstrip("/")
            if self._is_removed(folder, name):
                continue
            if entry.mode != SUBMODULE and not self._database.has(entry.sha):
                self.missing.add(path)
            else:
                kept[name] = TreeEntry(FOLDER, self._pruned(entry.sha, path)) if entry.mode == FOLDER else entry
        return self._database.add_tree(kept)

    def _put(self, tree: str | None, changes: Mapping[str, TreeEntry | None]) -> str:
        """Return a tree with these entries at their paths. None deletes one."""
        entries: dict[str, TreeEntry | None] = dict(self._database.entries(tree)) if tree else {}
        below: defaultdict[str, dict[str, TreeEntry | None]] = defaultdict(dict)
        for path, entry in changes.items():
            name, _, rest = path.partition("/")
            (below[name] if rest else entries)[rest or name] = entry
        for name, inner in below.items():
            old = entries.get(name)
            entries[name] = TreeEntry(FOLDER, self._put(old.sha if old and old.mode == FOLDER else None, inner))
        return self._database.add_tree({name: entry for name, entry in entries.items() if entry})

    def _find(self, tree: str, path: str) -> TreeEntry | None:
        entry: TreeEntry | None = TreeEntry(FOLDER, tree)
        for name in path.split("/"):
            is_folder = entry and entry.mode == FOLDER and self._database.has(entry.sha)
            entry = self._database.entries(entry.sha).get(name) if entry and is_folder else None
        return entry if entry is None or entry.mode == SUBMODULE or self._database.has(entry.sha) else None

    def commit(self, sha: str, new_parents: Mapping[str, str] = {}, spared: Collection[str] = ()) -> str:
        """Return a commit with the own files laid over it, except at the `spared` paths."""
        real = self._database.tree_of(sha)
        laid = self.tree(real)
        restored = {path: entry for path in spared if (entry := self._find(real, path)) != self._find(laid, path)}
        header, _, message = self._database.read(sha).partition(b"\n\n")
        replacements = {**new_parents, real: self._put(laid, restored)}
        header = re.sub(
            rb"(?m)^(tree|parent) (\w+)$",
            lambda line: b"%s %s" % (line[1], replacements.get(line[2].decode(), line[2].decode()).encode()),
            header,
        )
        rewritten = self._database.add("commit", header + b"\n\n" + message)
        self.originals.setdefault(rewritten, sha)
        return rewritten

    def revision(self, revision: Revision) -> tuple[Revision, dict[str, str]]:
        """Return a PR's revision on rewritten commits, and the new id of each. The PR's own changes stay."""
        changed = [path for file in revision.files for path in (file.path, file.previous_path) if path]
        new = {revision.base: self.commit(revision.base)}
        for sha in (*(commit.sha for commit in revision.commits), revision.head):
            if sha not in new and self._database.has(sha):
                new[sha] = self.commit(sha, new, changed)
        commits = [replace(commit, sha=new.get(commit.sha, commit.sha)) for commit in revision.commits]
        return replace(revision, base=new[revision.base], head=new[revision.head], commits=commits), new
