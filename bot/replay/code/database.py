"""Reads single git objects quickly, whether or not a session may see them."""

import os
import re
import zlib
from collections.abc import Mapping
from functools import lru_cache, partial
from hashlib import sha1
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Final, NamedTuple

from bot.clones.command import GitError, init_borrowing, start_git

FOLDER: Final = 0o40000
FILE: Final = 0o100644
PROGRAM: Final = 0o100755
SYMLINK: Final = 0o120000
SUBMODULE: Final = 0o160000

_LARGEST_KEPT_BYTES: Final = 128 * 1024
_TREE_ENTRY: Final = re.compile(rb"(\d+) ([^\0]*)\0(.{20})", re.DOTALL)
# Git refuses to check these names out, since they lead out of the folder or into `.git`.
_UNSAFE_NAME: Final = re.compile(r"\.{0,2}|\.git|.*/.*", re.IGNORECASE | re.DOTALL)


class Node(NamedTuple):
    """An entry of a tree that can be checked out."""

    name: str
    mode: int
    sha: str
    size: int


class TreeEntry(NamedTuple):
    mode: int
    sha: str


def framed(kind: str, content: bytes) -> bytes:
    return f"{kind} {len(content)}\0".encode() + content


def object_id(kind: str, content: bytes) -> str:
    return sha1(framed(kind, content), usedforsecurity=False).hexdigest()


def loose_path(sha: str) -> str:
    return f"objects/{sha[:2]}/{sha[2:]}"


class Database:
    """`directory` is a repository of our own that borrows the store's objects. Threads may share this."""

    def __init__(self, store: Path) -> None:
        self._scratch = TemporaryDirectory(prefix="paretobot-git-")
        self.directory = Path(self._scratch.name)
        init_borrowing(self.directory, store)
        self._readers = {mode: start_git(self.directory, "cat-file", mode) for mode in ("--batch", "--batch-check")}
        self._lock = Lock()
        self._added: set[str] = set()
        self.entries = lru_cache(maxsize=4096)(self._entries)
        self.children = lru_cache(maxsize=4096)(self._children)
        self._size = lru_cache(maxsize=65536)(lambda sha: self._ask("--batch-check", sha)[1])
        self._small_object = lru_cache(maxsize=512)(partial(self._ask, "--batch"))

    def close(self) -> None:
        for reader in self._readers.values():
            with reader:  # Leaving closes its pipes, and waits for it.
                reader.kill()
        self._scratch.cleanup()

    def _ask(self, mode: str, sha: str) -> tuple[str, int, bytes]:
        reader = self._readers[mode]
        assert reader.stdin and reader.stdout
        with self._lock:
            reader.stdin.write(f"{sha}\n".encode())
            reader.stdin.flush()
            match reader.stdout.readline().decode().split():
                case [_, kind, size]:
                    return kind, int(size), reader.stdout.read(int(size) + 1)[:-1] if mode == "--batch" else b""
        raise GitError(f"The clone lacks the object {sha}. Make it again with `git clone --mirror`, without a filter.")

    def has(self, sha: str) -> bool:
        try:
            self._size(sha)
        except GitError:
            return False
        return True

    def _object(self, sha: str) -> tuple[str, int, bytes]:
        """Each task's folder needs an object twice, and its neighbours' folders soon after, so small ones are kept."""
        return self._small_object(sha) if self._size(sha) <= _LARGEST_KEPT_BYTES else self._ask("--batch", sha)

    def read(self, sha: str) -> bytes:
        return self._object(sha)[2]

    def loose(self, sha: str) -> bytes:
        """Return an object as git keeps it in a file of its own. Compressing it would only cost time."""
        kind, _, content = self._object(sha)
        return zlib.compress(framed(kind, content), 0)

    def add(self, kind: str, content: bytes) -> str:
        """Store an object of our own, and return its id."""
        sha = object_id(kind, content)
        if sha in self._added or self.has(sha):
            return sha
        path = self.directory / loose_path(sha)
        with self._lock:
            if sha not in self._added:
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(zlib.compress(framed(kind, content), 1))
                self._added.add(sha)
        return sha

    def add_tree(self, entries: Mapping[str, TreeEntry]) -> str:
        """Git sorts a tree's entries as if each folder's name ended in a slash."""
        names = sorted(entries, key=lambda name: os.fsencode(name + "/" * (entries[name].mode == FOLDER)))
        lines = (b"%o %s\0%s" % (entries[one].mode, os.fsencode(one), bytes.fromhex(entries[one].sha)) for one in names)
        return self.add("tree", b"".join(lines))

    def tree_of(self, commit: str) -> str:
        return self.read(commit).split(maxsplit=2)[1].decode()

    def _entries(self, tree: str) -> Mapping[str, TreeEntry]:
        found = _TREE_ENTRY.findall(self.read(tree))
        return {os.fsdecode(name): TreeEntry(int(digits, 8), raw.hex()) for digits, name, raw in found}

    def _children(self, tree: str) -> list[Node]:
        """An object that the clone lacks is left out."""
        nodes = []
        for name, (mode, sha) in self.entries(tree).items():
            if mode not in (FOLDER, SYMLINK, SUBMODULE):
                mode = PROGRAM if mode & 0o100 else FILE
            if not _UNSAFE_NAME.fullmatch(name) and (mode == SUBMODULE or self.has(sha)):
                nodes.append(Node(name, mode, sha, 0 if mode in (FOLDER, SUBMODULE) else self._size(sha)))
        return nodes
