"""`paretobot validate`"""

from pathlib import Path

import click

from bot.cli.shared.common import PATH, say
from bot.errors import InputError
from bot.render.shared.text import counted
from bot.storage.proposals.files import ProposalReader


@click.command()
@click.argument("proposals", nargs=-1, required=True, type=PATH)
def validate(proposals: tuple[Path, ...]) -> None:
    """Check proposals files, each on its own, without a benchmark."""
    total = 0
    problems = []
    for path in proposals:
        try:
            count = sum(1 for _ in ProposalReader([path]))
            if count == 0:
                raise InputError(f"{path}: holds no proposals. Check that the agent ran.")
            total += count
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    say(f"{counted(total, 'proposal')}, all valid.")
