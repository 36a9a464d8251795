"""Decides whether an output may replace what is at its path. Commands ask before they do any work."""

import os
from collections.abc import Iterable
from pathlib import Path

from bot.errors import InputError
from bot.storage.disk import is_stream, unwritable
from bot.storage.kinds import Kind, is_replaceable


def check_output(path: Path, kind: Kind | None, inputs: Iterable[Path] = ()) -> None:
    """Allow only a stream, a missing or empty file, or paretobot's own output of this kind, and never an input.

    With no `kind`, no file that has content may be replaced.
    """
    if str(path) == "-":
        raise InputError("An output cannot be named `-`. Give the name of a file, or /dev/stdout.")
    try:
        if path.is_dir():
            raise InputError(f"{path}: this is a folder. Give the name of a file to write.")
        if _is_input(path, inputs):
            raise InputError(f"{path}: writing it would overwrite an input. Choose another path.")
        if is_stream(path):
            return
        _check_folder_of(path)
        if path.exists() and path.stat().st_size and not (kind and is_replaceable(path, kind)):
            raise not_ours(path)
    except OSError as error:
        raise unwritable(path, error) from None


def not_ours(path: Path) -> InputError:
    return InputError(
        f"{path}: already there, and not an earlier output of this command, so nothing was written. "
        "Choose another path, or move or delete the file."
    )


def _is_input(path: Path, inputs: Iterable[Path]) -> bool:
    if path.exists() and not path.is_file():  # One terminal can be both read and written.
        return False
    target = Path(os.path.realpath(path))
    sources = {Path(os.path.realpath(source)) for source in inputs}
    return target in sources or (target.suffix == ".diff" and target.parent in sources)


def _check_folder_of(path: Path) -> None:
    nearest = next(folder for folder in Path(os.path.realpath(path)).parents if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"{path}: cannot be written: {nearest} is not a folder. Choose another path.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{path}: cannot be written: the folder {nearest} is read-only. Choose another path.")
