"""`paretobot triage`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import click
from msgspec.structs import asdict

from bot.cli.shared.agent_options import agent_options, choose_agent, read_agent_options
from bot.cli.shared.common import PATH, default_cache_dir, say, warn
from bot.errors import ForbiddenError
from bot.formats.base import DEFAULT_AGENT_ID
from bot.formats.references import parse_reference
from bot.formats.result import Result
from bot.formats.run import slug
from bot.masking import mask
from bot.render.shared.text import printable
from bot.storage.config import read_config
from bot.storage.tries import Tries

if TYPE_CHECKING:
    from bot.github.repository import Repository
    from bot.triage.proof import Stored

_MAX_CLOSES: Final = 10


def _stored_baseline(repo: "Repository", agent_id: str) -> "Stored":
    from bot.checks.baseline import find_current_baseline
    from bot.triage.proof import PROVE_BY_A_BASELINE, Stored

    try:
        baseline, is_under_way = find_current_baseline(repo, slug(agent_id))
    except ForbiddenError as error:
        raise ForbiddenError(f"The baseline cannot be read. Give this job `actions: read`. {error}") from None
    if isinstance(baseline.found, Result):
        return Stored([("the default branch's baseline", baseline.found)], "", PROVE_BY_A_BASELINE, is_under_way)
    return Stored([], baseline.found.cause, PROVE_BY_A_BASELINE, is_under_way)


@click.command(short_help="Ask the agent about an open PR, and do what [automate] allows.")
@click.argument("pr")
@click.option("--apply", "applies", is_flag=True, help="Label and close. Without it, only say what would be done.")
@click.option("--max-closes", type=click.IntRange(0), default=_MAX_CLOSES, help="The most closes in any 24 hours.")
@click.option("--benchmark", type=PATH, default=".paretobot", help="The folder that `snapshot` wrote.")
@click.option("--agent", help="As for `paretobot run`.  [default: the one that a full try has proven]")
@click.option("--agent-id", default=DEFAULT_AGENT_ID, help="In a workflow, the `agent-id` of the agent's baseline.")
@agent_options
def triage(pr: str, applies: bool, max_closes: int, benchmark: Path, agent_id: str, **values: Any) -> None:
    """Ask the agent about an open PR, and say what [automate] in paretobot.toml allows.

    It acts only if a full result proves this very agent: a try or, in a workflow, the default branch's baseline.
    PR is 123, '#123', OWNER/REPO#123 or the PR's address.
    """
    from bot.agents.spec import check_deployable
    from bot.clones.locate import Remote
    from bot.github.client import Client
    from bot.github.login import find_api_url, find_token, server_url
    from bot.github.parallel import open_parallel
    from bot.github.repository import Repository
    from bot.triage.act import Orders, Triage
    from bot.triage.case import read_committed
    from bot.triage.proof import stored_tries
    from bot.tries.proven import recall_proven_agent

    reference = parse_reference(pr)
    if reference is None:
        raise click.BadParameter("write 123, OWNER/REPO#123 or the PR's address.", param_hint="PR")
    tries, automation = Tries(benchmark), read_config(None).automate
    chosen = choose_agent(values, lambda: recall_proven_agent(tries, automation))
    agent = read_agent_options(values | {name: value for name, value in asdict(chosen).items() if value is not None})
    check_deployable(agent.agent.name)
    committed = read_committed(benchmark, reference)
    api_url = find_api_url(os.environ)
    token = find_token(os.environ, api_url)
    client = Client(token, api_url, on_wait=warn)

    def find_results() -> "Stored":
        if os.environ.get("GITHUB_ACTIONS") == "true":
            return _stored_baseline(Repository(client, committed.repo, server_url(api_url)), agent_id)
        return stored_tries(tries)

    orders = Orders(
        automation=automation,
        find_results=find_results,
        agent=agent,
        remote=Remote(server_url(api_url), token, agent.cache_dir or default_cache_dir()),
        applies=applies,
        max_closes=max_closes,
    )
    with open_parallel(client) as github:
        for line in Triage(github, committed, orders, warn).run(reference.number):
            say(printable(mask(line)))
