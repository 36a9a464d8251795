"""`paretobot leaderboard`"""

from collections import Counter
from pathlib import Path

import click

from bot.cli.shared.common import format_option, say, say_json
from bot.cli.shared.tries import RESULT, benchmark_option
from bot.formats.comparison import Scope
from bot.formats.result import Result
from bot.scoring.standings.ranking import floor_of, rank, shared_rubric
from bot.storage.config import read_config
from bot.storage.results import read_result, refuse_partial


def _by_distinct_name(results: dict[Path, Result], scope: Scope) -> dict[str, Result]:
    """Name each result by its agent, and by its file too where another row would have the same name."""
    floor = floor_of(results.values(), shared_rubric(results.values(), scope))
    uses = Counter(result.report.subject_id for result in (floor, *results.values()))
    named = {}
    for path, result in results.items():
        name = result.report.subject_id
        named[name if uses[name] == 1 else f"{name} ({path})"] = result
    return named


@click.command()
@click.argument("paths", metavar="RESULT...", nargs=-1, required=True, type=RESULT)
@benchmark_option()
@format_option("text", "markdown", "json", "html")
def leaderboard(paths: tuple[Path, ...], format_: str) -> None:
    """Rank several agents' results, or tries, on one benchmark."""
    results = {path: read_result(path) for path in paths}
    for path, result in results.items():
        refuse_partial(result, path)
    config = read_config(None)
    board = rank(_by_distinct_name(results, config.scope), config.scope, config.gate.wrong_close)
    if format_ == "json":
        say_json(board)
    else:
        from bot.render.standings.leaderboard import render_leaderboard

        say(render_leaderboard(board, format_))
