"""Brings a folder that an agent may have changed in any way to an exact list of files, writing only what differs.

Nothing in the folder is read, run or followed. A file is kept only if its change time, which no program can set, is
still the one that it had when it was written.
"""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from bot.replay.code.database import SUBMODULE, SYMLINK
from bot.replay.code.watch import Watch

_FOLDER_MODE: Final = 0o755
# Linux leaves an access time alone that lies ahead, so it does not tell what an earlier task read.
_NEVER_READ: Final = 2**31 - 1


class File(NamedTuple):
    """`read(key)` gives the content, and `modified` is its time in seconds. A submodule is an empty folder."""

    mode: int
    read: Callable[[str], bytes]
    key: str
    modified: int


def folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that leads to one of these paths, but for the root."""
    parents = {path.rpartition("/")[0] for path in paths} - {""}
    return parents and parents | folders_of(parents)


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    path.chmod(_FOLDER_MODE)
    for child in path.iterdir():
        _remove(child)
    path.rmdir()


def _write(path: str, file: File) -> int:
    """Return the new file's change time."""
    if file.mode == SYMLINK:
        Path(path).symlink_to(os.fsdecode(file.read(file.key)))
    else:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, file.mode & 0o777), "wb") as stream:
            stream.write(file.read(file.key))
    os.utime(path, (_NEVER_READ, file.modified), follow_symlinks=False)
    return os.lstat(path).st_ctime_ns


class Mirror:
    """An `update` that fails leaves this unfit for use."""

    def __init__(self, root: Path) -> None:
        root.mkdir()
        self.root = root
        self._files: dict[str, File] = {}
        self._folders: set[str] = set()
        self._stamps: dict[str, int] = {}
        self._watch = Watch()
        self._watch.add(root)

    def _sweep(self, prefix: str) -> Iterator[str]:
        """Yield each file that is as it was written and each folder that was laid, and remove all else."""
        for entry in list(os.scandir(f"{self.root}/{prefix}")):
            path = prefix + entry.name
            is_untouched = self._stamps.get(path) == entry.stat(follow_symlinks=False).st_ctime_ns
            if path in self._files and is_untouched:
                yield path
            elif path in self._folders and entry.is_dir(follow_symlinks=False):
                if not is_untouched:
                    self._renew(path)
                yield path
                yield from self._sweep(f"{path}/")
            else:
                _remove(Path(entry))

    def _renew(self, path: str) -> None:
        """Undo what can be stored on a folder itself, and watch it, as the agent may have made it anew."""
        folder = self.root / path
        if folder.is_symlink():
            raise NotADirectoryError(folder)
        folder.chmod(_FOLDER_MODE)
        os.utime(folder)
        if sys.platform == "linux":
            with suppress(OSError):  # Some file systems have no extended attributes.
                for name in os.listxattr(folder):
                    if not name.startswith("security."):
                        os.removexattr(folder, name)
        self._watch.add(folder)
        self._stamps[path] = folder.stat().st_ctime_ns

    def _forget_changed(self) -> None:
        self._renew("")
        kept = set(self._sweep(""))
        self._files = {path: file for path, file in self._files.items() if path in kept}
        self._folders &= kept

    def update(self, files: Mapping[str, File], rewritten: Collection[str] = ()) -> None:
        """Leave exactly these files. Those in `rewritten`, and their folders, are touched even if they are right."""
        if self._watch.take_writes():
            self._forget_changed()
        folders = folders_of(files) | {path for path, file in files.items() if file.mode == SUBMODULE}
        stale = {path for path, file in self._files.items() if files.get(path) != file}
        for path in stale | (self._files.keys() & rewritten):
            (self.root / path).unlink()
            del self._files[path], self._stamps[path]
        for path in sorted(self._folders - folders, reverse=True):
            with suppress(FileNotFoundError):
                (self.root / path).rmdir()
        # Where the file system takes two names for one, the first stays. Folders go first, so no link is followed.
        for path in sorted((folders - self._folders) | (folders & folders_of(rewritten))):
            (self.root / path).mkdir(exist_ok=True)
            self._renew(path)
        self._folders = folders
        for path in files.keys() - self._files.keys() - folders:
            with suppress(FileExistsError):
                self._stamps[path] = _write(f"{self.root}/{path}", files[path])
                self._files[path] = files[path]
        self._watch.take_writes()
