"""Tells which of paretobot's files some data is, from how it begins."""

import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import Final, Literal, NamedTuple

HEAD_BYTES: Final = 16384

# A report is any page, comment or JSON document that a command shows its findings in.
Kind = Literal["proposals", "result", "snapshot", "truth", "report"]


class Identity(NamedTuple):
    """`is_output` is true when the file begins exactly as `run`, `score` or another reporting command writes it."""

    kind: Kind | None
    is_output: bool = False


_VERSION: Final = rb'\{\s*"schemaVersion": ?\d+,\s*'
_OUTPUT_STARTS: Final[list[tuple[Kind, bytes]]] = [
    ("proposals", rb'\{"pr":\d+,[^\n]*"paretobot":\{'),
    ("result", _VERSION + rb'"report":'),
    ("report", _VERSION + rb'"verdict":'),
    ("report", _VERSION + rb'"snapshotRef": ?"\w+",\s*"(subjectId|prs)":'),
    ("report", _VERSION + rb'"repo": ?"[^"]+",\s*"branch": ?"[^"]+",\s*"points":'),
    ("report", rb"<!doctype html>\r?\n[^\0]{0,500}<title>paretobot: "),
    ("report", rb"(\S+ )?\*\*paretobot: [\w ]+\*\*"),
    ("report", rb"\*\*Leaderboard on [\d,]+ settled"),
]
# The keys that give away JSON which a user wrote or reformatted. The first match decides.
_TELLTALE_KEYS: Final[list[tuple[Kind, bytes]]] = [
    ("result", rb'"report":\s*\{\s*"(schemaVersion|coverage)":'),
    ("snapshot", rb'"snapshotChecksum":'),
    ("truth", rb'"(truths|horizonEnd)":'),
    ("proposals", rb'"(pr|benchmarkId)":'),
]


def identify(data: bytes) -> Identity:
    """Only the first `HEAD_BYTES` of the data are looked at."""
    head = data[:HEAD_BYTES].removeprefix(BOM_UTF8)
    for kind, start in _OUTPUT_STARTS:
        if re.match(start, head):
            return Identity(kind, is_output=True)
    if head.lstrip().startswith((b"{", b"[")):
        for kind, key in _TELLTALE_KEYS:
            if re.search(key, head):
                return Identity(kind)
    return Identity(None)


def identify_file(path: Path) -> Identity:
    """What is missing, or is no regular file, is of no kind."""
    if not path.is_file():
        return Identity(None)
    with path.open("rb") as file:
        return identify(file.read(HEAD_BYTES))
