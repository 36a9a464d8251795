"""`paretobot fetch`"""

import os
from pathlib import Path

import click

from bot.cli.shared.common import PATH


@click.command(short_help="In a workflow, fetch the baseline's answers.")
@click.argument("out", type=PATH)
def fetch(out: Path) -> None:
    """In a workflow, write the baseline's answers to OUT, for `run --reuse`. It takes the Action's variables."""
    from bot.action.answers.earlier import fetch_answers
    from bot.action.settings import read_settings

    fetch_answers(read_settings(os.environ), out)
