"""`paretobot compare`"""

from pathlib import Path
from typing import get_args

import click

from bot.cli.common import PATH, formats, reveal_option, say, say_json, warn
from bot.errors import InputError
from bot.formats.comparison import FailOn
from bot.formats.options import known_leaks
from bot.render.context import RenderContext
from bot.render.notes import describe_partial
from bot.render.present import present
from bot.render.text import listed
from bot.render.view import View
from bot.scoring.gate import as_comparison, decide
from bot.scoring.outcome import Outcome
from bot.scoring.verdict import judge
from bot.storage.config import read_config
from bot.storage.disk import read_text
from bot.storage.results import read_baseline, read_result


def _render(view: View, outcome: Outcome, format_: str, template: Path | None, context: RenderContext) -> str:
    """Each format imports only its own library."""
    if format_ == "markdown":
        from bot.render.markdown import UserTemplate, render_comment

        return render_comment(view, UserTemplate(str(template), read_text(template)) if template else None)
    if format_ == "html":
        from bot.render.report import render_report

        return render_report(view, outcome, context.server_url, reveal=context.reveal)
    from bot.render.terminal import render_terminal

    return render_terminal(view)


@click.command()
@click.argument("baseline", type=PATH)
@click.argument("candidate", type=PATH)
@formats("text", "json", "markdown", "html")
@click.option("--fail-on", type=click.Choice(get_args(FailOn), case_sensitive=False), default="confirmed")
@click.option("--config", type=PATH, help="The file that holds [gate].  [default: paretobot.toml, if there is one]")
@click.option("--across-agents", is_flag=True, help="Allow results of two different agents.")
@click.option("--template", type=PATH, help="A Jinja template for --format markdown.")
@click.option("--server-url", envvar="GITHUB_SERVER_URL", default="https://github.com", help="For links to PRs.")
@reveal_option
def compare(
    baseline: Path,
    candidate: Path,
    format_: str,
    fail_on: FailOn,
    config: Path | None,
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
    outcome = judge(read_baseline(baseline), result, across_agents=across_agents)
    decision = decide(outcome, fail_on, read_config(config).gate)
    if format_ == "json":
        for caveat in (*describe_partial(outcome), *known_leaks(result.options)):
            warn(caveat)
        say_json(as_comparison(outcome, decision))
    else:
        command = ["paretobot", "compare", str(baseline), str(candidate)]
        if across_agents:
            command.append("--across-agents")
        context = RenderContext(
            agent=result.report.subject_id,
            server_url=server_url,
            command=command,
            is_baseline_from_file=True,
            reveal=reveal,
        )
        say(_render(present(outcome, decision, context), outcome, format_, template, context))
    if not decision.passes:
        warn(f"The gate (--fail-on {fail_on}) fails on {listed(list(decision.faults))}.")
        raise SystemExit(1)
