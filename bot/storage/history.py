"""`history.jsonl`: each repository's past, one account, PR or issue a line. It is as secret as the truth."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Final

import msgspec

from bot.errors import InputError
from bot.formats.base import FORMAT_VERSION, Format, FormatVersion, Sha256
from bot.history.timeline import Account, History, Issue, Label, Pull
from bot.storage.codec import decode
from bot.storage.disk import open_bounded
from bot.storage.spare import whole

HISTORY_FILE: Final = "history.jsonl"

_FIX: Final = "Restore it, or make it again with `paretobot snapshot`."


class Heading(Format, tag_field="kind", tag="repository"):
    """The lines that follow are this repository's. `lines` counts them, to show a file that was cut short."""

    schema_version: FormatVersion
    snapshot_ref: Sha256
    repo: str
    captured_at: datetime
    default_branch: str
    labels: list[Label]
    lines: int


Line = Heading | Account | Issue | Pull


def encode_histories(histories: Iterable[History], snapshot_ref: str) -> Iterator[bytes]:
    for one in histories:
        lines = [*one.accounts.values(), *one.by_number.values()]
        heading = Heading(
            FORMAT_VERSION, snapshot_ref, one.repo, one.captured_at, one.default_branch, one.labels, len(lines)
        )
        yield from (msgspec.json.encode(line) + b"\n" for line in (heading, *lines))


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
        for number, text in enumerate(file, 1):
            if not text.strip():
                continue
            line: Line = decode(text, Line, f"{path}, line {number}", _FIX)  # type: ignore[arg-type]
            if isinstance(line, Heading):
                sections.append((line, []))
            elif sections:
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
