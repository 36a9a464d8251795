"""Brings a folder that an agent may have changed in any way to an exact list of files, writing only what differs.

Nothing in the folder is read, run or followed. A file is kept only if its change time, which no program can set, is
still the one that it had when it was written.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from bot.replay.code.database import SUBMODULE, SYMLINK
from bot.replay.code.own_files import folders_of

_FOLDER_MODE: Final = 0o755


class File(NamedTuple):
    """`read(key)` gives the content, and `modified` is its time in seconds. A submodule is an empty folder."""

    mode: int
    read: Callable[[str], bytes]
    key: str
    modified: int


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    path.chmod(_FOLDER_MODE)
    for child in path.iterdir():
        _remove(child)
    path.rmdir()


def _write(path: Path, file: File) -> None:
    if file.mode == SYMLINK:
        path.symlink_to(os.fsdecode(file.read(file.key)))
    else:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, file.mode & 0o777), "wb") as stream:
            stream.write(file.read(file.key))
    os.utime(path, (file.modified, file.modified), follow_symlinks=False)


def _reset(folder: str) -> None:
    """Undo what can be stored on a folder itself."""
    Path(folder).chmod(_FOLDER_MODE)
    os.utime(folder)
    if hasattr(os, "listxattr"):
        with suppress(OSError):  # Some file systems have no extended attributes.
            for name in os.listxattr(folder):
                if not name.startswith("security."):
                    os.removexattr(folder, name)


class Mirror:
    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True)
        self.root = root
        self._files: dict[str, File] = {}
        self._stamps: dict[str, int] = {}

    def _sweep(self, prefix: str, found: dict[str, int], folders: set[str]) -> None:
        """Note each file that is as it was written and each folder that was laid, and remove all else."""
        stamps, files = self._stamps, self._files
        # With a descriptor, the system need not walk the whole path again for each file.
        descriptor = os.open(f"{self.root}/{prefix}", os.O_RDONLY | os.O_DIRECTORY)
        try:
            entries = [(one, one.stat(follow_symlinks=False).st_ctime_ns) for one in os.scandir(descriptor)]
        finally:
            os.close(descriptor)
        for entry, stamp in entries:
            path = prefix + entry.name
            if path in files and stamps.get(path) == stamp:
                found[path] = stamp
            elif path in folders and entry.is_dir(follow_symlinks=False):
                if stamps.get(path) != stamp:
                    _reset(f"{self.root}/{path}")
                    stamp = (self.root / path).lstat().st_ctime_ns
                found[path] = stamp
                self._sweep(f"{path}/", found, folders)
            else:
                _remove(self.root / path)

    def update(self, files: Mapping[str, File], rewritten: Iterable[str] = ()) -> None:
        """Leave exactly these files. Those in `rewritten` are written anew even if they are right."""
        folders = {path for path, file in files.items() if file.mode == SUBMODULE}
        plain = {path: file for path, file in files.items() if path not in folders} if folders else dict(files)
        folders |= folders_of(files)
        known = self._files
        self._files = {path: file for path, file in plain.items() if known.get(path) == file}
        for path in rewritten:
            self._files.pop(path, None)
        found: dict[str, int] = {}
        if self.root.is_symlink():
            raise NotADirectoryError(self.root)
        _reset(str(self.root))
        self._sweep("", found, folders)
        self._files, self._stamps = plain, found
        # Where the file system takes two names for one, the first stays. Folders go first, so no link is followed.
        for path in sorted(folders - found.keys()):
            (self.root / path).mkdir(_FOLDER_MODE, exist_ok=True)
        for path in plain.keys() - found.keys():
            with suppress(FileExistsError):
                _write(self.root / path, plain[path])
                found[path] = (self.root / path).lstat().st_ctime_ns
