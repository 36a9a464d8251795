"""Answers that are scored on another result's truth: a fork's, of which nothing else is believed, or the standard's."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from bot.formats.proposals import Proposal
from bot.formats.result import Answered, Result
from bot.scoring.labels import report_labels
from bot.scoring.multiclass import report_tally, tally_units

AnsweredT = TypeVar("AnsweredT", bound=Answered)


def _answered(pulls: list[AnsweredT], answers: Mapping[str, Proposal]) -> list[AnsweredT]:
    return [
        replace(pull, answer=said.answer, reason=said.reason, labels=said.labels, confidence=said.confidence, call=None)
        for pull in pulls
        if (said := answers.get(pull.work_unit_id))
    ]


def with_answers(known: Result, answers: Iterable[Proposal], subject_id: str) -> Result:
    """Return the result that these answers get on the PRs of `known`. A PR that they leave out is left out."""
    by_id = {answer.work_unit_id: answer for answer in answers}
    units, report = _answered(known.units, by_id), known.report
    report = report_tally(tally_units(units), report.snapshot_ref, subject_id, report.coverage.unresolved_excluded)
    result = replace(known, report=report, unresolved=_answered(known.unresolved, by_id), units=units)
    return replace(result, labels=report_labels(result))
