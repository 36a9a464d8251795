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
from bot.formats.price import MAX_USD
from bot.masking import mask
from bot.render.shared.text import printable
from bot.storage.kinds import mark_json

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

_REPO = re.compile(
    r"""
    (?:https?://[^/]+/)?  # The server, if this is a URL.
    (?P<repo> [\w-]+ / (?!\.+$) [\w.-]+? )  # A name of dots alone would be a path.
    (?:\.git)? /?
    """,
    re.ASCII | re.VERBOSE,
)


def format_option(*names: str) -> Callable[[F], F]:
    """The `--format` option with these choices. The first is the default."""
    return click.option(
        "--format", "format_", type=click.Choice(names, case_sensitive=False), default=names[0], help="What to print."
    )


def reveal_option(command: F) -> F:
    return click.option("--reveal", is_flag=True, help="Show held-out PRs one by one, like the others.")(command)


def server_url_option(command: F) -> F:
    option = click.option(
        "--server-url", envvar="GITHUB_SERVER_URL", default="https://github.com", help="For links to PRs."
    )
    return option(command)


def parse_repo(ctx: click.Context, param: click.Parameter, value: str) -> str:
    """Read `OWNER/REPO`, or a repository's URL, as `OWNER/REPO`."""
    match = _REPO.fullmatch(value)
    if match is None:
        raise click.BadParameter(f"{value!r} is not OWNER/REPO. Write it like pallets/flask, or give its URL.")
    return match["repo"]


def parse_instant(ctx: click.Context, param: click.Parameter, value: str | None) -> datetime | None:
    """Read a date or a time. It is in UTC unless it names a zone."""
    if value is None:
        return None
    with_hyphens = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", value.strip().upper())  # As in 2024/06/01.
    try:
        instant = datetime.fromisoformat(with_hyphens)
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{value!r} is not a date. Write 2024-06-01 or 2024-06-01T12:00:00Z.") from None


def default_cache_dir() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("paretobot", appauthor=False)


def say(text: str) -> None:
    """Print a result on standard output, in UTF-8 whatever the locale."""
    try:
        click.echo(text.rstrip("\n").encode(errors="replace"))
    except BrokenPipeError:  # The reader has seen enough; the exit code must still be the gate's.
        sys.stdout = None
    except OSError as error:
        sys.stdout = None
        raise InputError(f"Standard output cannot be written: {error.strerror}. Send it somewhere else.") from None


def say_json(value: object) -> None:
    """Print a result as indented JSON."""
    text = msgspec.json.format(mark_json(msgspec.json.encode(value))).decode()
    # The Actions runner takes `##[` anywhere in a line for a command. The escape reads as the same JSON.
    say(text.replace("##[", "#\\u0023["))


def warn(text: str) -> None:
    """Print a message on standard error, without secrets or anything that a terminal would obey."""
    click.echo(printable(mask(text)), err=True)


def _check_cap(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value <= MAX_USD:
        raise click.BadParameter(f"give an amount above 0 and up to {MAX_USD:,}, as in 2.50.")
    return value


def max_cost_option(help_: str) -> Callable[[F], F]:
    return click.option("--max-cost", type=float, metavar="USD", callback=_check_cap, help=help_)
