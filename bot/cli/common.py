"""What the commands share: argument types and the two output streams."""

import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from bot.errors import InputError
from bot.render.text import printable

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)


def formats(*names: str) -> Callable[[F], F]:
    return click.option("--format", "format_", type=click.Choice(names, case_sensitive=False), default=names[0])


def parse_repo(ctx: click.Context, param: click.Parameter, value: str) -> str:
    match = re.fullmatch(r"(?:https?://[^/]+/)?([\w-]+/(?!\.+$)[\w.-]+?)(?:\.git)?/?", value, re.ASCII)
    if match is None:
        raise click.BadParameter(f"{value!r} is not OWNER/REPO.")
    return match[1]


def parse_instant(ctx: click.Context, param: click.Parameter, value: str | None) -> datetime | None:
    if value is None:
        return None
    try:
        instant = datetime.fromisoformat(re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", value.strip().upper()))
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{value!r} is not a date. Write 2024-06-01 or 2024-06-01T12:00:00Z.") from None


def default_cache_dir() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("paretobot", appauthor=False)


def say(text: str) -> None:
    """Results are UTF-8, whatever the locale."""
    try:
        click.echo(text.rstrip("\n").encode(errors="replace"))
    except BrokenPipeError:  # The reader has seen enough; the exit code must still be the gate's.
        sys.stdout = None
    except OSError as error:
        sys.stdout = None
        raise InputError(f"Standard output cannot be written: {error.strerror}.") from None


def say_json(value: object) -> None:
    # The Actions runner takes `##[` anywhere in a line for a command.
    say(msgspec.json.format(msgspec.json.encode(value)).decode().replace("##[", "#\\u0023["))


def warn(text: str) -> None:
    click.echo(printable(text), err=True)
