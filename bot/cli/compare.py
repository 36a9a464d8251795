"""`paretobot compare`"""

import shlex
from pathlib import Path
from typing import get_args

import click

from bot.cli.common import PATH, formats, say, say_json, warn
from bot.errors import InputError
from bot.formats.comparison import FailOn
from bot.render.present import present
from bot.render.text import TrustedText, listed
from bot.render.view import RenderContext
from bot.scoring.verdict import gate_faults, judge
from bot.storage.disk import read_text
from bot.storage.results import read_baseline, read_result


@click.command()
@click.argument("baseline", type=PATH)
@click.argument("candidate", type=PATH)
@formats("text", "json", "markdown", "html")
@click.option("--fail-on", type=click.Choice(get_args(FailOn), case_sensitive=False), default="confirmed")
@click.option("--across-agents", is_flag=True, help="Allow results of two different agents.")
@click.option("--template", type=PATH, help="A Jinja template for --format markdown.")
@click.option("--server-url", envvar="GITHUB_SERVER_URL", default="https://github.com", help="For links to PRs.")
def compare(
    baseline: Path,
    candidate: Path,
    format_: str,
    fail_on: FailOn,
    across_agents: bool,
    template: Path | None,
    server_url: str,
) -> None:
    """Give the per-action Pareto verdict on two results."""
    if not baseline.exists() or baseline.is_dir():  # A typing mistake must not pass the gate as `no_baseline`.
        raise InputError(f"{baseline}: no such file. Make a baseline with `paretobot score --out`.")
    if template and format_ != "markdown":
        raise click.UsageError("--template needs --format markdown.")
    result = read_result(candidate)
    judgement = judge(read_baseline(baseline), result, across_agents=across_agents)
    if format_ == "json":
        say_json(judgement.comparison)
    else:
        command = ["paretobot", "compare", str(baseline), str(candidate), *["--across-agents"] * across_agents]
        setting = RenderContext(
            server_url, baseline_source=TrustedText("the file that was given"), reproduce=[shlex.join(command)]
        )
        view = present(result.report.subject_id, judgement, setting)
        if format_ == "text":
            from bot.render.terminal import render_terminal

            say(render_terminal(view))
        elif format_ == "markdown":
            from bot.render.markdown import UserTemplate, render_comment

            say(render_comment(view, UserTemplate(str(template), read_text(template)) if template else None))
        else:
            from bot.render.report import render_report

            say(render_report(view, judgement, server_url))
    if faults := gate_faults(judgement.comparison, fail_on):
        warn(f"The gate (--fail-on {fail_on}) fails on {listed(faults)}.")
        raise SystemExit(1)
