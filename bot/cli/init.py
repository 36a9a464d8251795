"""`paretobot init`"""

import json
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, Final

import click

from bot import __version__
from bot.agents.spec import check_agent_name
from bot.cli.shared.common import say, warn
from bot.errors import InputError
from bot.formats.agent import AgentKind, parse_agent_name
from bot.git import git
from bot.render.workflows import Setup, setup_files
from bot.storage.disk import write_files
from bot.storage.tries import AgentOptions, Tries
from bot.tries.remember import recall_agent

_PLACEHOLDER: Final = f"OWNER/paretobot@v{__version__}"


def _default_branch() -> str:
    remote = git(Path(), "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    usual = git(Path(), "branch", "--format=%(refname:short)", "--list", "main", "master")
    current = git(Path(), "branch", "--show-current")
    return (remote or usual or current or "main").removeprefix("origin/").split()[0]


def _check(setup: Setup) -> None:
    """Refuse what would otherwise fail only in the workflow."""
    if not re.fullmatch(r"[\w-]+/[\w.-]+@[\w./-]+", setup.uses, re.ASCII):
        raise click.BadParameter("write OWNER/REPO@REF.", param_hint="--uses")
    if git(Path(), "rev-parse", "--show-prefix"):
        raise InputError("This is a subfolder of a repository, where GitHub finds no workflows. Run it at the root.")
    if any(Path(path).is_absolute() for path in (setup.benchmark, setup.prompt or "", *setup.agent_paths)):
        raise InputError("A workflow cannot see this machine's paths. Give them from the repository's root.")
    check_agent_name(setup.agent)


def _installed_from() -> str:
    """The GitHub repository and commit that pip installed this copy from."""
    installed = next(iter(distributions(name="paretobot")), None)  # The image holds the source, with no metadata.
    recorded = installed.read_text("direct_url.json") if installed else None
    origin = json.loads(recorded or "{}")
    repo = re.search(r"github\.com[/:]([\w-]+/[\w.-]+?)(?:\.git)?$", origin.get("url", ""))
    return f"{repo[1]}@{origin['vcs_info']['commit_id']}" if repo and "vcs_info" in origin else _PLACEHOLDER


def _next_steps(setup: Setup) -> list[str]:
    steps = []
    if setup.uses == _PLACEHOLDER:
        steps.append(f"Replace {_PLACEHOLDER} in the workflows with the repository that hosts paretobot (--uses).")
    if not Path(setup.benchmark).exists():
        steps.append("Make the benchmark: paretobot snapshot OWNER/REPO")
    if setup.agent.kind is not AgentKind.BUILTIN:
        steps.append(
            "If the agent needs a key, add the repository secret OPENAI_API_KEY, or rename it in the workflow."
        )
    if setup.agent.runs_users_code and not setup.agent_paths:
        steps.append("Any change in the repository reruns the agent. To spare the calls, name its files: --agent-path.")
    if setup.bot:
        steps.append("Install the App (docs/bot.md). If there is a paretobot-comment.yml workflow, delete it.")
        steps.append("To block merges, make `paretobot` a required check, and choose the App as its source.")
    else:
        steps.append("To block merges, make `paretobot` a required check. `/paretobot accept REASON` lets a trade in.")
    steps.append(f"Commit these files and {setup.benchmark} to {setup.branch}. That push makes the first baseline.")
    steps.append("When that run has finished, check the set-up: paretobot doctor")
    return steps


def _remembered_agent(benchmark: Path) -> AgentOptions:
    remembered = recall_agent(Tries(benchmark))
    if remembered is None:
        return AgentOptions(agent="builtin:track-record")
    warn(f"The workflows run {remembered.agent}, which `eval` ran last. Pass --agent for another.")
    if remembered != AgentOptions(agent=remembered.agent, agent_paths=remembered.agent_paths, prompt=remembered.prompt):
        warn("Its other options, such as --setting and --repeats, are not copied. Put them in paretobot.yml yourself.")
    return remembered


@click.command()
@click.option(
    "--agent", help="As for `paretobot run`.  [default: the one that `eval` remembers, else builtin:track-record]"
)
@click.option("--agent-path", "agent_paths", multiple=True, help="Only changes here make a local agent run again.")
@click.option("--benchmark", default=".paretobot", help="The folder that `snapshot` wrote.")
@click.option("--shards", type=click.IntRange(1, 256), default=1, help="Spread the agent's work over this many jobs.")
@click.option("--bot", is_flag=True, help="A read-only workflow, for use with the GitHub App.")
@click.option("--branch", help="The branch that makes baselines.  [default: the repository's default]")
@click.option("--uses", metavar="OWNER/REPO@REF", help="Where the Action is.  [default: where this copy came from]")
@click.option("--force", is_flag=True, help="Overwrite workflows that exist.")
def init(agent: str | None, branch: str | None, uses: str | None, force: bool, **options: Any) -> None:
    """Write the workflows that check every pull request."""
    if agent is None:
        remembered = _remembered_agent(Path(options["benchmark"]))
        agent = remembered.agent
        options["prompt"] = remembered.prompt
        options["agent_paths"] = options["agent_paths"] or remembered.agent_paths
    setup = Setup(
        agent=parse_agent_name(agent), uses=uses or _installed_from(), branch=branch or _default_branch(), **options
    )
    _check(setup)
    files = {path: text.encode() for path, text in setup_files(setup).items()}
    workflows = [path for path in files if path.suffix == ".yml"]
    clashes = [str(path) for path in workflows if path.is_file() and path.read_bytes() != files[path]]
    if clashes and not force:
        raise InputError(f"{', '.join(clashes)}: already there, so nothing was written. Pass --force to overwrite.")
    new = {path: [data] for path, data in files.items() if path in workflows or not path.exists()}
    write_files(new)
    for path in files:
        say(f"Wrote {path}" if path in new else f"Kept {path}")
    warn("\nNext:")
    for number, step in enumerate(_next_steps(setup), 1):
        warn(f"{number}. {step}")
