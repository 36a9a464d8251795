"""`paretobot triage`"""

import os
from pathlib import Path
from typing import Any, Final

import click
from msgspec.structs import asdict

from bot.cli.shared.agent_options import agent_options, choose_agent, read_agent_options
from bot.cli.shared.common import PATH, default_cache_dir, say, warn
from bot.formats.references import parse_reference
from bot.masking import mask
from bot.render.shared.text import printable
from bot.storage.config import read_config
from bot.storage.tries import Tries

_MAX_CLOSES: Final = 10


@click.command(short_help="Ask the agent about an open PR, and do what [automate] allows.")
@click.argument("pr")
@click.option("--apply", "applies", is_flag=True, help="Label and close. Without it, only say what would be done.")
@click.option("--max-closes", type=click.IntRange(0), default=_MAX_CLOSES, help="The most closes in any 24 hours.")
@click.option("--benchmark", type=PATH, default=".paretobot", help="The folder that `snapshot` wrote.")
@click.option("--agent", help="As for `paretobot run`.  [default: the one that `eval` remembers]")
@agent_options
def triage(pr: str, applies: bool, max_closes: int, benchmark: Path, **values: Any) -> None:
    """Ask the agent about an open PR, and say what [automate] in paretobot.toml allows.

    PR is 123, '#123', OWNER/REPO#123 or the PR's address.
    """
    from bot.agents.spec import check_deployable
    from bot.clones.locate import Remote
    from bot.github.client import Client
    from bot.github.login import find_api_url, find_token, server_url
    from bot.github.parallel import open_parallel
    from bot.triage.act import Orders, Triage
    from bot.triage.case import read_committed

    reference = parse_reference(pr)
    if reference is None:
        raise click.BadParameter("write 123, OWNER/REPO#123 or the PR's address.", param_hint="PR")
    chosen = choose_agent(Tries(benchmark), values, lambda: "Name one with --agent.")
    agent = read_agent_options(values | {name: value for name, value in asdict(chosen).items() if value is not None})
    check_deployable(agent.agent.name)
    committed = read_committed(benchmark, reference)
    api_url = find_api_url(os.environ)
    token = find_token(os.environ, api_url)
    orders = Orders(
        automation=read_config(None).automate,
        agent=agent,
        remote=Remote(server_url(api_url), token, agent.cache_dir or default_cache_dir()),
        applies=applies,
        max_closes=max_closes,
    )
    with open_parallel(Client(token, api_url, on_wait=warn)) as github:
        for line in Triage(github, committed, orders, warn).run(reference.number):
            say(printable(mask(line)))
