"""Tells paretobot's own files and folders from each other and from a user's. A file is known by how it begins."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from typing import Final, Literal, NamedTuple

from bot.formats.base import REPORT_MARKER

TRIES_FOLDER: Final = "tries"
TRIES_GITIGNORE: Final = b"# These are the tries of `paretobot eval`.\n*\n"
_HEAD_BYTES: Final = 16384

# A report is any page, comment or JSON document that a command shows its findings in.
Kind = Literal["proposals", "result", "snapshot", "truth", "history", "report", "badge"]


class Identity(NamedTuple):
    """`is_output` is true when the file begins exactly as `run`, `score` or another reporting command writes it."""

    kind: Kind | None
    is_output: bool = False


_VERSION: Final = rb'\{\s*"schemaVersion": ?\d+,\s*'
_JSON_MARKER: Final = b'"paretobot":"report",'
_OUTPUT_STARTS: Final[list[tuple[Kind, bytes]]] = [
    ("report", rb"(<!doctype html>\s+)?" + re.escape(REPORT_MARKER.strip().encode())),
    ("report", rb'\{\s*"paretobot": ?"report",'),
    ("history", rb'\{\s*"kind": ?"repository",\s*"schemaVersion":'),
    ("history", rb'\{\s*"kind": ?"history-part"'),
    ("proposals", rb'\{"pr":(\d+|"[^"]+"),[^\n]*"paretobot":\{'),
    # These have fixed keys, and so no marker: a result, its report, the list of tries and the badge.
    ("result", _VERSION + rb'"report":'),
    ("report", _VERSION + rb'"snapshotRef": ?"\w+",\s*"subjectId":'),
    ("report", rb'\[\s*\{\s*"number": ?\d+,[^\0]{0,2000}"answersChecksum":'),
    ("badge", _VERSION + rb'"label": ?"paretobot",'),
]
# The keys that give away JSON which a user wrote or reformatted. The first match decides.
_TELLTALE_KEYS: Final[list[tuple[Kind, bytes]]] = [
    ("result", rb'"report":\s*\{\s*"(schemaVersion|coverage)":'),
    ("snapshot", rb'"snapshotChecksum":'),
    ("truth", rb'"(truths|horizonEnd)":'),
    ("proposals", rb'"(pr|benchmarkId)":'),
]
# `snapshot` always writes these keys. A truth file that a user made by hand does not need them all.
_BENCHMARK_KEYS: Final[dict[Kind, list[bytes]]] = {
    "snapshot": [b'"schemaVersion"', b'"snapshotChecksum"'],
    "truth": [b'"schemaVersion"', b'"snapshotRef"', b'"horizonEnd"'],
}
_PR_COLUMN: Final = re.compile(rb'(^|[,;\t])[ "]*pr[ "]*($|[,;\t])', re.IGNORECASE)
_NOT_A_HEADER: Final = (b"{", b"[", b"`", b"/", b"#", b"<")


def is_utf16(data: bytes) -> bool:
    """Without a byte-order mark, UTF-16 shows in plain characters that alternate with zero bytes."""
    return data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or re.match(rb"\0?[^\0]\0[^\0]", data) is not None


def _first_line(head: bytes) -> bytes:
    return re.split(rb"[\r\n]", head.lstrip(), maxsplit=1)[0]


def is_table(head: bytes) -> bool:
    """Whether data that should hold proposals begins like CSV or TSV, be its columns right or wrong."""
    line = _first_line(head)
    if b"{" in line or line.startswith(b"["):
        return False
    has_header = any(_PR_COLUMN.search(one) for one in head.partition(b"{")[0].splitlines())
    if has_header or line.lower().startswith(b"sep="):
        return True
    return not line.startswith(_NOT_A_HEADER) and re.search(rb"[,;\t]", line) is not None


def identify(data: bytes) -> Identity:
    """Only the first `_HEAD_BYTES` of the data are looked at."""
    head = data[:_HEAD_BYTES].removeprefix(BOM_UTF8)
    for kind, start in _OUTPUT_STARTS:
        if re.match(start, head):
            return Identity(kind, is_output=True)
    if head.lstrip().startswith((b"{", b"[")):
        for kind, key in _TELLTALE_KEYS:
            if re.search(key, head):
                return Identity(kind)
    elif _PR_COLUMN.search(_first_line(head)):
        return Identity("proposals")
    return Identity(None)


def mark_json(data: bytes) -> bytes:
    """Put the marker first in an encoded object, unless its fixed keys already show that it is an output."""
    return b"{" + _JSON_MARKER + data[1:] if data.startswith(b'{"') and not identify(data).is_output else data


def is_tries_folder(path: Path) -> bool:
    """Tell paretobot's folder from a user's own folder of the same name."""
    ignore_file = path / ".gitignore"
    return path.name == TRIES_FOLDER and ignore_file.is_file() and ignore_file.read_bytes() == TRIES_GITIGNORE


def _read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def identify_file(path: Path) -> Identity:
    """What is missing, or is no regular file, is of no kind."""
    return identify(_read_head(path)) if path.is_file() else Identity(None)


def is_replaceable(path: Path, kind: Kind) -> bool:
    """Whether paretobot wrote this file, as this kind. A benchmark's files count also after a formatter's changes."""
    head = _read_head(path)
    identity = identify(head)
    if identity.kind != kind:
        return False
    if kind in _BENCHMARK_KEYS:
        return all(key in head for key in _BENCHMARK_KEYS[kind])
    return identity.is_output
