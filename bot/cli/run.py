"""`paretobot run`"""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bot.cli.shared.agent_options import AGENT_HELP, agent_options, read_agent_options, run_agent
from bot.cli.shared.common import PATH, warn
from bot.formats.proposals import Proposal
from bot.storage.benchmark import read_truth
from bot.storage.codec import decode
from bot.storage.config import read_config
from bot.storage.disk import read_bytes

if TYPE_CHECKING:
    from bot.scoring.gate.early_stop import EarlyStop


def _parse_shard(ctx: click.Context, param: click.Parameter, value: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})/(\d{1,4})", value.strip())
    if match is None or not 1 <= int(match[1]) <= int(match[2]) <= 1024:
        raise click.BadParameter("write I/N, with I from 1 to N and N at most 1024, as in 2/4.")
    return int(match[1]), int(match[2])


def _plan_early_stop(benchmark: Path, against: Path) -> "EarlyStop | None":
    from bot.scoring.gate.early_stop import plan_early_stop
    from bot.storage.results import read_result, refuse_partial

    baseline = read_result(against)
    refuse_partial(baseline, against)
    early_stop = plan_early_stop(baseline, read_truth(benchmark), read_config(None))
    if early_stop is None:
        warn(f"Every task is asked, as {against} is of another benchmark, or [gate] does not watch the score.")
    return early_stop


@click.command()
@click.argument("benchmark", type=PATH)
@click.option("--agent", required=True, help=AGENT_HELP)
@click.option("--out", required=True, type=PATH, help="The proposals file to write.")
@click.option("--shard", default="1/1", metavar="I/N", callback=_parse_shard, help="Answer one share of the tasks.")
@click.option("--reuse", type=PATH, help="Answers from `fetch`. They serve an unchanged agent.")
@click.option(
    "--artifacts",
    metavar="PREFIX",
    help="In a workflow, share answers with other runs. It is `fetch`'s output `cache`.",
)
@click.option(
    "--against", type=PATH, metavar="RESULT", help="Stop early, and exit with 1, if the score falls clearly below this."
)
@click.option(
    "--secret",
    "secrets",
    multiple=True,
    metavar="NAME",
    help="A variable that a fork's run lacks. If it is empty, it is unset, and earlier answers still hold.",
)
@click.option("--sample-seed", type=int, help="Answer only the weekly sample that this number draws.")
@agent_options
def run(
    benchmark: Path,
    out: Path,
    shard: tuple[int, int],
    reuse: Path | None,
    against: Path | None,
    secrets: tuple[str, ...],
    sample_seed: int | None,
    **values: Any,
) -> None:
    """Run an agent over a benchmark. An interrupted run resumes where it stopped."""
    for name in secrets:
        if os.environ.get(name) == "":  # This is how GitHub gives a secret that is not set, or is kept from a fork.
            del os.environ[name]
    options = read_agent_options(values)
    options.out, options.shard, options.secrets = out, shard, secrets
    options.sample_seed = sample_seed
    if prefix := values["artifacts"]:
        from bot.action.answers.artifact import AnswersArtifact
        from bot.action.run import ActionRun
        from bot.action.settings import read_settings

        settings = read_settings(os.environ)
        options.other_runs = AnswersArtifact(ActionRun(settings), prefix, fresh=options.fresh)
        options.follows_sample = settings.is_first_weekly_attempt
    if reuse:
        hint = "Write it with `paretobot fetch`."
        options.earlier_answers = decode(read_bytes(reuse), list[Proposal], reuse, hint)
    if against and shard[1] > 1:
        warn("A shard sees too few PRs to stop early, so all of its tasks are asked.")
    elif against:
        options.against, options.early_stop = against, _plan_early_stop(benchmark, against)
    if run_agent(benchmark, options, f"Wrote {out}").origin.stopped:
        warn("These proposals fail every gate. To have the rest asked, run this again without --against.")
        raise SystemExit(1)
