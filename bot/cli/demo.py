"""`paretobot demo`"""

import shlex
from pathlib import Path
from typing import Final

import click
from msgspec.structs import replace

from bot.agents.spec import AgentSpec
from bot.cli.shared.common import PATH, say, warn
from bot.errors import InputError
from bot.formats.agent import parse_agent_name
from bot.formats.base import REPORT_MARKER
from bot.formats.config import Config
from bot.formats.result import Result
from bot.history.select import Criteria
from bot.render.outcome.comment import render_comment
from bot.render.outcome.present import present
from bot.render.outcome.terminal import render_opening, render_terminal
from bot.render.outcome.view import View
from bot.render.report.page import render_report
from bot.render.shared.context import RenderContext
from bot.runs.evaluate import evaluate
from bot.runs.plan import RunOptions
from bot.runs.propose import propose
from bot.scoring.compare.gate import decide
from bot.scoring.compare.verdict import judge
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import demo_history
from bot.storage.benchmark import SNAPSHOT_FILE, TRUTH_FILE, read_snapshot, write_benchmark
from bot.storage.disk import write_text
from bot.storage.kinds import Kind
from bot.storage.overwrite import check_output
from bot.storage.proposals import write_proposals
from bot.storage.results import write_result

_BENCHMARK: Final = "benchmark"
# The label that each agent gives to a PR whose title has these words.
_FEW_KEYWORDS: Final = {"Fix": "bug", "Document": "docs"}
_MORE_KEYWORDS: Final = _FEW_KEYWORDS | {"tests": "tests", "Speed up": "performance", "Refactor": "cleanup"}
_OUTPUTS: Final[dict[str, Kind]] = {
    f"{_BENCHMARK}/{SNAPSHOT_FILE}": "snapshot",
    f"{_BENCHMARK}/{TRUTH_FILE}": "truth",
    "baseline.jsonl": "proposals",
    "candidate.jsonl": "proposals",
    "baseline.json": "result",
    "candidate.json": "result",
    "comment.md": "report",
    "comment-worse.md": "report",
    "report.html": "report",
    "report-worse.html": "report",
}


def _check_outputs(out: Path, synthetic_repo: str) -> None:
    """Only an earlier demo is replaced. A user's real benchmark and results can have the same names."""
    try:
        holds_a_demo = read_snapshot(out / _BENCHMARK).repo_full_name == synthetic_repo
    except InputError:
        holds_a_demo = False
    for name, kind in _OUTPUTS.items():
        check_output(out / name, kind if holds_a_demo else None)


def _score(out: Path, agent: str, keywords: dict[str, str], name: str) -> Result:
    """Score a built-in agent, whose answers are given labels by the words in each title."""
    proposals = out / f"{name}.jsonl"
    spec = AgentSpec(name=parse_agent_name(agent))
    run = propose(out / _BENCHMARK, RunOptions(spec), warn)
    labelled = []
    for task, proposal in zip(read_snapshot(out / _BENCHMARK).tasks, run.proposals, strict=True):
        labels = tuple(label for words, label in keywords.items() if words in task.title)
        labelled.append(replace(proposal, labels=labels))
    write_proposals(proposals, labelled, run.origin)
    result = evaluate(out / _BENCHMARK, [proposals])
    write_result(out / f"{name}.json", result)
    return result


def _compare(baseline: Result, candidate: Result, names: tuple[str, str], comment: Path, report: Path) -> View:
    outcome = judge(baseline, candidate)
    view = present(outcome, decide(outcome, "confirmed"), RenderContext(agent=candidate.report.subject_id))
    write_text(comment, REPORT_MARKER + render_comment(view))
    write_text(report, render_report(view, outcome, RenderContext(file_names=names)))
    return view


@click.command()
@click.option("--out", type=PATH, default="paretobot-demo", help="The folder to write to.")
def demo(out: Path) -> None:
    """Run the whole pipeline offline, on a synthetic history."""
    made = freeze(demo_history(), Criteria(keep_unresolved=True), Config())
    _check_outputs(out, made.snapshot.repo_full_name)
    write_benchmark(out / _BENCHMARK, made.snapshot, made.truth, made.diffs, made.histories)
    floor = _score(out, "builtin:always-merge", _FEW_KEYWORDS, "baseline")
    track_record = _score(out, "builtin:track-record", _MORE_KEYWORDS, "candidate")

    say(
        "On a synthetic history, a change swaps always-merge for an agent that reads the\n"
        "author's record, and knows more labels."
    )
    names = ("always-merge", "track-record")
    say("\n" + render_terminal(_compare(floor, track_record, names, out / "comment.md", out / "report.html")))
    say("\nA second change swaps it back.")
    worse = _compare(track_record, floor, (names[1], names[0]), out / "comment-worse.md", out / "report-worse.html")
    say("\n" + render_opening(worse))
    warn(f"\nThe two comments and the two full reports are in {out}. Start with {out / 'report.html'}.")
    readiness = ["paretobot", "readiness", str(out / "candidate.json"), "--action", "close", "--precision", "0.9"]
    warn(f"To see which of its closes could be automated, run:\n  {shlex.join(readiness)}")
