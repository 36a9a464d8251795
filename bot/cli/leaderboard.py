"""`paretobot leaderboard`"""

from collections import Counter
from pathlib import Path

import click

from bot.cli.common import formats, say, say_json
from bot.cli.tries import RESULT, benchmark_option
from bot.scoring.ranking import FLOOR, rank
from bot.storage.results import read_result, refuse_partial


@click.command()
@click.argument("paths", metavar="RESULT...", nargs=-1, required=True, type=RESULT)
@benchmark_option()
@formats("text", "markdown", "json", "html")
def leaderboard(paths: tuple[Path, ...], format_: str) -> None:
    """Rank several agents' results, or tries, on one benchmark."""
    results = {path: read_result(path) for path in paths}
    for path, result in results.items():
        refuse_partial(result, path)
    uses = Counter([FLOOR, *(result.report.subject_id for result in results.values())])
    names = {path: result.report.subject_id for path, result in results.items()}
    board = rank({name if uses[name] == 1 else f"{name} ({path})": results[path] for path, name in names.items()})
    if format_ == "json":
        say_json(board)
    else:
        from bot.render.leaderboard import render_leaderboard

        say(render_leaderboard(board, format_))
