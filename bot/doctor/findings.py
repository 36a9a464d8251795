"""What a check found."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from bot.errors import InputError, ParetobotError


class Finding(Struct):
    """The text of a warning or a problem says what to fix. Only a problem has an exit code other than 0."""

    level: Literal["ok", "warning", "problem"]
    subject: str
    text: str
    exit_code: int = 0


def ok(subject: str, text: str) -> Finding:
    return Finding("ok", subject, text)


def warning(subject: str, text: str) -> Finding:
    return Finding("warning", subject, text)


def problem(subject: str, text: str) -> Finding:
    return Finding("problem", subject, text, InputError.exit_code)


def failure(subject: str, error: ParetobotError) -> Finding:
    return Finding("problem", subject, str(error), error.exit_code)


def guarded(subject: str, check: Iterable[Finding]) -> Iterator[Finding]:
    """Yield a check's findings. An error ends only this check, and is its last finding."""
    try:
        yield from check
    except ParetobotError as error:
        yield failure(subject, error)


def or_else(check: Iterable[Finding], all_is_well: Finding) -> list[Finding]:
    """Return what a check objects to, or else the finding that says that it passed."""
    return list(check) or [all_is_well]
