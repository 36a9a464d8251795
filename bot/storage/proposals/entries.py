"""Splits JSON Lines, pretty-printed objects or a JSON array into undecoded entries, each with its line number."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain
from typing import Final

import msgspec

from bot.errors import InputError
from bot.storage.codec import decode, mistaken_kind
from bot.storage.disk import MIB, read_rest

MAX_LINE_BYTES: Final = MIB
# This is below the line limit, so that only the last line of a chunk can be too long.
_CHUNK_BYTES: Final = 32 * 1024
# A run adds this line to the old proposals that it is about to replace.
UNFINISHED: Final = b'{"paretobot":"A later run did not finish, so the proposals above are old."}'
_STOPS_EARLY: Final = re.compile(rb"\s*(\{.*[^}\s],|(\{.*)?\{)\s*")
# How `DataFrame.to_json` begins by default, and with `orient` set to "index" or "split".
_PANDAS_FRAME: Final = re.compile(rb'\s*\{\s*("[^"]*":\s*\{\s*"\d+":|"\d+":\s*\{|"columns":\s*\[)')


def refuse_pandas_frame(data: bytes, source: object) -> None:
    """Name the cause if data that could not be read as an entry is a whole DataFrame."""
    if _PANDAS_FRAME.match(data):
        raise InputError(
            f"{source}: this is a whole table in one object, as pandas' `to_json()` writes it by default. "
            'Save it with `to_json(path, orient="records", lines=True)` or `to_csv(path)`.'
        ) from None


def refuse_unfinished(data: bytes, source: object) -> None:
    if UNFINISHED in data:
        raise InputError(
            f"{source}: these proposals are old, as a later `paretobot run` into this file has not finished. "
            "Run it again, or delete the file's last line to score the old proposals."
        ) from None


def _chunks(file: BufferedReader, line: int) -> Iterator[tuple[list[bytes], int]]:
    """Yield some lines at a time, with the number of the first. One endless line is never held in memory."""
    while chunk := file.read(_CHUNK_BYTES):
        chunk += file.readline(MAX_LINE_BYTES + 1)
        lines = chunk.splitlines()
        if len(lines[-1]) > MAX_LINE_BYTES:
            refuse_pandas_frame(lines[-1], file.name)
            raise InputError(f"{file.name}:{line + len(lines) - 1}: the line is over 1 MiB. Write one proposal a line.")
        yield lines, line
        line += len(lines)


def _join_objects(lines: Iterator[tuple[int, bytes]], source: str) -> Iterator[tuple[int, bytes]]:
    """Pretty-printers indent all that is inside an object, so a brace at the margin opens the next one."""
    start, entry = 0, bytearray()
    for number, line in lines:
        if line.startswith(b"}{"):  # Repeated calls of `json.dump` put no line break between objects.
            entry += b"}"
            line = line[1:]
        if line.startswith(b"{") and entry:
            yield start, bytes(entry)
            entry.clear()
        if not entry:
            start = number
        entry += line + b"\n"
        if len(entry) > MAX_LINE_BYTES:
            refuse_pandas_frame(bytes(entry), source)
            if mistake := mistaken_kind(bytes(entry), "proposals"):
                raise InputError(f"{source}: {mistake}")
            raise InputError(f"{source}:{start}: the object is over 1 MiB. Write one object for each proposal.")
    yield start, bytes(entry)


def _batches(file: BufferedReader, line: int) -> Iterator[Iterator[tuple[int, bytes]]]:
    """Each line is an entry, until a brace stands alone or a chunk's first line stops after a comma or a brace."""
    chunks = _chunks(file, line)
    for lines, first in chunks:
        if b"{" in lines or _STOPS_EARLY.fullmatch(lines[0]):
            later_lines = chain.from_iterable(enumerate(*later) for later in chunks)
            yield _join_objects(chain(enumerate(lines, first), later_lines), file.name)
        else:
            yield enumerate(lines, first)


def _array_items(file: BufferedReader, line: int) -> Iterator[tuple[int, bytes]]:
    data = read_rest(file)
    refuse_unfinished(data, file.name)
    previous_start = previous_end = 0
    for item in decode(data, list[msgspec.Raw], file.name, "Write one JSON array, or one JSON object a line."):
        raw = bytes(item)
        start = data.index(raw, previous_end)
        line += data.count(b"\n", previous_start, start)
        previous_start, previous_end = start, start + len(raw)
        yield line, raw


def skip_blank_start(file: BufferedReader) -> int:
    """Move on until `peek` shows more than white space, and return the number of the line that is reached."""
    line = 1
    while file.peek().isspace():
        line += file.read(len(file.peek())).count(b"\n")
    return line


def read_entries(file: BufferedReader, line: int) -> Iterator[tuple[int, bytes]]:
    """Tell an array by the first character that is not white space. An entry may be a blank line."""
    is_array = file.peek().lstrip().startswith(b"[")
    return _array_items(file, line) if is_array else chain.from_iterable(_batches(file, line))
