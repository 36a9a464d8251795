"""`paretobot run`"""

import re
from pathlib import Path
from typing import Any

import click

from bot.cli.shared.agent_options import AGENT_HELP, agent_options, read_agent_options, run_agent
from bot.cli.shared.common import PATH


def _parse_shard(ctx: click.Context, param: click.Parameter, value: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})/(\d{1,4})", value.strip())
    if match is None or not 1 <= int(match[1]) <= int(match[2]) <= 1024:
        raise click.BadParameter("write I/N, with I from 1 to N and N at most 1024, as in 2/4.")
    return int(match[1]), int(match[2])


@click.command()
@click.argument("benchmark", type=PATH)
@click.option("--agent", required=True, help=AGENT_HELP)
@click.option("--out", required=True, type=PATH, help="The proposals file to write.")
@click.option("--shard", default="1/1", metavar="I/N", callback=_parse_shard, help="Answer one share of the tasks.")
@agent_options
def run(benchmark: Path, out: Path, shard: tuple[int, int], **values: Any) -> None:
    """Run an agent over a benchmark. An interrupted run resumes where it stopped."""
    options = read_agent_options(values)
    options.out, options.shard = out, shard
    run_agent(benchmark, options, f"Wrote {out}")
