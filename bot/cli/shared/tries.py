"""Lets a command take a try's number, its name or `last` in place of a result file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

import click

from bot.cli.shared.common import PATH, F
from bot.storage.tries import LAST, Tries

_BENCHMARK_KEY: Final = "paretobot.benchmark"


def _note_benchmark(ctx: click.Context, param: click.Parameter, value: Path) -> Path:
    ctx.meta[_BENCHMARK_KEY] = value
    return value


def benchmark_option(*, expose_value: bool = False) -> Callable[[F], F]:
    """The `--benchmark` option of a command that takes RESULT. It is eager, so it is read before the arguments."""
    return click.option(
        "--benchmark",
        type=PATH,
        default=".paretobot",
        is_eager=True,
        expose_value=expose_value,
        callback=_note_benchmark,
        help="The folder that `snapshot` wrote. A try of it can stand for a result: its number, its name or `last`.",
    )


class _ResultOrTry(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(value)
        if ctx is None or (path.exists() and not path.is_dir()):
            return path
        tries, reference = Tries(ctx.meta[_BENCHMARK_KEY]), str(value)
        found = tries.require(reference) if reference == LAST or reference.isdecimal() else tries.find(reference)
        return tries.result_path(found) if found else path


RESULT: Final = _ResultOrTry()
