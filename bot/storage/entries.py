"""Splits a JSON Lines file or a JSON array into undecoded entries, each with the number of its line."""

from collections.abc import Iterator
from io import BufferedReader
from typing import Final

import msgspec

from bot.errors import InputError
from bot.storage.codec import decode
from bot.storage.disk import MIB, read_rest

MAX_LINE_BYTES: Final = MIB
# This is below the line limit, so that only the last line of a chunk can be too long.
_CHUNK_BYTES: Final = 32 * 1024
# A run adds this line to the old proposals that it is about to replace.
UNFINISHED: Final = b'{"paretobot":"A later run did not finish, so the proposals above are old."}'


def refuse_unfinished(data: bytes, source: object) -> None:
    if UNFINISHED in data:
        raise InputError(
            f"{source}: these proposals are old, as a later `paretobot run` into this file has not finished. "
            "Run it again, or delete the file's last line to score the old proposals."
        ) from None


def _lines(file: BufferedReader, line: int) -> Iterator[tuple[int, bytes]]:
    """Read in chunks, so that a file of one endless line is never held in memory."""
    while chunk := file.read(_CHUNK_BYTES):
        rest_of_line = file.readline(MAX_LINE_BYTES + 1)
        lines = (chunk + rest_of_line).splitlines()
        if len(lines[-1]) > MAX_LINE_BYTES:
            raise InputError(f"{file.name}:{line + len(lines) - 1}: the line is over 1 MiB. Write one proposal a line.")
        yield from enumerate(lines, line)
        line += len(lines)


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


def read_entries(file: BufferedReader) -> Iterator[tuple[int, bytes]]:
    """Tell the two layouts apart by the first character that is not white space. An entry may be a blank line."""
    line = 1
    while file.peek().isspace():
        line += file.read(len(file.peek())).count(b"\n")
    is_array = file.peek().lstrip().startswith(b"[")
    return _array_items(file, line) if is_array else _lines(file, line)
