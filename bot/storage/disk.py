"""Bounded reads, and writes that leave the old file whole when they fail."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Final

from bot.errors import InputError

MIB: Final = 1024 * 1024
MAX_FILE_BYTES: Final = 1024 * MIB


def check_size(size: int, limit: int, source: object) -> None:
    if size > limit:
        raise InputError(f"{source}: larger than the limit of {limit // MIB:,} MiB. Check that this is the right file.")


def _unreadable(path: str | Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be read: {error.strerror}. Check the path.")


@contextmanager
def open_bounded(path: Path) -> Iterator[BufferedReader]:
    """Open a file for reading in parts, past its byte-order mark."""
    try:
        with path.open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES, path)
            if file.peek(3).startswith(BOM_UTF8):
                file.read(3)
            yield file
    except OSError as error:
        raise _unreadable(path, error) from None


def read_rest(file: BinaryIO, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read to the end. A pipe does not tell its size beforehand, so the limit is checked afterwards too."""
    size = os.fstat(file.fileno()).st_size
    check_size(size, limit, file.name)
    data = file.read(size) if size else b"".join(islice(iter(partial(file.read, MIB), b""), limit // MIB + 1))
    check_size(len(data), limit, file.name)
    return data


def read_bytes(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with open(path, "rb", buffering=4096) as file:  # noqa: PTH123 - an archive has too many files for pathlib
            return read_rest(file, limit).removeprefix(BOM_UTF8)
    except OSError as error:
        raise _unreadable(path, error) from None


def to_text(data: bytes, source: object) -> str:
    try:
        return TextIOWrapper(BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{source}: not UTF-8 text. Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    """A file that a person wrote: a template, a prompt or the configuration."""
    return to_text(read_bytes(path, MIB), path)


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a bad `--out` before any work is done for it."""
    if path.is_dir() or str(path) == "-":
        raise InputError(f"{path}: --out takes the name of a file to write.")
    if path.resolve() in map(Path.resolve, inputs):
        raise InputError(f"{path}: --out would overwrite an input. Choose another path.")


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
