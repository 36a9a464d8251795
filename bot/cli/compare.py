"""`paretobot compare`"""

from pathlib import Path
from typing import get_args

import click

from bot.cli.shared.common import PATH, format_option, reveal_option, say, say_json, server_url_option, warn
from bot.cli.shared.outcomes import apply_gate, render_outcome
from bot.cli.shared.tries import RESULT, benchmark_option
from bot.errors import InputError
from bot.formats.comparison import FailOn
from bot.formats.options import known_leaks
from bot.render.outcome.notes import describe_partial
from bot.render.outcome.present import present
from bot.render.shared.context import RenderContext, arguments_to_explain
from bot.scoring.automation.change import Tables
from bot.scoring.compare.outcome import shares_benchmark
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import as_comparison, decide
from bot.storage.config import read_config
from bot.storage.results import read_baseline, read_result
from bot.storage.tries import automation_of_try, is_try


@click.command(short_help="Compare two results, and apply the gate.")
@click.argument("baseline", type=RESULT)
@click.argument("candidate", type=RESULT)
@benchmark_option(expose_value=True)
@format_option("text", "json", "markdown", "html")
@click.option(
    "--fail-on",
    type=click.Choice(get_args(FailOn), case_sensitive=False),
    default="confirmed",
    help="What fails the gate: a loss beyond noise, any regression, or nothing.",
)
@click.option(
    "--config",
    type=PATH,
    help="The baseline's scope, [gate] and [automate].  [default: paretobot.toml, if there is one]",
)
@click.option("--candidate-config", type=PATH, help="The candidate's [automate].  [default: that of --config]")
@click.option("--across-agents", is_flag=True, help="Allow results of two different agents.")
@click.option("--template", type=PATH, help="A Jinja template for --format markdown.")
@server_url_option
@reveal_option
def compare(
    baseline: Path,
    candidate: Path,
    benchmark: Path,
    format_: str,
    fail_on: FailOn,
    config: Path | None,
    candidate_config: Path | None,
    across_agents: bool,
    template: Path | None,
    server_url: str,
    reveal: bool,
) -> None:
    """Say whether the candidate is better than the baseline, and apply the gate."""
    if not baseline.exists() or baseline.is_dir():  # A typing mistake must not pass the gate as `no_baseline`.
        raise InputError(f"{baseline}: no such file. Make a baseline with `paretobot score --out`.")
    if template and format_ != "markdown":
        raise click.UsageError("--template needs --format markdown.")
    result = read_result(candidate)
    has_try = is_try(baseline) or is_try(candidate)  # Each try has a name of its own.
    settings = read_config(config)
    earlier = None if config else automation_of_try(baseline)
    tables = Tables(
        earlier or settings.automate, (read_config(candidate_config) if candidate_config else settings).automate
    )
    outcome = judge(
        read_baseline(baseline),
        result,
        scope=settings.scope,
        wrong_close=settings.gate.wrong_close,
        tables=tables,
        across_agents=across_agents or has_try,
    )
    decision = decide(outcome, fail_on, settings.gate)
    if format_ == "json":
        for caveat in (*describe_partial(outcome), *known_leaks(result.options)):
            warn(caveat)
        say_json(as_comparison(outcome, decision))
    else:
        command = ["paretobot", "compare", str(baseline), str(candidate)]
        if across_agents:
            command.append("--across-agents")
        for option, path in (("--config", config), ("--candidate-config", candidate_config)):
            if path:
                command += [option, str(path)]
        answers = [baseline, candidate] if shares_benchmark(outcome) else [candidate]
        context = RenderContext(
            agent=result.report.subject_id,
            server_url=server_url,
            command=command,
            is_baseline_from_file=True,
            file_names=(str(baseline), str(candidate)),
            reveal=reveal,
            explain_arguments=arguments_to_explain(benchmark, *answers),
            automation=tables.proposed,
        )
        say(render_outcome(present(outcome, decision, context), outcome, format_, context, template))
    apply_gate(decision, fail_on)
