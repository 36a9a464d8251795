"""JSON to structs and back, with errors that say where and why."""

import re
from collections.abc import Iterator, Sequence
from typing import Final, TypeVar

import msgspec

from bot.errors import InputError

T = TypeVar("T")

# msgspec raises RecursionError for nesting past the interpreter's limit, and UnicodeDecodeError inside strings.
DECODE_ERRORS: Final = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


_MARKS: Final = {
    "proposals": rb'"(pr|benchmarkId)":',
    "result": rb'"report":',
    "snapshot": rb'"snapshotChecksum":',
    "truth": rb'"(truths|horizonEnd)":',
}
_NOT_JSON: Final = {
    b"```": "remove the Markdown fence",
    b"//": "JSON has no comments",
    b"/*": "JSON has no comments",
    b"#": "JSON has no comments",
    b"'": "JSON needs double quotes",
    b"NaN": "write null for NaN",
    b"Infinity": "JSON has no infinity",
}


def _offset(error: Exception) -> int | None:
    return int(match[1]) if (match := re.search(r"\(byte (\d+)\)$", str(error))) else None


def explain(error: Exception, data: bytes) -> str:
    """A decoding error in a user's words."""
    if isinstance(error, RecursionError):
        return "nested too deeply"
    if isinstance(error, UnicodeDecodeError) or "Invalid UTF-8" in str(error) or b"\0" in data[:8]:
        return "not UTF-8 text; save it as UTF-8"
    message = str(error)[:300].replace("`$.", "`").replace("`$", "`").replace("Invalid enum value", "Unknown value")
    if (offset := _offset(error)) is not None and (found := data[offset : offset + 24].splitlines()):
        hint = next((f"; {fix}" for start, fix in _NOT_JSON.items() if found[0].startswith(start)), "")
        return f"{message.rpartition(' (byte')[0]} at {found[0].decode(errors='replace')!r}{hint}"
    if message.endswith("`schemaVersion`"):
        return f"{message}; this release reads version 1"
    return message.replace("Input data was truncated", "the JSON is empty or cut short")


def mistaken_kind(data: bytes, expected: str) -> str | None:
    """Says so, where the data is one of paretobot's other files."""
    kinds = (name for name, mark in _MARKS.items() if re.search(mark, data[:400]))
    found = next(kinds, expected)
    return None if found == expected else f"this is a {found} file, not a {expected} file. Check the arguments' order."


def decode(data: bytes, kind: type[T], source: object, fix: str) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except DECODE_ERRORS as error:
        if kind.__name__.lower() in _MARKS and (mistake := mistaken_kind(data, kind.__name__.lower())):
            raise InputError(f"{source}: {mistake}") from None
        offset = _offset(error)
        place = source if offset is None else "{}:{}".format(source, data.count(b"\n", 0, offset) + 1)
        raise InputError(f"{place}: {explain(error, data)}. {fix}") from None


def encode_rows(document: msgspec.Struct, field: str) -> Iterator[bytes]:
    """Encode a document whose last field is a long list, one row a line, so that it diffs well and streams."""
    encoder = msgspec.json.Encoder()
    rows: Sequence[object] = getattr(document, field)
    yield encoder.encode(msgspec.structs.replace(document, **{field: []})).removesuffix(b"]}")
    for start in range(0, len(rows), 4096):
        yield b",\n" if start else b"\n"
        yield encoder.encode_lines(rows[start : start + 4096])[:-1].replace(b"\n", b",\n")
    yield b"\n]}\n"
