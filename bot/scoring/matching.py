"""Matches an agent's proposals with the truth, and scores them."""

from collections.abc import Iterable, Mapping

from bot.formats.base import DEFAULT_AGENT_ID, FORMAT_VERSION, check_distinct
from bot.formats.proposals import Proposal
from bot.formats.result import Answered, Evidence, Report, Result, Unit
from bot.formats.truth import Settled, Truth, Unresolved
from bot.scoring.multiclass import report_tally, tally_units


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
    )


def _unanswered(truth: Truth) -> tuple[list[Unit], list[Answered]]:
    """Return the settled and the unresolved PRs, each as if the agent had said nothing."""
    settled, unresolved = [], []
    for entry in truth.truths:
        pull: Answered
        if isinstance(entry, Settled):
            pull = unit = Unit(entry.work_unit_id, "silent", truth=entry.action)
            unit.reversal = entry.reversal or None
            settled.append(unit)
        else:
            pull = Answered(entry.work_unit_id, "silent")
            unresolved.append(pull)
        pull.held_out = entry.held_out
        pull.evidence = evidence_of(entry)
    return settled, unresolved


def _apply_proposals(
    settled: Mapping[str, Answered], unresolved: Mapping[str, Answered], proposals: Iterable[Proposal]
) -> int:
    """Copy each proposal onto its PR. Return the number of proposals that are for no settled PR."""
    unscorable = 0
    for proposal in proposals:
        unit = settled.get(proposal.work_unit_id)
        if unit is None:
            unscorable += 1
            unit = unresolved.get(proposal.work_unit_id)
            if unit is None:
                continue
        unit.answer = proposal.answer
        unit.reason = proposal.reason
        unit.call = proposal.call
        unit.labels = proposal.labels
        unit.confidence = proposal.confidence
    return unscorable


def _were_asked(unresolved: list[Answered], truth: Truth) -> bool:
    """Say whether the unresolved PRs were tasks. Without the benchmark's options, only an answer can show that."""
    if truth.options:
        return truth.options.keep_unresolved
    return any(pull.answer != "silent" for pull in unresolved)


def score_units(truth: Truth, proposals: Iterable[Proposal], subject_id: str) -> Result:
    """Match each settled PR with its last proposal, and score them. A PR without a proposal is `silent`."""
    units, unresolved = _unanswered(truth)
    settled_by_id = {unit.work_unit_id: unit for unit in units}
    unresolved_by_id = {pull.work_unit_id: pull for pull in unresolved}
    distinct = len(settled_by_id) + sum(id_ not in settled_by_id for id_ in unresolved_by_id)
    if distinct < len(truth.truths):
        check_distinct([entry.work_unit_id for entry in truth.truths], "The truth")
    unscorable = _apply_proposals(settled_by_id, unresolved_by_id, proposals)
    return Result(
        schema_version=FORMAT_VERSION,
        report=report_tally(tally_units(units), truth.snapshot_ref, subject_id, len(unresolved), unscorable),
        options=truth.options,
        rules_checksum=truth.rules_checksum,
        unscored_labels=truth.unscored_labels,
        unresolved=unresolved if _were_asked(unresolved, truth) else [],
        units=units,
    )


def score_benchmark_proposals(
    truth: Truth, proposals: Iterable[Proposal], subject_id: str = DEFAULT_AGENT_ID
) -> Report:
    """Score one agent's proposals against what maintainers did."""
    return score_units(truth, proposals, subject_id).report
