"""Splits a JSON Lines file or a JSON array into batches of undecoded entries, each with its line."""

from collections.abc import Iterator, Sequence
from io import BufferedReader
from typing import Final

import msgspec

from bot.errors import InputError
from bot.storage.codec import decode
from bot.storage.disk import MIB, read_rest

MAX_LINE_BYTES: Final = MIB
# Small enough to stay in the processor's cache, and below the line limit, so that only a batch's last line can be over.
_BATCH_BYTES: Final = 32 * 1024
_BATCH_ENTRIES: Final = 256

_Batch = tuple[list[bytes], Sequence[int]]


def _line_batches(file: BufferedReader, line: int) -> Iterator[_Batch]:
    while chunk := file.read(_BATCH_BYTES):
        lines = (chunk + file.readline(MAX_LINE_BYTES + 1)).splitlines()
        if len(lines[-1]) > MAX_LINE_BYTES:
            raise InputError(f"{file.name}:{line + len(lines) - 1}: the line is over 1 MiB. Write one proposal a line.")
        yield lines, range(line, line + len(lines))
        line += len(lines)


def _array_batches(file: BufferedReader, line: int) -> Iterator[_Batch]:
    data = read_rest(file)
    entries = decode(data, list[msgspec.Raw], file.name, "Write one JSON array, or one JSON object a line.")
    start_of_last = end_of_last = 0
    for start in range(0, len(entries), _BATCH_ENTRIES):
        raws, lines = list(map(bytes, entries[start : start + _BATCH_ENTRIES])), []
        for raw in raws:
            found = data.index(raw, end_of_last)
            line += data.count(b"\n", start_of_last, found)
            start_of_last, end_of_last = found, found + len(raw)
            lines.append(line)
        yield raws, lines


def read_batches(file: BufferedReader) -> Iterator[_Batch]:
    line = 1
    while (start := file.peek()) and start.isspace():
        line += file.read(len(start)).count(b"\n")
    return _array_batches(file, line) if start.lstrip().startswith(b"[") else _line_batches(file, line)
