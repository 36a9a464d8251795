"""Replaces several files of a folder as one. While they are renamed into place, a whole spare copy stands in."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Final

from bot.storage.disk import STAGING_PREFIX, read_bytes, staging_folder, unwritable, write_files

_SPARE: Final = f"{STAGING_PREFIX}spare"

# Given the folder and the new files' names, this removes the old files that nothing has replaced.
Tidy = Callable[[Path, list[Path]], None]


def whole(folder: Path) -> Path:
    """Return where to read the folder's files: in the spare copy, if a kill has left one."""
    return folder / _SPARE if (folder / _SPARE).is_dir() else folder


def _content(path: Path) -> Iterator[bytes]:
    yield read_bytes(path)


def _put_in_place(folder: Path, tidy: Tidy) -> None:
    spare = folder / _SPARE
    names = [path.relative_to(spare) for path in sorted(spare.rglob("*")) if path.is_file()]
    names = [name for name in names if name != Path(".gitignore")]
    write_files({folder / name: _content(spare / name) for name in names})
    tidy(folder, names)


def _discard_spare(folder: Path) -> None:
    """It is renamed first, so that it is never found half removed."""
    with staging_folder(folder, _SPARE) as trash:
        (folder / _SPARE).rename(trash / _SPARE)


def replace_together(folder: Path, files: Mapping[Path, Iterable[bytes]], tidy: Tidy) -> None:
    """Write `files`, whose names are relative to `folder`. An earlier write that was killed is finished first."""
    try:
        if whole(folder) != folder:
            _put_in_place(folder, tidy)
            _discard_spare(folder)
        with staging_folder(folder, _SPARE) as staging:
            write_files({staging / name: chunks for name, chunks in files.items()})
            staging.rename(folder / _SPARE)
        try:
            _put_in_place(folder, tidy)
        finally:
            _discard_spare(folder)
    except OSError as error:
        raise unwritable(folder, error) from None
