"""`paretobot action`"""

import os

import click

from bot.errors import ParetobotError


@click.command(short_help="Run as a GitHub Action.")
def action() -> None:
    """Run as a GitHub Action, from INPUT_* and the runner's variables."""
    from bot.action.main import run_action
    from bot.action.runner import annotate
    from bot.action.settings import read_settings

    try:
        code = run_action(read_settings(os.environ))
    except ParetobotError as error:
        annotate("error", str(error))
        raise
    raise SystemExit(code)
