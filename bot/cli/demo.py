"""`paretobot demo`"""

from pathlib import Path

import click

from bot.agents.spec import AgentSpec
from bot.benchmarking.evaluate import evaluate
from bot.benchmarking.freeze import freeze
from bot.benchmarking.propose import RunOptions, propose_to_file
from bot.cli.common import PATH, say, warn
from bot.formats.agent import parse_agent_name
from bot.formats.config import Config
from bot.history.select import Scope
from bot.render.context import RenderContext
from bot.render.markdown import render_comment
from bot.render.present import present
from bot.render.progress import no_progress
from bot.render.report import render_report
from bot.render.terminal import render_terminal
from bot.scoring.gate import decide
from bot.scoring.verdict import judge
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark
from bot.storage.disk import write_text
from bot.storage.results import write_result


@click.command()
@click.option("--out", type=PATH, default="paretobot-demo", help="The folder to write to.")
def demo(out: Path) -> None:
    """Run the whole pipeline offline, on a synthetic history."""
    warn("On a synthetic history, a change swaps the track-record agent for always-merge.\n")
    made, benchmark = freeze(synthetic_history(), Scope(), Config()), out / "benchmark"
    write_benchmark(benchmark, made.snapshot, made.truth, made.diffs)
    results = []
    for side, agent in (("baseline", "builtin:track-record"), ("candidate", "builtin:always-merge")):
        proposals = out / f"{side}.jsonl"
        propose_to_file(proposals, benchmark, AgentSpec(name=parse_agent_name(agent)), RunOptions(), warn, no_progress)
        results.append(evaluate(benchmark, [proposals]))
        write_result(out / f"{side}.json", results[-1])
    outcome = judge(*results)
    view = present(outcome, decide(outcome, "confirmed"), RenderContext(agent=results[-1].report.subject_id))
    write_text(out / "comment.md", render_comment(view))
    write_text(out / "report.html", render_report(view, outcome, ""))
    say(render_terminal(view))
    warn(f"\nThe comment is in {out / 'comment.md'}, and the full report in {out / 'report.html'}.")
