"""`paretobot demo`"""

import shlex
from pathlib import Path
from typing import Final, NamedTuple

import click
from msgspec.structs import replace

from bot.agents.spec import AgentSpec
from bot.cli.shared.common import PATH, say, warn
from bot.errors import InputError
from bot.formats.agent import parse_agent_name
from bot.formats.base import REPORT_MARKER
from bot.formats.config import Config
from bot.formats.proposals import Proposal
from bot.formats.result import Result
from bot.formats.snapshot import Task
from bot.history.select import Criteria
from bot.render.outcome.comment import render_comment
from bot.render.outcome.present import present
from bot.render.outcome.terminal import render_summary
from bot.render.report.page import render_report
from bot.render.shared.context import RenderContext
from bot.runs.evaluate import evaluate
from bot.runs.plan import RunOptions
from bot.runs.propose import propose
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import demo_history
from bot.storage.benchmark import SNAPSHOT_FILE, TRUTH_FILE, read_snapshot, write_benchmark
from bot.storage.disk import write_text
from bot.storage.history import HISTORY_FILE
from bot.storage.kinds import Kind
from bot.storage.overwrite import check_output
from bot.storage.proposals.files import write_proposals
from bot.storage.results import write_result

_BENCHMARK: Final = "benchmark"
# A replayed script can read its whole folder, so it lies apart from the results, which hold the truth.
_SCRIPT: Final = "agent/triage.sh"
_SCRIPT_TEXT: Final = """\
#!/bin/sh
# An example of an agent that calls GitHub itself. Edit it, and run `paretobot eval` again.
set -eu
pr=$1
found=$(gh pr view "$pr" --json author,title --jq '.author.login + " " + .title')
author=${found%% *}
title=${found#* }
merged=$(gh pr list --author "$author" --state merged --json number --jq length)

case $title in
  Fix*) gh pr edit "$pr" --add-label bug ;;
  Document*) gh pr edit "$pr" --add-label docs ;;
  WIP:*) exec gh pr review "$pr" --request-changes --body "Please finish this first." ;;
esac

if [ "$merged" -eq 0 ]; then
  gh pr close "$pr" --comment "None of this author's PRs has been merged."
else
  gh pr merge "$pr" --squash
fi
"""
_OUTPUTS: Final[dict[str, Kind]] = {
    f"{_BENCHMARK}/{SNAPSHOT_FILE}": "snapshot",
    f"{_BENCHMARK}/{TRUTH_FILE}": "truth",
    f"{_BENCHMARK}/{HISTORY_FILE}": "history",
    "baseline.jsonl": "proposals",
    "candidate.jsonl": "proposals",
    "trade.jsonl": "proposals",
    "baseline.json": "result",
    "candidate.json": "result",
    "trade.json": "result",
    "comment.md": "report",
    "comment-trade.md": "report",
    "report.html": "report",
    "report-trade.html": "report",
}


class _Version(NamedTuple):
    """A version of the demo's agent, which revises the answers of the built-in track-record agent.

    `keywords` has the label that it gives to a PR whose title has these words.
    """

    name: str
    keywords: dict[str, str]
    sends_back_unfinished: bool = False
    closes_first_prs: bool = False

    def revise(self, task: Task, proposal: Proposal) -> Proposal:
        labels = tuple(label for words, label in self.keywords.items() if words in task.title)
        if self.sends_back_unfinished and task.title.startswith("WIP"):
            return Proposal(task.work_unit_id, "request_changes", "the title says that it is unfinished", labels=labels)
        if not self.closes_first_prs and task.author_merged_count == task.author_closed_count == 0:
            return Proposal(task.work_unit_id, "label", "the author has no record yet", labels=labels)
        return replace(proposal, labels=labels)


_BASELINE: Final = _Version("baseline", {"Fix": "bug", "Document": "docs", "Refactor": "cleanup"})
_IMPROVED: Final = _Version("candidate", _BASELINE.keywords | {"tests": "tests"}, sends_back_unfinished=True)
_TRADE: Final = _IMPROVED._replace(name="trade", closes_first_prs=True)


def _check_outputs(out: Path, synthetic_repo: str) -> None:
    """Only an earlier demo is replaced. A user's real benchmark and results can have the same names."""
    try:
        holds_a_demo = read_snapshot(out / _BENCHMARK).repo_full_name == synthetic_repo
    except InputError:
        holds_a_demo = False
    for name, kind in _OUTPUTS.items():
        check_output(out / name, kind if holds_a_demo else None)
    if not holds_a_demo:
        check_output(out / _SCRIPT, None)


def _score(out: Path, version: _Version) -> Result:
    benchmark, proposals = out / _BENCHMARK, out / f"{version.name}.jsonl"
    run = propose(benchmark, RunOptions(AgentSpec(name=parse_agent_name("builtin:track-record"))), warn)
    write_proposals(proposals, list(map(version.revise, read_snapshot(benchmark).tasks, run.proposals)), run.origin)
    result = evaluate(benchmark, [proposals])
    write_result(out / f"{version.name}.json", result)
    return result


def _compare(baseline: Result, candidate: Result, names: tuple[str, str], comment: Path, report: Path) -> None:
    outcome = judge(baseline, candidate)
    view = present(outcome, decide(outcome, "confirmed"), RenderContext(agent=candidate.report.subject_id))
    write_text(comment, REPORT_MARKER + render_comment(view))
    write_text(report, render_report(view, outcome, RenderContext(file_names=names)))
    say("\n" + render_summary(view))


def _write_script(script: Path) -> None:
    """An earlier demo's script is kept, as the user may have edited it."""
    if not script.exists():
        write_text(script, _SCRIPT_TEXT)
        script.chmod(0o755)


def _say_what_next(out: Path) -> None:
    readiness = ["paretobot", "readiness", str(out / "trade.json"), "--action", "close", "--precision", "0.9"]
    script = out / _SCRIPT if out.is_absolute() else f"./{out / _SCRIPT}"
    replay = ["paretobot", "eval", str(out / _BENCHMARK), "--agent", f"github:{shlex.quote(str(script))} {{pr}}"]
    warn(f"\nThe two comments and the two full reports are in {out}. Start with {out / 'report.html'}.")
    warn(f"To see which of its closes could be automated, run:\n  {shlex.join(readiness)}")
    warn("To score a gh script offline, with gh and bubblewrap installed, run this.")
    warn(f"It takes a few minutes, or seconds with --sample 20:\n  {shlex.join(replay)}")


@click.command()
@click.option("--out", type=PATH, default="paretobot-demo", help="The folder to write to.")
def demo(out: Path) -> None:
    """Run the whole pipeline offline, on a synthetic history."""
    made = freeze(demo_history(), Criteria(keep_unresolved=True), Config())
    _check_outputs(out, made.snapshot.repo_full_name)
    write_benchmark(out / _BENCHMARK, made.snapshot, made.truth, made.diffs, made.histories)
    _write_script(out / _SCRIPT)
    baseline, improved, trade = (_score(out, version) for version in (_BASELINE, _IMPROVED, _TRADE))

    say(
        "On a synthetic history, an agent triages PRs by their authors' records.\n"
        "A first change teaches it to send unfinished PRs back, and one more label."
    )
    _compare(baseline, improved, ("baseline.json", "candidate.json"), out / "comment.md", out / "report.html")
    say(
        "\nA second change has it close newcomers' PRs too. It catches more of the bad\nones, at the cost of good ones."
    )
    _compare(improved, trade, ("candidate.json", "trade.json"), out / "comment-trade.md", out / "report-trade.html")
    _say_what_next(out)
