"""The `Code` of a repository, read from a git directory that holds later commits too."""

import os
import re
import sys
import weakref
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from posixpath import dirname
from typing import Final, Literal

from msgspec.structs import replace

from bot.clones.command import GitError, run_git
from bot.clones.objects import Objects, Span
from bot.history.rewind import revision_at
from bot.history.timeline import History, Pull
from bot.replay.code.database import FOLDER, SUBMODULE, SYMLINK, Database
from bot.replay.code.horizon import Horizon
from bot.replay.code.overlay import Overlay
from bot.replay.messages import Refusal, Unserved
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
    """A commit that a session may not see is a 404, exactly like one that never existed.

    The base branch has the agent's `own_files`, and lacks what is `removed`.
    """

    def __init__(
        self, directory: Path, history: History, own_files: Mapping[str, Path] = {}, removed: Collection[str] = ()
    ) -> None:
        self.database = Database(directory)
        self.close = weakref.finalize(self, self.database.close)
        self.overlay = Overlay(self.database, own_files, removed)
        self._history = history
        self.horizon = Horizon(self.database, self.overlay, history)
        self._listing = lru_cache(maxsize=16)(self._list)
        self._patches = lru_cache(maxsize=16)(self._diff)

    def history_for(self, number: int, at: datetime) -> History:
        """Return the history in which this PR, as it stood at that instant, was made on top of the own files."""
        pull = self._history.by_number[number]
        assert isinstance(pull, Pull)
        real = revision_at(pull, at)
        if real is None or not (self.database.has(real.base) and self.database.has(real.head)):
            return self._history
        revision, new_ids = self.overlay.revision(real)
        rewritten = replace(
            pull,
            revisions=[revision if one is real else one for one in pull.revisions],
            checks=[replace(check, sha=new_ids.get(check.sha, check.sha)) for check in pull.checks],
        )
        return replace(self._history, pulls=[rewritten if one is pull else one for one in self._history.pulls])

    def resolve(self, session: Session, ref: str | None) -> str:
        horizon, name = self.horizon, (ref or "HEAD").removeprefix("refs/")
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
        if not self.horizon.shows(session, sha):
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

    def _list(self, commit: str) -> dict[str, Entry]:
        entries = {"": Entry("", "dir", self.database.tree_of(commit), 0)}
        waiting = [("", entries[""].sha)]
        while waiting:
            prefix, tree = waiting.pop()
            for node in self.database.children(tree):
                path = prefix + os.fsencode(node.name).decode(errors="replace")
                entries[path] = Entry(path, _KINDS.get(node.mode) or "file", node.sha, node.size)
                if node.mode == FOLDER:
                    waiting.append((f"{path}/", node.sha))
        return dict(sorted(entries.items()))

    def _entries(self, session: Session, sha: str) -> dict[str, Entry]:
        return self._listing(self._shown(session, sha))

    def read(self, session: Session, sha: str, path: str) -> tuple[Entry, bytes | list[Entry]]:
        entries, path = self._entries(session, sha), path.strip("/")
        session.files_read.add(path)
        entry = entries.get(path)
        if entry is None:
            raise Refusal(404, "Not Found")
        if entry.kind == "dir":
            return entry, [child for name, child in entries.items() if name and dirname(name) == path]
        return entry, b"" if entry.kind == "submodule" else self.database.read(entry.sha)

    def tree(self, session: Session, sha: str) -> list[Entry]:
        return [entry for path, entry in self._entries(session, sha).items() if path]

    def _diff(self, span: Span) -> dict[str, str]:
        objects = Objects(self.database.directory)
        try:
            [patches] = objects.patches([span], sys.maxsize)
        except GitError:
            raise Unserved("a diff for which the clone lacks an object") from None
        # A file that became a link has two patches under one header.
        joined = ("".join(group) for _, group in groupby(patches, lambda patch: patch.partition("\n")[0]))
        return {file.path: patch for file, patch in zip(objects.files([span])[span], joined, strict=True)}

    def patches(self, session: Session, base: str, head: str) -> dict[str, str]:
        """The diff is that of the real commits, so the own files are never part of it."""
        real = (self.overlay.originals.get(self._shown(session, sha), sha) for sha in (base, head))
        return dict(self._patches(Span(*real)))
