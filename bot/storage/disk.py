"""Bounded reads, and writes that leave the old file whole when they fail."""

import os
import shutil
import signal
import threading
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from io import BufferedReader, BytesIO, TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, Final

from bot.errors import InputError

MIB: Final = 1024 * 1024
MAX_FILE_BYTES: Final = 1024 * MIB
STAGING_PREFIX: Final = ".paretobot-writing-"
_MAX_LINKS: Final = 40


def check_size(size: int, limit: int, source: object) -> None:
    """Refuse a size over the limit. Both are in bytes, and `source` names the input in the error."""
    if size > limit:
        raise InputError(f"{source}: larger than the limit of {limit // MIB:,} MiB. Check that this is the right file.")


@contextmanager
def open_bounded(path: str | Path, limit: int = MAX_FILE_BYTES) -> Iterator[BufferedReader]:
    """Open a file for reading, past its byte-order mark."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123 - an archive has too many files for pathlib
            check_size(os.fstat(file.fileno()).st_size, limit, path)
            if file.peek(3).startswith(BOM_UTF8):
                file.read(3)
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None


def read_rest(file: BinaryIO, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read what `open_bounded` opened. A pipe does not tell its size beforehand, so it is checked as it is read."""
    if size := os.fstat(file.fileno()).st_size:
        return file.read(size)
    buffer = BytesIO()
    while chunk := file.read(MIB):
        buffer.write(chunk)
        check_size(buffer.tell(), limit, file.name)
    return buffer.getvalue()


def read_bytes(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read a whole file, without its byte-order mark."""
    with open_bounded(path, limit) as file:
        return read_rest(file, limit)


def to_text(data: bytes, source: object) -> str:
    """Decode UTF-8, drop a byte-order mark, and turn every kind of line end into a newline."""
    try:
        return TextIOWrapper(BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{source}: not UTF-8 text. Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    """Read a small file that a person wrote: a template, a prompt or the configuration."""
    return to_text(read_bytes(path, MIB), path)


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be written: {error.strerror}. Free some space or use another path.")


def _descriptor_of(path: Path) -> int | None:
    """The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_stream(path: Path) -> bool:
    """Whether this is a device, a pipe or an open descriptor, even one that the shell has redirected to a file."""
    return _descriptor_of(path) is not None or (path.exists() and not path.is_file() and not path.is_dir())


def _write_stream(path: Path, chunks: Iterable[bytes]) -> None:
    descriptor = _descriptor_of(path)
    # To open a descriptor's path anew would lose the position that the shell gave it.
    with path.open("ab") if descriptor is None else os.fdopen(descriptor, "wb", closefd=False) as stream:
        for chunk in chunks:
            stream.write(chunk)
            stream.flush()  # Lines stay whole when several processes append to one file.


def _write_durably(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def staging_folder(parent: Path, name: str) -> Iterator[Path]:
    """A folder that git ignores. If a kill leaves it behind, the next write under the same name removes it."""
    prefix = f"{STAGING_PREFIX}{sha256(os.fsencode(name)).hexdigest()[:12]}-"
    parent.mkdir(parents=True, exist_ok=True)
    for leftover in parent.glob(f"{prefix}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    with TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as folder:
        Path(folder, ".gitignore").write_bytes(b"*\n")
        yield Path(folder)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM until the block has ended."""
    if threading.current_thread() is not threading.main_thread():  # Only the main thread may set handlers.
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda caught, _frame: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def write_files(files: Mapping[Path, Iterable[bytes]]) -> None:
    """Write every file beside its target, and only then move them all into place. A stream is written directly."""
    folders: dict[Path, Path] = {}
    staged: dict[Path, Path] = {}
    path = Path()  # The file that is being worked on, for the error.
    try:
        with ExitStack() as cleanup:
            for path, chunks in files.items():
                if is_stream(path):
                    _write_stream(path, chunks)
                    continue
                target = Path(os.path.realpath(path))
                if target.is_dir():
                    raise InputError(f"{path}: cannot be written: it is a folder. Move it, or use another path.")
                if target.parent not in folders:
                    last_name = list(files)[-1].name
                    folders[target.parent] = cleanup.enter_context(staging_folder(target.parent, last_name))
                staged[target] = folders[target.parent] / str(len(staged))
                _write_durably(staged[target], chunks)
                if target.exists():
                    shutil.copymode(target, staged[target])
            with _uninterrupted():
                for path, temporary in staged.items():
                    temporary.replace(path)
                cleanup.close()
    except OSError as error:
        raise unwritable(path, error) from None


def write_text(path: Path, text: str) -> None:
    write_files({path: [text.encode()]})
