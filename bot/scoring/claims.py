"""A result that a fork reported itself. Only its answers are believed, and they are scored again."""

from typing import TypeVar

from msgspec.structs import replace

from bot.formats.result import Answered, Result
from bot.scoring.labels import report_labels
from bot.scoring.multiclass import report_tally
from bot.scoring.pairing import Pairing, pair_unresolved, side

AnsweredT = TypeVar("AnsweredT", bound=Answered)


def _with_answer(known: AnsweredT, claimed: Answered) -> AnsweredT:
    return replace(
        known,
        answer=claimed.answer,
        reason=claimed.reason,
        labels=claimed.labels,
        confidence=claimed.confidence,
        call=None,
    )


def on_baseline_truth(baseline: Result, claimed: Result, pairing: Pairing) -> Result:
    """Keep nothing of a self-reported result but its answers and reasons."""
    pairing.new = [_with_answer(old, new) for old, new in zip(pairing.old, pairing.new, strict=True)]
    unresolved = [_with_answer(old, new) for old, new in pair_unresolved(baseline, claimed)]
    known = baseline.report
    tally = side(pairing.cells, "new")
    report = report_tally(tally, known.snapshot_ref, claimed.report.subject_id, known.coverage.unresolved_excluded)
    result = replace(baseline, report=report, unresolved=unresolved, units=pairing.new)
    return replace(result, labels=report_labels(result))
