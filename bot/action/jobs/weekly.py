"""The scheduled run: it asks a sample afresh, and the rest only if the sample has moved."""

from pathlib import Path
from typing import Final

from msgspec import Struct

from bot.action.answers.scoring import ask_sample, score_commit
from bot.action.events import MakeBaseline
from bot.action.run import ActionRun
from bot.formats.config import Config
from bot.formats.result import Result
from bot.render.shared.text import counted
from bot.runs.evaluate import evaluate_proposals
from bot.scoring.bill import bill_of
from bot.scoring.gate.sample import Move, find_move

_WHY_ALL_IS_ASKED: Final[dict[Move, str]] = {
    "no_baseline": "there is no baseline to compare them with",
    "benchmark": "the last baseline is of another benchmark",
    "agent": "the last baseline is not known to be of the same agent",
    "served_model": "another model was served",
    "figures": "their figures moved beyond noise",
    "automated_acts": "their automated acts moved beyond noise",
    "failed_calls": "the share of failed calls moved beyond noise",
}


class Renewal(Struct):
    """`result` is None where a later job is to ask the rest. `note` says what was asked, if there was a sample."""

    result: Result | None
    note: str = ""


def _describe_sample(sample: Result) -> str:
    asked = sample.asked_prs()
    bill = bill_of(asked)
    totals = ((bill.tokens, "{:,.0f} tokens"), (bill.cost, "{:,.4f} USD"))
    spent = " and ".join(
        ("at least " if total.is_partial else "") + form.format(total.amount)
        for total, form in totals
        if total.reported_prs
    )
    return f"This run asked {len(asked):,} of {counted(len(sample.every_pr()), 'PR')} afresh" + (
        f", for {spent}." if spent else "."
    )


def renew(run: ActionRun, config: Config) -> Renewal:
    """Return the result to store: new answers to every PR, or else the last baseline's, with none of the sample's."""
    job = MakeBaseline()
    if run.inputs.proposals:
        sample = score_commit(run, job)
        if run.inputs.stage != "sample" or len(sample.asked_prs()) == len(sample.every_pr()):
            return Renewal(sample)
    elif asked := ask_sample(run):
        sample = asked
    else:
        return Renewal(score_commit(run, job))

    last = run.previous_baseline(sample.report.subject_id)
    move = find_move(last.found, sample, config) if isinstance(last.found, Result) else "no_baseline"
    if move is None:
        return Renewal(
            evaluate_proposals(Path(run.inputs.benchmark), last.answers, sample.report.subject_id),
            f"{_describe_sample(sample)} They have not moved beyond noise, so the last baseline is stored again. "
            "The figures below, with any tokens and cost, are those of its answers.",
        )
    note = f"{_describe_sample(sample)} The rest are asked too, because {_WHY_ALL_IS_ASKED[move]}."
    return Renewal(None if run.inputs.proposals else score_commit(run, job, sample.every_pr()), note)
