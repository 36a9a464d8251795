"""`paretobot readiness`"""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Final, Literal

import click

from bot.cli.shared.common import PATH, format_option, reveal_option, say, say_json, server_url_option, warn
from bot.cli.shared.tries import RESULT, benchmark_option
from bot.formats.base import ACTIONS, Action
from bot.formats.options import known_leaks
from bot.formats.proposals import parse_action, parse_share
from bot.formats.readiness import LabelReadiness, Readiness
from bot.render.readiness.automate import automate_lines
from bot.scoring.readiness.assess import assess_readiness
from bot.scoring.readiness.labels import assess_labels
from bot.scoring.readiness.proposal import propose_automation
from bot.scoring.visibility import hidden_ids
from bot.storage.config import read_config
from bot.storage.results import read_result
from bot.storage.tries import is_try

_CHOICES: Final = ", ".join([*ACTIONS, "labels"])


def _parse_action(ctx: click.Context, param: click.Parameter, value: str) -> str:
    if value.strip().lower() == "labels":
        return "labels"
    with suppress(ValueError):
        action = parse_action(value)
        if action in ACTIONS:
            return action
    raise click.BadParameter(f"{value!r} is not an action. Use one of {_CHOICES}.")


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
@click.option("--action", default="close", callback=_parse_action, help=f"One of {_CHOICES}.")
@click.option(
    "--precision",
    "goal",
    metavar="P",
    default="0.95",
    callback=_parse_precision,
    help="How often the action must be right, like 0.95 or 95%.",
)
@click.option("--config", type=PATH, help="The file that holds [automate].  [default: paretobot.toml, if there is one]")
@format_option("text", "json", "html")
@server_url_option
@reveal_option
def readiness(
    path: Path,
    action: Action | Literal["labels"],
    goal: float,
    config: Path | None,
    format_: str,
    server_url: str,
    reveal: bool,
) -> None:
    """Say whether an action is safe to automate.

    RESULT is a try, such as `last`, or a file from `paretobot score --out`. The exit code is 0 whether the answer
    is yes or no.
    """
    result = read_result(path)
    if is_try(path):  # After a run that was not stored, `last` is an earlier version of the agent.
        warn(f"These are the answers of {result.report.subject_id}.")
    automation = read_config(config).automate
    found: Readiness | LabelReadiness
    if action == "labels":
        found = assess_labels(result, goal, automation)
    else:
        hidden = hidden_ids(result.every_pr(), reveal=reveal)
        found = assess_readiness(result, action, goal, hidden=hidden, automation=automation)
    if proposed := propose_automation(found, automation, datetime.now(UTC).date()):
        found.automate = automate_lines(proposed)
    leaks = known_leaks(result.options)
    if format_ == "json":
        for leak in leaks:
            warn(f"warning: {leak}")
        say_json(found)
        return

    from bot.render.readiness.action import present_readiness
    from bot.render.readiness.labels import present_labels
    from bot.render.readiness.view import render_readiness_page, render_readiness_text

    view = present_readiness(found, leaks, server_url) if isinstance(found, Readiness) else present_labels(found, leaks)
    say(render_readiness_page(view) if format_ == "html" else render_readiness_text(view))
