"""JSON to structs and back, with errors that say where and why."""

import re
from collections.abc import Iterator, Sequence
from typing import Final, TypeVar

import msgspec

from bot.errors import InputError
from bot.storage.kinds import identify

T = TypeVar("T")

# msgspec raises RecursionError for nesting past the interpreter's limit, and UnicodeDecodeError inside strings.
DECODE_ERRORS: Final = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_ROWS_PER_CHUNK: Final = 4096
_INPUT_KINDS: Final = ("proposals", "result", "snapshot", "truth")
# What people write that is not JSON, and the hint for each.
_NOT_JSON: Final = {
    b"```": "remove the Markdown fence",
    b"//": "JSON has no comments",
    b"/*": "JSON has no comments",
    b"#": "JSON has no comments",
    b"'": "JSON needs double quotes",
    b"NaN": "write null for NaN",
    b"Infinity": "JSON has no infinity",
}


def _byte_offset(error: Exception) -> int | None:
    """Where malformed JSON goes wrong. msgspec tells this only at the end of its message."""
    match = re.search(r"\(byte (\d+)\)$", str(error))
    return int(match[1]) if match else None


def _text_at_fault(error: Exception, data: bytes) -> bytes | None:
    offset = _byte_offset(error)
    if offset is None or offset >= len(data):
        return None
    return data[offset : offset + 24].splitlines()[0]


def _hint_for(text: bytes) -> str:
    for start, hint in _NOT_JSON.items():
        if text.startswith(start):
            return f"; {hint}"
    return ""


def explain(error: Exception, data: bytes) -> str:
    """Put an error from decoding `data` in a user's words."""
    if isinstance(error, RecursionError):
        return "nested too deeply"
    looks_like_utf16 = b"\0" in data[:8]
    if isinstance(error, UnicodeDecodeError) or "Invalid UTF-8" in str(error) or looks_like_utf16:
        return "not UTF-8 text; save it as UTF-8"
    message = str(error)[:300]
    message = message.replace("`$.", "`").replace("`$", "`")  # msgspec starts the path of a field with `$`.
    message = message.replace("Invalid enum value", "Unknown value")
    text = _text_at_fault(error, data)
    if text is not None:
        cause = message.rpartition(" (byte")[0]
        return f"{cause} at {text.decode(errors='replace')!r}{_hint_for(text)}"
    if message.endswith("`schemaVersion`"):
        return f"{message}; this release reads versions up to 2, so upgrade paretobot"
    return message.replace("Input data was truncated", "the JSON is empty or cut short")


def mistaken_kind(data: bytes, expected: str) -> str | None:
    """Return a message if the data is another of paretobot's files than the expected one, and otherwise None."""
    found = identify(data).kind
    if expected not in _INPUT_KINDS or found not in _INPUT_KINDS or found == expected:
        return None
    return f"this is a {found} file, not a {expected} file. Check the arguments' order."


def decode(data: bytes, kind: type[T], source: object, fix: str) -> T:
    """Decode JSON as `kind`. An error names `source`, the line and the cause, and ends with the sentence `fix`."""
    try:
        return msgspec.json.decode(data, type=kind)
    except DECODE_ERRORS as error:
        mistake = mistaken_kind(data, kind.__name__.lower())
        if mistake:
            raise InputError(f"{source}: {mistake}") from None
        place = str(source)
        offset = _byte_offset(error)
        if offset is not None:
            line = data.count(b"\n", 0, offset) + 1
            place = f"{source}:{line}"
        raise InputError(f"{place}: {explain(error, data)}. {fix}") from None


def encode_rows(document: msgspec.Struct, field: str) -> Iterator[bytes]:
    """Encode a document whose last field is a long list, one row a line, so that it diffs well and streams."""
    encoder = msgspec.json.Encoder()
    rows: Sequence[object] = getattr(document, field)
    without_rows = msgspec.structs.replace(document, **{field: []})
    yield encoder.encode(without_rows).removesuffix(b"]}")
    for start in range(0, len(rows), _ROWS_PER_CHUNK):
        chunk = rows[start : start + _ROWS_PER_CHUNK]
        yield b",\n" if start else b"\n"
        yield b",\n".join([encoder.encode(row) for row in chunk])
    yield b"\n]}\n"
