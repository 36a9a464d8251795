"""`paretobot readiness`"""

from contextlib import suppress
from pathlib import Path

import click

from bot.cli.shared.common import format_option, reveal_option, say, say_json, server_url_option, warn
from bot.cli.shared.tries import RESULT, benchmark_option
from bot.formats.base import ACTIONS, Action
from bot.formats.options import known_leaks
from bot.formats.proposals import parse_action, parse_share
from bot.scoring.readiness.assess import assess_readiness
from bot.scoring.visibility import hidden_ids
from bot.storage.results import read_result


def _parse_action(ctx: click.Context, param: click.Parameter, value: str) -> str:
    with suppress(ValueError):
        action = parse_action(value)
        if action in ACTIONS:
            return action
    raise click.BadParameter(f"{value!r} is not an action. Use one of {', '.join(ACTIONS)}.")


def _parse_precision(ctx: click.Context, param: click.Parameter, value: str) -> float:
    with suppress(ValueError):
        goal = parse_share(value)
        if 0 < goal < 1:
            return goal
    raise click.BadParameter(
        f"{value!r} is not a precision that PRs can prove. Give one above 0 and below 1, written like 0.95 or 95%."
    )


@click.command()
@click.argument("path", metavar="RESULT", type=RESULT)
@benchmark_option()
@click.option("--action", default="close", callback=_parse_action, help=f"One of {', '.join(ACTIONS)}.")
@click.option(
    "--precision",
    "goal",
    metavar="P",
    default="0.95",
    callback=_parse_precision,
    help="How often the action must be right, like 0.95 or 95%.",
)
@format_option("text", "json", "html")
@server_url_option
@reveal_option
def readiness(path: Path, action: Action, goal: float, format_: str, server_url: str, reveal: bool) -> None:
    """Say whether an action is safe to automate.

    RESULT is a try, such as `last`, or a file from `paretobot score --out`. Its benchmark must have been made with
    --keep-unresolved. The exit code is 0 whether the answer is yes or no.
    """
    result = read_result(path)
    found = assess_readiness(result, action, goal, hidden=hidden_ids(result.every_pr(), reveal=reveal))
    leaks = known_leaks(result.options)
    if format_ == "json":
        for leak in leaks:
            warn(f"warning: {leak}")
        say_json(found)
        return

    from bot.render.readiness import present_readiness, render_readiness_page, render_readiness_text

    view = present_readiness(found, leaks, server_url)
    say(render_readiness_page(view) if format_ == "html" else render_readiness_text(view))
