"""The `Code` of a repository, read from a git directory that holds later commits too."""

import os
import re
import sys
import weakref
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from posixpath import dirname
from typing import Final, Literal

from bot.clones.command import run_git
from bot.clones.objects import Objects, Span
from bot.replay.code.database import FOLDER, SUBMODULE, SYMLINK, Database, object_id
from bot.replay.code.horizon import Horizon
from bot.replay.code.own_files import OwnFiles, folders_of, lay_over
from bot.replay.messages import Refusal
from bot.replay.session import Entry, GitCommit, Session

_KINDS: Final[dict[int, Literal["dir", "symlink", "submodule"]]] = {
    FOLDER: "dir",
    SYMLINK: "symlink",
    SUBMODULE: "submodule",
}
_PULL_REF: Final = re.compile(r"pull/([0-9]{1,9})/(?:head|merge)")
_SHORT_SHA: Final = re.compile(r"[0-9a-f]{4,39}")
_LOG_FORMAT: Final = "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%ct%n%B"


def _parse_commit(record: str) -> GitCommit:
    sha, tree, parents, name, email, *stamps, message = record.split("\n", 7)
    authored_at, committed_at = (datetime.fromtimestamp(int(stamp or 0), UTC) for stamp in stamps)
    return GitCommit(sha, tree, parents.split(), name, email, authored_at, committed_at, message.rstrip("\n"))


class GitCode:
    """A commit that a session may not see is a 404, exactly like one that never existed."""

    def __init__(self, directory: Path, own_files: OwnFiles) -> None:
        self.database = Database(directory)
        self.close = weakref.finalize(self, self.database.close)
        self._own = {path: source.read_bytes() for path, source in own_files.items()}
        self._own_entries = {
            path: Entry(path, "file", object_id("blob", content), len(content)) for path, content in self._own.items()
        }
        self._horizon: Horizon | None = None
        self._listing = lru_cache(maxsize=16)(self._list)
        self._patches = lru_cache(maxsize=16)(self._diff)

    def horizon(self, session: Session) -> Horizon:
        self._horizon = self._horizon or Horizon(self.database, session.replayed.history)
        return self._horizon

    def resolve(self, session: Session, ref: str | None) -> str:
        horizon, name = self.horizon(session), (ref or "HEAD").removeprefix("refs/")
        if name == "HEAD":
            sha = horizon.base(session)
        elif match := _PULL_REF.fullmatch(name):
            sha = horizon.pull_refs(session, session.pull(int(match[1]))).get(f"refs/{name}")
        else:
            sha = horizon.branch(session, name.removeprefix("heads/"))
        if sha is None and _SHORT_SHA.fullmatch(name.lower()):
            found = horizon.starting_with(session, name.lower())
            sha = found[0] if len(found) == 1 else None
        return sha or self._shown(session, name.lower())

    def _shown(self, session: Session, sha: str) -> str:
        if not self.horizon(session).shows(session, sha):
            raise Refusal(404, "Not Found")
        return sha

    def log(self, session: Session, sha: str, path: str = "", *, skip: int = 0, limit: int = 1) -> list[GitCommit]:
        arguments = [
            "log",
            "-z",
            _LOG_FORMAT,
            f"--skip={skip}",
            f"--max-count={limit}",
            self._shown(session, sha),
            "--",
        ]
        if path := path.strip("/"):
            if "\0" in path or ".." in path.split("/"):
                return []
            arguments.append(f":(literal){path}")
        output = run_git(self.database.directory, *arguments).decode(errors="replace")
        return [_parse_commit(record) for record in output.split("\0")[:-1]]

    def _list(self, commit: str, with_own_files: bool) -> dict[str, Entry]:
        entries = {"": Entry("", "dir", self.database.tree_of(commit), 0)}
        waiting = [("", entries[""].sha)]
        while waiting:
            prefix, tree = waiting.pop()
            for node in self.database.children(tree):
                path = prefix + os.fsencode(node.name).decode(errors="replace")
                entries[path] = Entry(path, _KINDS.get(node.mode) or "file", node.sha, node.size)
                if node.mode == FOLDER:
                    waiting.append((f"{path}/", node.sha))
        if with_own_files:
            folders = {path: entry for path, entry in entries.items() if entry.kind == "dir"}
            entries = lay_over(entries, self._own_entries)
            for path in folders_of(self._own):
                entries[path] = folders.get(path) or Entry(path, "dir", object_id("tree", os.fsencode(path)), 0)
        return dict(sorted(entries.items()))

    def _entries(self, session: Session, sha: str) -> dict[str, Entry]:
        return self._listing(self._shown(session, sha), sha == self.horizon(session).base(session))

    def read(self, session: Session, sha: str, path: str) -> tuple[Entry, bytes | list[Entry]]:
        entries, path = self._entries(session, sha), path.strip("/")
        entry = entries.get(path)
        if entry is None:
            raise Refusal(404, "Not Found")
        if entry.kind == "dir":
            return entry, [child for name, child in entries.items() if name and dirname(name) == path]
        if entry is self._own_entries.get(path):
            return entry, self._own[path]
        return entry, b"" if entry.kind == "submodule" else self.database.read(entry.sha)

    def tree(self, session: Session, sha: str) -> list[Entry]:
        return [entry for path, entry in self._entries(session, sha).items() if path]

    def _diff(self, span: Span) -> dict[str, str]:
        objects = Objects(self.database.directory)
        [patches] = objects.patches([span], sys.maxsize)
        # A file that became a link has two patches under one header.
        joined = ("".join(group) for _, group in groupby(patches, lambda patch: patch.partition("\n")[0]))
        return {file.path: patch for file, patch in zip(objects.files([span])[span], joined, strict=True)}

    def patches(self, session: Session, base: str, head: str) -> dict[str, str]:
        return dict(self._patches(Span(self._shown(session, base), self._shown(session, head))))
