"""Matches an agent's proposals with the truth, and scores them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from bot.abridge import keep_both_ends, without_frames
from bot.errors import InputError
from bot.formats.base import DEFAULT_AGENT_ID, FORMAT_VERSION, MAX_FAILED_SHARE, check_distinct
from bot.formats.proposals import Proposal
from bot.formats.result import Answered, Evidence, Report, Result, Unit
from bot.formats.truth import Settled, Truth, Unresolved
from bot.scoring.labels import report_labels
from bot.scoring.multiclass import report_tally, tally_units
from bot.scoring.replayed import check_started

AnsweredT = TypeVar("AnsweredT", bound=Answered)


def evidence_of(entry: Settled | Unresolved) -> Evidence | None:
    """Return the evidence of a truth, if it has any."""
    if not entry.because and entry.labels is None and entry.fate is None:
        return None
    return Evidence(
        by=entry.by or None,
        because=entry.because,
        at=entry.settled_at if isinstance(entry, Settled) else None,
        events=entry.events,
        labels=entry.labels,
        unscored_labels=entry.unscored_labels,
        fate=entry.fate,
        fate_at=entry.fate_at,
        fate_by=entry.fate_by,
        automatic_close=entry.automatic_close,
        own_labels=entry.own_labels,
    )


def _unanswered(truth: Truth) -> tuple[list[Unit], list[Answered]]:
    """Return the settled and the unresolved PRs, as if the agent had said nothing of them."""
    units, unresolved = [], []
    for entry in truth.truths:
        pull: Answered
        if isinstance(entry, Settled):
            pull = Unit(entry.work_unit_id, "silent", truth=entry.action, reversal=entry.reversal or None)
            units.append(pull)
        else:
            pull = Answered(entry.work_unit_id, "silent")
            unresolved.append(pull)
        pull.held_out = entry.held_out
        pull.evidence = evidence_of(entry)
    return units, unresolved


def _apply_proposals(pulls: Mapping[str, Answered], proposals: Iterable[Proposal]) -> int:
    """Copy each proposal onto its PR. Return the number of proposals that are for no settled PR."""
    unscorable = 0
    for proposal in proposals:
        pull = pulls.get(proposal.work_unit_id)
        if not isinstance(pull, Unit):
            unscorable += 1
        if pull is not None:
            proposal.copy_answer_to(pull)
            pull.call = proposal.call
    return unscorable


def _were_asked(unresolved: list[Answered], truth: Truth) -> bool:
    """Say whether the unresolved PRs were tasks. Without the benchmark's options, only an answer can show that."""
    if truth.options:
        return truth.options.keep_unresolved
    return any(pull.answer != "silent" for pull in unresolved)


def score_units(truth: Truth, proposals: Iterable[Proposal], subject_id: str) -> Result:
    """Match each settled PR with its last proposal, and score them. A PR without a proposal is `silent`."""
    units, unresolved = _unanswered(truth)
    pulls = {pull.work_unit_id: pull for pull in units + unresolved}
    if len(pulls) < len(truth.truths):
        check_distinct([entry.work_unit_id for entry in truth.truths], "The truth")
    unscorable = _apply_proposals(pulls, proposals)
    return Result(
        schema_version=FORMAT_VERSION,
        report=report_tally(tally_units(units), truth.snapshot_ref, subject_id, len(unresolved), unscorable),
        options=truth.options,
        rules_checksum=truth.rules_checksum,
        left_out_for_code=truth.left_out_for_code,
        unscored_labels=truth.unscored_labels,
        unresolved=unresolved if _were_asked(unresolved, truth) else [],
        units=units,
    )


def score_benchmark_proposals(
    truth: Truth, proposals: Iterable[Proposal], subject_id: str = DEFAULT_AGENT_ID
) -> Report:
    """Score one agent's proposals against what maintainers did."""
    return score_units(truth, proposals, subject_id).report


def _answered(pulls: list[AnsweredT], answers: Mapping[str, Proposal]) -> list[AnsweredT]:
    return [said.copy_answer_to(replace(pull, call=None)) for pull in pulls if (said := answers.get(pull.work_unit_id))]


def with_answers(known: Result, answers: Iterable[Proposal], subject_id: str) -> Result:
    """Return the result that these answers get on the PRs of `known`. A PR that they leave out is left out."""
    by_id = {answer.work_unit_id: answer for answer in answers}
    units, report = _answered(known.units, by_id), known.report
    report = report_tally(tally_units(units), report.snapshot_ref, subject_id, report.coverage.unresolved_excluded)
    result = replace(known, report=report, unresolved=_answered(known.unresolved, by_id), units=units)
    return replace(result, labels=report_labels(result))


def check_scorable(result: Result, source: str) -> None:
    """Raise an InputError that names `source` if nothing was answered, or if too many calls failed.

    The same goes for a replayed agent that no PR started.
    """
    answers = Counter([unit.answer for unit in result.units])
    total = len(result.units)
    if answers["silent"] == total:
        raise InputError(
            f"{source}: no proposal for any of the {total:,} settled PRs. "
            "The agent crashed or answered another benchmark; run it again on this one."
        )
    if answers["failed"] > MAX_FAILED_SHARE * total:
        failures = [unit for unit in result.units if unit.answer == "failed"]
        example = min(failures, key=lambda unit: unit.held_out)
        name = "a held-out PR" if example.held_out else repr(example.work_unit_id)
        cause = keep_both_ends(without_frames(example.reason), 200)
        raise InputError(
            f"{source}: {answers['failed']:,} of {total:,} calls failed, over the {MAX_FAILED_SHARE:.0%} allowed. "
            f"One was for {name}: {cause!r}. Fix the cause and run the agent again."
        )
    check_started([*result.units, *(pull for pull in result.unresolved if pull.answer != "silent")], source)


def silent_share(result: Result) -> float:
    """Return the share of PRs that have no entry at all. An explicit `abstain` is an entry."""
    return sum(unit.answer == "silent" for unit in result.units) / len(result.units)
