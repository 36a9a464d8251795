"""The stored history: each repository's past, one account, PR or issue a line. It is as secret as the truth.

`history.jsonl` has a heading for each repository, which names the files in `history-parts` that hold its lines. A part
covers a fixed range of numbers, so a refresh leaves most parts as they are, and none nears GitHub's limit for a file.
In version 3 there were no parts, and the lines followed their heading.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Annotated, Final, Literal

import msgspec
from msgspec import Meta

from bot.errors import InputError
from bot.formats.base import Format, Sha256
from bot.history.timeline import Account, History, Issue, Label, Pull
from bot.storage.codec import decode
from bot.storage.disk import open_bounded
from bot.storage.spare import whole

HISTORY_FILE: Final = "history.jsonl"
PARTS_FOLDER: Final = "history-parts"
PART_NAME: Final = r"[\w.+-]+\+(accounts|\d+)-\d+\.jsonl"

# The history has a version of its own, because the version of the tasks enters the snapshot's checksum.
_VERSION: Final = 4
_NUMBERS_PER_PART: Final = 1000
_MAX_PART_BYTES: Final = 25_000_000
_FIX: Final = "Restore it, or make it again with `paretobot snapshot`."


class Part(Format):
    """`checksum` is that of the file's lines without their line ends, which git may change."""

    name: Annotated[str, Meta(pattern=f"^{PART_NAME}$")]
    checksum: Sha256


class Heading(Format, tag_field="kind", tag="repository"):
    """`lines` counts the repository's accounts, PRs and issues, to show a history that was cut short."""

    schema_version: Literal[3, 4]
    snapshot_ref: Sha256
    repo: str
    captured_at: datetime
    default_branch: str
    labels: list[Label]
    lines: int
    parts: list[Part] = []


class PartHeading(Format, tag_field="kind", tag="history-part"):
    """The first line of a part, by which paretobot knows the file. It holds nothing that a refresh would change."""


Line = Heading | PartHeading | Account | Issue | Pull


def _encode(line: Line) -> bytes:
    return msgspec.json.encode(line) + b"\n"


def _checksum(lines: Iterable[bytes]) -> str:
    return sha256(b"".join(line.strip() for line in lines)).hexdigest()


def _within_size(lines: Iterable[Line]) -> Iterator[list[bytes]]:
    """Yield the content of one part, or of several if the lines are too large for one."""
    content: list[bytes] = []
    size = 0
    for text in map(_encode, lines):
        if content and size + len(text) > _MAX_PART_BYTES:
            yield content
            content, size = [], 0
        content.append(text)
        size += len(text)
    if content:
        yield content


def _encode_parts(history: History) -> dict[str, list[bytes]]:
    """Return each part by its name. PR 1234 of `acme/widgets` is in `acme+widgets+1000-1.jsonl`."""
    groups: dict[str, Iterable[Line]] = {"accounts": history.accounts.values()}
    for index, items in groupby(history.by_number.values(), lambda item: item.number // _NUMBERS_PER_PART):
        groups[str(index * _NUMBERS_PER_PART)] = list(items)
    repo = re.sub(r"[^\w.-]", "+", history.repo.lower())
    return {
        f"{repo}+{group}-{count}.jsonl": [_encode(PartHeading()), *content]
        for group, lines in groups.items()
        for count, content in enumerate(_within_size(lines), 1)
    }


def encode_histories(histories: Iterable[History], snapshot_ref: str) -> dict[Path, list[bytes]]:
    """Return the lines of each file, by its path in the benchmark's folder."""
    files: dict[Path, list[bytes]] = {}
    headings = []
    for one in histories:
        contents = _encode_parts(one)
        files |= {Path(PARTS_FOLDER, name): content for name, content in contents.items()}
        parts = [Part(name, _checksum(content)) for name, content in contents.items()]
        lines = len(one.accounts) + len(one.by_number)
        headings.append(
            Heading(_VERSION, snapshot_ref, one.repo, one.captured_at, one.default_branch, one.labels, lines, parts)
        )
    return files | {Path(HISTORY_FILE): list(map(_encode, headings))}


def _decode_lines(texts: Iterable[bytes], path: Path) -> Iterator[Line]:
    for number, text in enumerate(texts, 1):
        if text.strip():
            yield decode(text, Line, f"{path}, line {number}", _FIX)  # type: ignore[arg-type]


def _read_part(folder: Path, part: Part) -> list[Account | Issue]:
    path = folder / PARTS_FOLDER / part.name
    if not path.exists():
        raise InputError(f"{path}: this part of the history is missing. Was all of {folder} committed? {_FIX}")
    with open_bounded(path) as file:
        texts = file.readlines()
    if _checksum(texts) != part.checksum:
        raise InputError(f"{path}: it is incomplete, edited, or of another snapshot. {_FIX}")
    return [line for line in _decode_lines(texts, path) if isinstance(line, Account | Issue)]


def read_histories(folder: Path, snapshot_ref: str) -> dict[str, History]:
    """Return each repository's history by its name."""
    path = whole(folder) / HISTORY_FILE
    if not path.exists():
        raise InputError(
            f"{folder} holds no history, which an agent that reads GitHub needs. "
            f"Run `paretobot snapshot --out {folder}`, and commit what it writes."
        )
    sections: list[tuple[Heading, list[Account | Issue]]] = []
    with open_bounded(path) as file:
        for line in _decode_lines(file, path):
            if isinstance(line, Heading):
                sections.append((line, [one for part in line.parts for one in _read_part(path.parent, part)]))
            elif sections and isinstance(line, Account | Issue):
                sections[-1][1].append(line)
    if not sections or any((head.snapshot_ref, head.lines) != (snapshot_ref, len(lines)) for head, lines in sections):
        raise InputError(f"{path}: it is incomplete, or of another snapshot. {_FIX}")
    return {heading.repo: _history(heading, lines) for heading, lines in sections}


def _history(heading: Heading, lines: list[Account | Issue]) -> History:
    return History(
        repo=heading.repo,
        captured_at=heading.captured_at,
        pulls=[line for line in lines if isinstance(line, Pull)],
        issues=[line for line in lines if isinstance(line, Issue) and not isinstance(line, Pull)],
        accounts={line.login: line for line in lines if isinstance(line, Account)},
        labels=heading.labels,
        default_branch=heading.default_branch,
    )
