"""`paretobot run`"""

import re
from pathlib import Path
from typing import Any

import click

from bot.agents.pacing import MAX_WAIT_SECONDS
from bot.agents.spec import AgentSpec
from bot.benchmarking.propose import RunOptions, propose_to_file
from bot.cli.common import PATH, default_cache_dir, warn
from bot.formats.agent import parse_agent_name
from bot.render.progress import progress_bar
from bot.render.text import counted


def _parse_shard(ctx: click.Context, param: click.Parameter, value: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})/(\d{1,4})", value.strip())
    if match is None or not 1 <= int(match[1]) <= int(match[2]) <= 1024:
        raise click.BadParameter("write I/N, with I from 1 to N and N at most 1024, as in 2/4.")
    return int(match[1]), int(match[2])


@click.command()
@click.argument("benchmark", type=PATH)
@click.option(
    "--agent", required=True, help="builtin:NAME, python:module:function, openai:MODEL, a URL or a command line."
)
@click.option("--out", required=True, type=PATH, help="The proposals file to write.")
@click.option("--prompt", type=PATH, help="For openai: agents, a Jinja template over the task.")
@click.option("--setting", "settings", multiple=True, metavar="NAME=VALUE", help="For openai: agents, a request field.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 512),
    help="Calls at once.  [default: what a model's endpoint bears; 4 for other agents]",
)
@click.option("--max-wait", type=click.IntRange(0), default=MAX_WAIT_SECONDS, help="Seconds to wait for a rate limit.")
@click.option("--repeats", type=click.IntRange(1, 99), default=1, help="Calls for each task; the majority is scored.")
@click.option("--shard", default="1/1", metavar="I/N", callback=_parse_shard, help="Answer one share of the tasks.")
@click.option("--timeout", type=click.FloatRange(0.001, 86400), default=300, help="Seconds for one call.")
@click.option("--pass-env", multiple=True, metavar="NAME", help="Give the agent a variable that is withheld.")
@click.option("--cache-dir", type=PATH, help="Where answers are kept.  [default: the user's cache folder]")
@click.option("--cache-key", help="The version of a remote agent, or of whatever a local one calls.")
@click.option(
    "--agent-path",
    "agent_paths",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Only changes here make a local agent run again.  [default: its whole repository]",
)
@click.option("--fresh", is_flag=True, help="Ask again, whatever earlier runs answered.")
def run(
    benchmark: Path,
    agent: str,
    out: Path,
    jobs: int | None,
    max_wait: int,
    repeats: int,
    shard: tuple[int, int],
    cache_dir: Path | None,
    fresh: bool,
    **agent_options: Any,
) -> None:
    """Run an agent over a benchmark. An interrupted run resumes where it stopped."""
    spec = AgentSpec(name=parse_agent_name(agent), **agent_options)
    options = RunOptions(
        cache_dir=cache_dir or default_cache_dir(),
        jobs=jobs,
        max_wait=max_wait,
        repeats=repeats,
        shard=shard,
        fresh=fresh,
    )
    try:
        with progress_bar() as on_progress:
            finished = propose_to_file(out, benchmark, spec, options, warn, on_progress)
    except KeyboardInterrupt:
        warn("Interrupted. The same command, without --fresh, resumes from any answers that were kept.")
        raise SystemExit(130) from None
    tasks = len(finished.proposals)
    cached = tasks * repeats - finished.calls
    warn(
        f"Wrote {out}: {counted(tasks, 'task')}, {counted(finished.calls, 'call')}, "
        f"{cached:,} from the cache, {len(finished.failures):,} failed."
    )
