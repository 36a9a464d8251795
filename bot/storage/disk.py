"""Bounded reads, and writes that leave the old file whole when they fail."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader, BytesIO, TextIOWrapper
from pathlib import Path
from typing import BinaryIO, Final

from bot.errors import InputError

MIB: Final = 1024 * 1024
MAX_FILE_BYTES: Final = 1024 * MIB


def check_size(size: int, limit: int, source: object) -> None:
    """Refuse a size over the limit. Both are in bytes, and `source` names the input in the error."""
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
    """Read to the end. A pipe does not tell its size beforehand, so it is checked as it is read."""
    size = os.fstat(file.fileno()).st_size
    check_size(size, limit, file.name)
    if size:
        return file.read(size)
    buffer = BytesIO()
    while chunk := file.read(MIB):
        buffer.write(chunk)
        check_size(buffer.tell(), limit, file.name)
    return buffer.getvalue()


def read_bytes(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read a whole file, without its byte-order mark."""
    try:
        with open(path, "rb", buffering=4096) as file:  # noqa: PTH123 - an archive has too many files for pathlib
            return read_rest(file, limit).removeprefix(BOM_UTF8)
    except OSError as error:
        raise _unreadable(path, error) from None


def to_text(data: bytes, source: object) -> str:
    """Decode UTF-8, drop a byte-order mark, and turn every kind of line end into a newline."""
    try:
        return TextIOWrapper(BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{source}: not UTF-8 text. Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    """Read a small file that a person wrote: a template, a prompt or the configuration."""
    return to_text(read_bytes(path, MIB), path)


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a bad `--out` before any work is done for it."""
    if path.is_dir() or str(path) == "-":
        raise InputError(f"{path}: --out cannot be a folder or standard output. Give it the name of a file to write.")
    if any(path.resolve() == source.resolve() for source in inputs):
        raise InputError(f"{path}: --out would overwrite an input. Choose another path.")


def _write_durably(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


def write_files(files: Mapping[Path, Iterable[bytes]]) -> None:
    """Write every file beside its target, and only then move them all into place."""
    staged: dict[Path, Path] = {}
    path = Path()  # The file that is being worked on, for the error.
    try:
        for path, chunks in files.items():
            if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
                with path.open("wb") as stream:
                    stream.writelines(chunks)
                continue
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = target.with_name(f".{target.name}.{os.getpid()}.tmp")
            _write_durably(staged[target], chunks)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Free some space or use another path.") from None
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_files({path: [text.encode()]})
