"""The folder that an agent starts in: a checkout of its PR's base, one commit deep.

Git never runs in such a folder outside the sandbox. Its `.git` is written here like any other file, and holds the
objects of that one commit and no others.
"""

import os
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from hashlib import sha1
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Lock
from typing import Final, NamedTuple

from bot.history.rewind import revision_at
from bot.replay.code.database import FILE, FOLDER, SUBMODULE, Database, loose_path
from bot.replay.code.mirror import File, Mirror
from bot.replay.code.overlay import mode_of
from bot.replay.code.store import GitCode
from bot.replay.session import Session

# Files have fixed times, which say nothing of earlier tasks and let one index fit every folder.
_CHECKED_OUT: Final = 1_000_000_000
_LATER: Final = _CHECKED_OUT + 60
_EMPTY_FOLDER: Final = File(SUBMODULE, str.encode, "", _LATER)
# Every folder of loose objects is there for every task, since removing a folder is slow on some file systems.
_OBJECT_FOLDERS: Final = {f".git/objects/{byte:02x}": _EMPTY_FOLDER for byte in range(256)}
_CONFIG: Final = """\
[core]
\trepositoryformatversion = 0
\tbare = false
\tcheckStat = minimal
\ttrustctime = false
[gc]
\tauto = 0
[remote "origin"]
\turl = https://github.com/{repo}
\tfetch = +refs/heads/*:refs/remotes/origin/*
"""


class _Checkout(NamedTuple):
    """What a tree puts in the folder, in `.git/objects` and in git's index."""

    files: dict[str, File]
    objects: dict[str, File]
    entries: list[bytes]


def _text(content: str) -> File:
    return File(FILE, str.encode, content, _LATER)


def _read_file(path: str) -> bytes:
    return Path(path).read_bytes()


def _object(database: Database, sha: str) -> dict[str, File]:
    return {f".git/{loose_path(sha)}": File(FILE, database.loose, sha, _LATER)}


def _index_entry(path: str, mode: int, sha: str, size: int) -> bytes:
    """See gitformat-index, version 2. Of a file's status, `core.checkStat` needs only the time, mode and size."""
    name = os.fsencode(path)
    entry = struct.pack(">8xI12xI8xI20sH", _CHECKED_OUT, mode, size % 2**32, bytes.fromhex(sha), min(len(name), 0xFFF))
    return entry + name + bytes(8 - (len(entry) + len(name)) % 8)


def _index(entries: list[bytes]) -> File:
    content = struct.pack(">4sII", b"DIRC", 2, len(entries)) + b"".join(entries)
    digest = sha1(content, usedforsecurity=False)
    return File(FILE, lambda _: content + digest.digest(), digest.hexdigest(), _LATER)


class Folders:
    """Keeps a folder for each task that runs at once, and moves it from commit to commit. Threads may share this.

    The code's commits already hold the `own_files`. Where there is no code, they are all that the folder has.
    """

    def __init__(self, code: GitCode | None, own_files: Mapping[str, Path]) -> None:
        self._code = code
        self._own = {path: File(mode_of(source), _read_file, str(source), _LATER) for path, source in own_files.items()}
        self._scratch = TemporaryDirectory(prefix="paretobot-folders-")
        self._idle: list[Mirror] = []
        self._lock = Lock()
        self._subtree = lru_cache(maxsize=1024)(self._check_out)

    def close(self) -> None:
        self._scratch.cleanup()

    def _check_out(self, database: Database, tree: str, prefix: str) -> _Checkout:
        checkout = _Checkout({}, _object(database, tree), [])
        for node in database.children(tree):
            path = prefix + node.name
            if node.mode == FOLDER:
                below = self._subtree(database, node.sha, f"{path}/")
                checkout.files.update(below.files)
                checkout.objects.update(below.objects)
                checkout.entries.extend(below.entries)
                continue
            checkout.files[path] = File(node.mode, database.read, node.sha, _CHECKED_OUT)
            checkout.entries.append(_index_entry(path, node.mode, node.sha, node.size))
            if node.mode != SUBMODULE:
                checkout.objects.update(_object(database, node.sha))
        return checkout

    def _files(self, session: Session) -> dict[str, File]:
        branch = session.pull(session.number).base_branch
        git = {
            ".git/HEAD": _text(f"ref: refs/heads/{branch}\n"),
            ".git/config": _text(_CONFIG.format(repo=session.repo)),
            ".git/objects/pack": _EMPTY_FOLDER,
            ".git/refs/tags": _EMPTY_FOLDER,
        }
        base = self._code and self._code.horizon.base(session)
        if not self._code or not base:
            return self._own | git
        database = self._code.database
        checkout = self._check_out(database, database.tree_of(base), "")
        git[".git/packed-refs"] = _text(f"{base} refs/heads/{branch}\n{base} refs/remotes/origin/{branch}\n")
        git[".git/shallow"] = _text(f"{base}\n")
        git[".git/index"] = _index(checkout.entries)
        return checkout.files | checkout.objects | _object(database, base) | _OBJECT_FOLDERS | git

    @contextmanager
    def lay(self, session: Session) -> Iterator[Path]:
        """The agent's processes must have ended when this is left."""
        files = self._files(session)
        # After a task on a later commit, the change times of the PR's files would hint at whether it was merged.
        revision = revision_at(session.pull(session.number), session.at)
        changed = [one.previous_path or one.path for one in revision.files] if revision else []
        changed += [f".git/{loose_path(files[path].key)}" for path in changed if path in files]
        with self._lock:
            mirror = self._idle.pop() if self._idle else None
        try:
            if mirror:
                mirror.update(files, changed)
        except (OSError, RecursionError):  # The last agent left something that cannot be cleared away.
            mirror = None
        if mirror is None:
            mirror = Mirror(Path(mkdtemp(dir=self._scratch.name), session.repo.partition("/")[2]))
            mirror.update(files)
        try:
            yield mirror.root
        finally:
            with self._lock:
                self._idle.append(mirror)
