"""Matches an agent's proposals with the truth, and scores them."""

from collections.abc import Iterable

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


def _unanswered(truth: Truth) -> list[Answered]:
    """Return each PR as if the agent had said nothing of it. A settled one is a `Unit`."""
    pulls = []
    for entry in truth.truths:
        pull: Answered
        if isinstance(entry, Settled):
            pull = unit = Unit(entry.work_unit_id, "silent", truth=entry.action)
            unit.reversal = entry.reversal or None
        else:
            pull = Answered(entry.work_unit_id, "silent")
        pull.held_out = entry.held_out
        pull.evidence = evidence_of(entry)
        pulls.append(pull)
    return pulls


def _apply_proposals(pulls: list[Answered], proposals: Iterable[Proposal]) -> int:
    """Copy each proposal onto its PR. Return the number of proposals that are for no settled PR.

    Agents mostly answer in the benchmark's order, so an index is built only once a proposal is out of turn.
    """
    in_turn = iter(pulls)
    index: dict[str, Answered] = {}
    unscorable = 0
    for proposal in proposals:
        pull = None if index else next(in_turn, None)
        if pull is None or pull.work_unit_id != proposal.work_unit_id:
            index = index or {known.work_unit_id: known for known in pulls}
            pull = index.get(proposal.work_unit_id)
        if not isinstance(pull, Unit):
            unscorable += 1
        if pull is not None:
            pull.answer = proposal.answer
            pull.reason = proposal.reason
            pull.call = proposal.call
            pull.labels = proposal.labels
            pull.confidence = proposal.confidence
    return unscorable


def _were_asked(unresolved: list[Answered], truth: Truth) -> bool:
    """Say whether the unresolved PRs were tasks. Without the benchmark's options, only an answer can show that."""
    if truth.options:
        return truth.options.keep_unresolved
    return any(pull.answer != "silent" for pull in unresolved)


def score_units(truth: Truth, proposals: Iterable[Proposal], subject_id: str) -> Result:
    """Match each settled PR with its last proposal, and score them. A PR without a proposal is `silent`."""
    check_distinct([entry.work_unit_id for entry in truth.truths], "The truth")
    pulls = _unanswered(truth)
    unscorable = _apply_proposals(pulls, proposals)
    units = [pull for pull in pulls if isinstance(pull, Unit)]
    unresolved = [pull for pull in pulls if not isinstance(pull, Unit)] if len(units) < len(pulls) else []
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
