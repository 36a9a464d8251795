"""`paretobot init`"""

import json
import os
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, Final
from urllib.parse import urlsplit
from urllib.request import url2pathname

import click
from msgspec.structs import replace

from bot import __version__
from bot.agents.spec import check_agent_name, check_deployable
from bot.cli.shared.common import default_cache_dir, max_cost_option, say, warn
from bot.errors import InputError
from bot.formats.agent import AgentKind, parse_agent_name
from bot.formats.price import Rate
from bot.git import git
from bot.render.shared.traces import describe_own_files
from bot.render.workflows import Setup, setup_files
from bot.runs.forecast import Forecast
from bot.runs.needs import find_needs
from bot.runs.plan import find_price
from bot.scoring.rubric import default_scope
from bot.storage.benchmark import SNAPSHOT_FILE, read_snapshot
from bot.storage.config import read_config
from bot.storage.disk import write_files
from bot.storage.tries import LAST, AgentOptions, Tries
from bot.tries.remember import describe_agent, may_hold_secret, recall_agent

_BASE_URL: Final = "OPENAI_BASE_URL"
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
    if not all(re.fullmatch(r"(?!GITHUB_)[A-Z_]\w*", name, re.ASCII | re.IGNORECASE) for name in setup.secrets):
        raise click.BadParameter("give the name of a repository secret, such as MODEL_KEY.", param_hint="--secret")
    workflow = setup.agent.target if setup.agent.kind is AgentKind.WORKFLOW else ""
    if any(Path(path).is_absolute() for path in (setup.benchmark, setup.prompt or "", workflow, *setup.agent_paths)):
        raise InputError("A workflow cannot see this machine's paths. Give them from the repository's root.")
    check_agent_name(setup.agent)
    if setup.triage:
        check_deployable(setup.agent)
        if setup.bot or setup.shards > 1 or setup.max_cost:
            raise click.UsageError("--bot, --shards and --max-cost are for the check. Leave them out with --triage.")


def _installed_from() -> str:
    """The GitHub repository and commit that pip installed this copy from."""
    installed = next(iter(distributions(name="paretobot")), None)  # The image holds the source, with no metadata.
    recorded = installed.read_text("direct_url.json") if installed else None
    origin = json.loads(recorded or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if origin.get("dir_info", {}).get("editable"):  # A clone's commit will do once it has been pushed.
        clone = Path(url2pathname(urlsplit(url).path))
        is_pushed = (clone / ".git").exists() and git(clone, "branch", "-r", "--contains", "HEAD", "--list", "origin/*")
        url = git(clone, "remote", "get-url", "origin") or ""
        commit = git(clone, "rev-parse", "HEAD") if is_pushed else None
    repo = re.search(r"github\.com[/:]([\w-]+/[\w.-]+?)(?:\.git)?$", url)
    return f"{repo[1]}@{commit}" if repo and commit else _PLACEHOLDER


def _next_steps(setup: Setup) -> list[str]:
    steps = []
    if setup.uses == _PLACEHOLDER:
        steps.append(f"Replace {_PLACEHOLDER} in the workflows with the repository that hosts paretobot (--uses).")
    elif not setup.is_pinned:
        steps.append("A tag or a branch can be moved. To pin paretobot, give --uses a full commit hash.")
    if not Path(setup.benchmark).exists():
        steps.append("Make the benchmark: paretobot snapshot OWNER/REPO")
    if setup.agent_paths:
        steps.append(f"Check that these are all of the agent's files (--agent-path): {', '.join(setup.agent_paths)}")
    if setup.own_files:
        steps.append(describe_own_files([Path(name) for name in setup.own_files]))
    if setup.secrets:
        steps.append(f"The agent gets these repository secrets and no others (--secret): {', '.join(setup.secrets)}")
    elif setup.agent.runs_users_code:
        steps.append("The agent gets no secret. If it needs one, name it with --secret.")
    if setup.base_url:
        steps.append(f"The workflows set {_BASE_URL} as it is here. Check that GitHub's runners can reach that server.")
    return steps + (_steps_for_triage(setup) if setup.triage else _steps_for_the_check(setup))


def _steps_for_triage(setup: Setup) -> list[str]:
    return [
        "Put the [automate] lines from `paretobot readiness` in paretobot.toml. Without them, nothing is done.",
        "Add \"github-actions[bot]\" to `agents` there, so that `snapshot` tells the agent's acts from people's.",
        "In a public repository, GitHub blocks this workflow until an admin allows `pull_request_target` for it, under "
        "Settings, Actions, Policies. `paretobot doctor` checks that.",
        "See what would be done to an open PR: paretobot triage NUMBER",
        f"Commit these files to {setup.branch}. The agent must be the one that was proven, with the same options.",
    ]


def _steps_for_the_check(setup: Setup) -> list[str]:
    steps = []
    if setup.variables:
        steps.append(
            "A fork's run may get empty variables, and then runs the agent again. To avoid that, write the values of "
            f"these in paretobot.yml: {', '.join(setup.variables)}"
        )
    if setup.agent.kind is not AgentKind.BUILTIN:
        steps.append(
            "paretobot-weekly.yml asks the agent about 100 PRs each Monday, and about the rest if those have moved. "
            "You pay for those calls. For fewer, edit its `cron`, but run it before the baseline expires, by default "
            "after 90 days."
        )
    if setup.bot:
        steps.append("Install the App (docs/bot.md). If there is a paretobot-comment.yml workflow, delete it.")
        steps.append("To block merges, make `paretobot` a required check, and choose the App as its source.")
    else:
        steps.append("To block merges, make `paretobot` a required check. `/paretobot accept REASON` lets a trade in.")
    steps.append(f"Commit these files and {setup.benchmark} to {setup.branch}. That push makes the first baseline.")
    steps.append("When that run has finished, check the set-up: paretobot doctor")
    return steps


def _forecast_month(setup: Setup) -> str:
    """Go by what `eval` last measured, as `init` makes no call."""
    benchmark = Path(setup.benchmark)
    if not (benchmark / SNAPSHOT_FILE).exists():
        return "A month's cost depends on the benchmark. Once it is made, run this again to see it."
    try:
        rate = Tries(benchmark).read_rate(describe_agent(setup.agent.text)) or Rate()
        tasks = len(read_snapshot(benchmark).tasks)
    except InputError as error:  # The workflows are written by now, and do not depend on these files.
        return f"A month's cost cannot be given. {error}"
    if rate.cost is None:
        rate.cost = find_price(setup.agent.text).call
    forecast = Forecast(rate=rate, kind=setup.agent.kind, tasks=tasks, repeats=setup.repeats, shards=setup.shards)
    lines = [forecast.describe_month()]
    if cost := forecast.check_cost:
        cap = f"the cap is {setup.max_cost:g} USD" if setup.max_cost else "--max-cost caps it"
        lines.append(f"One check costs about {cost:,.2f} USD, and {cap}.")
    return "\n".join(lines)


def _choose_agent(agent: str | None, benchmark: Path, max_cost: float | None, *, for_triage: bool) -> AgentOptions:
    from bot.tries.proven import recall_proven_agent  # It needs numpy, which is slow to load.

    if agent:
        return AgentOptions(agent=agent)
    tries = Tries(benchmark)
    remembered = recall_proven_agent(tries, read_config(None).automate) if for_triage else recall_agent(tries)
    if remembered is None:
        return AgentOptions(agent="builtin:track-record")
    origin = "from a full try" if for_triage else "which `eval` ran last"
    warn(f"The workflows run {remembered.agent}, {origin}. Pass --agent for another.")
    not_copied = {
        "--jobs": remembered.jobs,
        "--max-wait": remembered.max_wait,
        "--max-cost": None if max_cost else remembered.max_cost,
        "--timeout": remembered.timeout,
        "--pass-env": remembered.pass_env,
        "--cache-key": remembered.cache_key,
        "--action": remembered.actions,
    }
    if names := [name for name, value in not_copied.items() if value]:
        warn(f"These of its options are not copied: {', '.join(names)}. Add them to the workflow if it needs them.")
    return remembered


def _scope_of_last_try(setup: Setup) -> tuple[str, ...]:
    """Return the jobs that a replayed agent did in the last try. Written down, they cannot change with the agent."""
    tries = Tries(Path(setup.benchmark))
    try:
        last = tries.find(LAST) if setup.agent.is_replayed else None
        if last is None or last.agent != describe_agent(setup.agent.text):
            return ()
        return tuple(default_scope([tries.read_result(last)]) or ())
    except InputError as error:  # The default scope applies without the line.
        warn(f"No `scope` is written. {error}")
        return ()


def _base_url(secrets: tuple[str, ...]) -> str:
    """Without the address that is set here, a workflow would send another provider's key to OpenAI."""
    address = os.environ.get(_BASE_URL, "").strip()
    if "OPENAI_API_KEY" not in secrets or _BASE_URL in secrets:
        return ""
    if may_hold_secret(address):
        raise InputError(
            f"{_BASE_URL} seems to hold a secret, so it cannot be written into a workflow. "
            f"Store it as a repository secret, and pass --secret {_BASE_URL}."
        )
    return address


def _with_needs(setup: Setup, cache_dir: Path) -> Setup:
    needs = find_needs(setup.agent, setup.agent_paths, cache_dir)
    secrets = tuple(sorted({*needs.secrets, *setup.secrets}))
    setup = replace(setup, agent_paths=tuple(needs.agent_paths), secrets=secrets, variables=tuple(needs.variables))
    setup = replace(setup, own_files=tuple(needs.own_files))
    return setup if setup.agent.kind is AgentKind.WORKFLOW else replace(setup, base_url=_base_url(secrets))


@click.command()
@click.option(
    "--agent",
    help="As for `paretobot run`.  [default: the one that `eval` remembers, else builtin:track-record; "
    "with --triage, the one that a full try has proven]",
)
@click.option(
    "--agent-path",
    "agent_paths",
    multiple=True,
    help="Only changes here make a local agent run again.  [default: the files that it read in `eval`]",
)
@click.option("--secret", "secrets", multiple=True, metavar="NAME", help="Also give the agent this repository secret.")
@click.option("--benchmark", default=".paretobot", help="The folder that `snapshot` wrote.")
@click.option("--shards", type=click.IntRange(1, 256), default=1, help="Spread the agent's work over this many jobs.")
@max_cost_option("The most that one run of the workflow may spend. Shards get equal parts.")
@click.option("--bot", is_flag=True, help="A read-only workflow, for use with the GitHub App.")
@click.option("--triage", is_flag=True, help="Write only the workflow that labels and closes new PRs.")
@click.option("--branch", help="The branch that makes baselines.  [default: the repository's default]")
@click.option("--uses", metavar="OWNER/REPO@REF", help="Where the Action is.  [default: where this copy came from]")
@click.option("--force", is_flag=True, help="Overwrite workflows that exist.")
def init(agent: str | None, branch: str | None, uses: str | None, force: bool, **options: Any) -> None:
    """Write the workflows that check every pull request."""
    chosen = _choose_agent(agent, Path(options["benchmark"]), options["max_cost"], for_triage=options["triage"])
    options["agent_paths"] = options["agent_paths"] or chosen.agent_paths
    setup = Setup(
        agent=parse_agent_name(chosen.agent),
        prompt=chosen.prompt,
        settings=chosen.settings,
        repeats=chosen.repeats or 1,
        allowed_hosts=chosen.allowed_hosts,
        uses=uses or _installed_from(),
        branch=branch or _default_branch(),
        **options,
    )
    _check(setup)
    setup = _with_needs(setup, Path(chosen.cache_dir or default_cache_dir()))
    setup = replace(setup, scope=_scope_of_last_try(setup))
    files = {path: text.encode() for path, text in setup_files(setup).items()}
    workflows = [path for path in files if path.suffix == ".yml"]
    clashes = [str(path) for path in workflows if path.is_file() and path.read_bytes() != files[path]]
    if clashes and not force:
        raise InputError(f"{', '.join(clashes)}: already there, so nothing was written. Pass --force to overwrite.")
    new = {path: [data] for path, data in files.items() if path in workflows or not path.exists()}
    write_files(new)
    for path in files:
        say(f"Wrote {path}" if path in new else f"Kept {path}")
    if not setup.triage and setup.agent.kind is not AgentKind.BUILTIN:
        warn(f"\n{_forecast_month(setup)}")
    warn("\nNext:")
    for number, step in enumerate(_next_steps(setup), 1):
        warn(f"{number}. {step}")
