"""The options that say how an agent is called, and the call itself, which `run`, `eval` and `triage` share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Final

import click
from click.core import ParameterSource
from msgspec.structs import replace

from bot.agents.spec import TIMEOUT_SECONDS, AgentSpec
from bot.cli.shared.common import F, default_cache_dir, max_cost_option, warn
from bot.errors import InputError
from bot.formats.agent import parse_agent_name
from bot.render.shared.progress import progress_bar
from bot.render.shared.text import counted
from bot.render.shared.traces import notices_on_replay, warn_of_lacked
from bot.runs.evaluate import notices_on_confidences
from bot.runs.plan import MAX_WAIT_SECONDS, REPEATS, RunOptions
from bot.runs.propose import AgentRun, propose
from bot.scoring.replayed import check_started, count_lacked
from bot.storage.tries import AgentOptions

AGENT_HELP: Final = (
    "builtin:NAME, python:module:function, openai:MODEL, github:COMMAND, workflow:FILE, a URL or a command line."
)
_RESUME_HINT: Final = "Interrupted. The same command, without --fresh, resumes from any answers that were kept."

_OPTIONS: Final = (
    click.option("--prompt", type=click.Path(), help="For openai: agents, a Jinja template over the task."),
    click.option(
        "--setting", "settings", multiple=True, metavar="NAME=VALUE", help="For openai: agents, a request field."
    ),
    click.option(
        "--jobs",
        type=click.IntRange(1, 512),
        help="Calls at once.  [default: what the agent and the machine bear; 4 for a URL]",
    ),
    click.option(
        "--max-wait", type=click.IntRange(0), default=MAX_WAIT_SECONDS, help="Seconds to wait for a rate limit."
    ),
    click.option(
        "--repeats", type=click.IntRange(1, 99), default=REPEATS, help="Calls for each task; the majority is scored."
    ),
    click.option(
        "--timeout", type=click.FloatRange(0.001, 86400), default=TIMEOUT_SECONDS, help="Seconds for one call."
    ),
    max_cost_option("Stop, unfinished, at this cost. Only the requests under way can pass it."),
    click.option("--pass-env", multiple=True, metavar="NAME", help="Give the agent a variable that is withheld."),
    click.option("--cache-dir", type=click.Path(), help="Where answers are kept.  [default: the user's cache folder]"),
    click.option("--cache-key", help="The version of a remote agent, or of whatever a local one calls."),
    click.option(
        "--agent-path",
        "agent_paths",
        multiple=True,
        type=click.Path(exists=True),
        help="A file or folder of the agent. Without it, a function or a command counts its whole repository.",
    ),
    click.option(
        "--allow-host", "allowed_hosts", multiple=True, metavar="HOST", help="Let a replayed agent reach this host."
    ),
    click.option("--no-sandbox", is_flag=True, help="Run a replayed agent where no sandbox can be made."),
    click.option(
        "--action",
        "actions",
        multiple=True,
        metavar="OWNER/REPO[@REF]=DIR",
        help="For workflow: agents, take an action from a folder.",
    ),
    click.option("--fresh", is_flag=True, help="Ask again, whatever earlier runs answered."),
)


def agent_options(command: F) -> F:
    """Add every option but `--agent` itself, which only `run` requires."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def choose_agent(values: Mapping[str, Any], recall: Callable[[], AgentOptions]) -> AgentOptions:
    """Lay the options that were given over the remembered ones. With --agent, nothing is recalled."""
    source_of = click.get_current_context().get_parameter_source
    given = {
        name: values[name] for name in AgentOptions.__struct_fields__ if source_of(name) != ParameterSource.DEFAULT
    }
    if "agent" in given:
        return AgentOptions(**given)
    chosen = replace(recall(), **given)
    for path in chosen.agent_paths:
        if not Path(path).exists():
            raise InputError(f"The remembered --agent-path {path} does not exist. Pass --agent-path or --agent again.")
    return chosen


def read_agent_options(values: Mapping[str, Any]) -> RunOptions:
    """`values` holds `agent` and the options above."""
    spec = AgentSpec(
        name=parse_agent_name(values["agent"]),
        prompt=Path(values["prompt"]) if values["prompt"] is not None else None,
        settings=values["settings"],
        pass_env=values["pass_env"],
        timeout=values["timeout"],
        agent_paths=tuple(Path(path) for path in values["agent_paths"]),
        cache_key=values["cache_key"],
        allowed_hosts=values["allowed_hosts"],
        is_sandboxed=not values["no_sandbox"],
        actions=values["actions"],
    )
    return RunOptions(
        agent=spec,
        cache_dir=Path(values["cache_dir"] or default_cache_dir()),
        jobs=values["jobs"],
        max_wait=values["max_wait"],
        repeats=values["repeats"],
        fresh=values["fresh"],
        max_cost=values["max_cost"],
    )


def run_agent(benchmark: Path, options: RunOptions, heading: str) -> AgentRun:
    """Run the agent with a progress bar, and then say under this heading what that took."""
    try:
        with progress_bar() as on_progress:
            finished = propose(benchmark, options, warn, on_progress)
    except KeyboardInterrupt:
        warn(_RESUME_HINT)
        raise SystemExit(130) from None
    if options.only is None and options.sample_seed is None and options.shard[1] == 1 and not finished.origin.stopped:
        check_started(finished.proposals, str(benchmark))
    for warning in warn_of_lacked(count_lacked(finished.proposals)):
        warn(warning)
    tasks = len(finished.proposals)
    probes = f" It also made {counted(finished.probes, 'probe')}, to find the agent's files." if finished.probes else ""
    warn(
        f"{heading}: {counted(tasks, 'task')}, {counted(finished.calls, 'call')}, "
        f"{finished.cached:,} from the cache, {len(finished.failures):,} failed.{probes}"
    )
    for notice in (
        *notices_on_confidences(finished.proposals),
        *notices_on_replay(finished.proposals),
        *finished.notices,
    ):
        warn(notice)
    return finished
