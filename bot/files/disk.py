"""Bounded reads, and writes that leave the old file whole when they fail."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Final

from bot.errors import InputError

MIB: Final = 1024 * 1024
MAX_FILE_BYTES: Final = 1024 * MIB


def check_size(size: int, limit: int, source: object) -> None:
    if size > limit:
        raise InputError(f"{source}: larger than the limit of {limit // MIB:,} MiB. Check that this is the right file.")


@contextmanager
def open_bounded(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[BufferedReader]:
    """Open a file for reading, past its byte-order mark."""
    try:
        with path.open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size, limit, path)
            if file.peek(3).startswith(BOM_UTF8):
                file.read(3)
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None


def read_rest(file: BufferedReader, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read to the end. A pipe does not tell its size beforehand, so the limit is checked again."""
    data = file.read(min(os.fstat(file.fileno()).st_size or limit, limit) + 1)
    check_size(len(data), limit, file.name)
    return data


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    with open_bounded(path, limit) as file:
        return read_rest(file, limit)


def to_text(data: bytes, source: object) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise InputError(f"{source}: not UTF-8 text. Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    """A file that a person wrote: a template, a prompt or the configuration."""
    return to_text(read_bytes(path, MIB), path)


def write_files(files: Mapping[Path, Iterable[bytes]]) -> None:
    """Write every file beside its target, and only then move them all into place."""
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, chunks in files.items():
            if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
                with path.open("wb") as stream:
                    stream.writelines(chunks)
                continue
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = target.with_name(f".{target.name}.{os.getpid()}.tmp")
            with staged[target].open("wb") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Free some space or use another path.") from None
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_files({path: [text.encode()]})
