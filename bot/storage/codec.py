"""JSON to structs and back, with errors that say where and why."""

import re
from collections.abc import Iterator
from os.path import commonprefix
from typing import Final, TypeVar

import msgspec

from bot.errors import InputError
from bot.formats.base import FORMAT_VERSION
from bot.masking import mask
from bot.storage.kinds import identify, is_utf16

T = TypeVar("T")

# msgspec raises RecursionError for nesting past the interpreter's limit, and UnicodeDecodeError inside strings.
DECODE_ERRORS: Final = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

UTF16_PROBLEM: Final = (
    "this is UTF-16 text, which Windows PowerShell's `>` and Excel's \"Unicode Text\" write; "
    'save it as UTF-8, with `Out-File -Encoding utf8` or as "CSV UTF-8"'
)

_INPUT_KINDS: Final = ("proposals", "result", "snapshot", "truth")
# What people write that is not JSON, and the hint for each.
_NOT_JSON: Final = {
    "```": "remove the Markdown fence",
    "//": "JSON has no comments",
    "/*": "JSON has no comments",
    "#": "JSON has no comments",
    "'": "JSON needs double quotes",
    "NaN": "write null for NaN",
    "Infinity": "JSON has no infinity",
}
# No credential is longer than this, so one that touches a fault lies whole within this distance of it.
_MASKED_BYTES: Final = 16384
# An escaped backslash and a whole pair are matched too, so that neither is taken for half a pair.
_ESCAPES: Final = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)


def _byte_offset(error: Exception) -> int | None:
    """Where malformed JSON goes wrong. msgspec tells this only at the end of its message."""
    match = re.search(r"\(byte (\d+)\)$", str(error))
    return int(match[1]) if match else None


def lines_before_fault(error: Exception, data: bytes) -> int:
    """Count the lines of `data` above the place where it is malformed. This is 0 if the error names no place."""
    return data.count(b"\n", 0, _byte_offset(error) or 0)


def _text_at_fault(error: Exception, data: bytes) -> str | None:
    """The text is masked with its surroundings, as the fault may lie in the middle of a credential."""
    offset = _byte_offset(error)
    if offset is None or offset >= len(data):
        return None
    before = data[max(0, offset - _MASKED_BYTES) : offset].decode(errors="replace")
    masked = mask(before + data[offset : offset + _MASKED_BYTES].decode(errors="replace"))
    start = len(commonprefix([mask(before), masked]))  # noqa: RUF071 - these are texts, not paths
    return re.split(r"[\r\n]", masked[start : start + 24])[0]


def _lone_surrogate(error: Exception, data: bytes) -> str | None:
    """msgspec has several messages for half a surrogate pair, and one of them says that the data is truncated."""
    if type(error) is not msgspec.DecodeError or not re.search("surrogate|truncated|escape", str(error)):
        return None
    return next((match[1].decode() for match in _ESCAPES.finditer(data) if match[1]), None)


def explain(error: Exception, data: bytes) -> str:
    """Put an error from decoding `data` in a user's words."""
    if isinstance(error, RecursionError):
        return "nested too deeply"
    if is_utf16(data):
        return UTF16_PROBLEM
    if surrogate := _lone_surrogate(error, data):
        return (
            f"{surrogate} is half of a character (a lone surrogate), as when text is cut inside an emoji; "
            "delete it, and cut text only between characters"
        )
    if isinstance(error, UnicodeDecodeError) or "Invalid UTF-8" in str(error):
        return "not UTF-8 text; save it as UTF-8"
    message = mask(str(error))[:300]
    message = message.replace("`$.", "`").replace("`$", "`")  # msgspec starts the path of a field with `$`.
    message = message.replace("Invalid enum value", "Unknown value")
    text = _text_at_fault(error, data)
    if text is not None:
        cause = message.rpartition(" (byte")[0]
        hint = next((f"; {hint}" for start, hint in _NOT_JSON.items() if text.startswith(start)), "")
        return f"{cause} at {text!r}{hint}"
    if message.endswith("`schemaVersion`"):
        return f"{message}; this release reads versions up to {FORMAT_VERSION}, so upgrade paretobot"
    return message.replace("Input data was truncated", "the JSON is empty or cut short")


def mistaken_kind(data: bytes, expected: str) -> str | None:
    """Return a message if the data is another of paretobot's files than the expected one, and otherwise None."""
    found = identify(data).kind
    if expected not in _INPUT_KINDS or found not in _INPUT_KINDS or found == expected:
        return None
    return f"this is a {found} file, not a {expected} file. Check the arguments' order."


def decode(data: bytes, type_: type[T], source: object, fix: str) -> T:
    """Decode JSON as `type_`. An error names `source`, the line and the cause, and ends with the sentence `fix`."""
    try:
        return msgspec.json.decode(data, type=type_)
    except DECODE_ERRORS as error:
        mistake = mistaken_kind(data, getattr(type_, "__name__", "").lower())  # A union has no name.
        if mistake:
            raise InputError(f"{source}: {mistake}") from None
        place = str(source)
        if _byte_offset(error) is not None:
            place = f"{source}:{lines_before_fault(error, data) + 1}"
        raise InputError(f"{place}: {explain(error, data)}. {fix}") from None


def encode_by_line(document: msgspec.Struct, field: str) -> Iterator[bytes]:
    """Encode a document whose last field is a long list, one item a line, so that it diffs well and streams."""
    yield msgspec.json.encode(msgspec.structs.replace(document, **{field: []})).removesuffix(b"]}")
    for index, item in enumerate(getattr(document, field)):
        yield (b",\n" if index else b"\n") + msgspec.json.encode(item)
    yield b"\n]}\n"
