"""Matches an agent's proposals with the truth, and scores them."""

from collections.abc import Iterable

from bot.formats.base import DEFAULT_AGENT_ID, check_distinct
from bot.formats.proposals import Proposal
from bot.formats.result import Report, Result, Unit
from bot.formats.truth import Settled, Truth
from bot.scoring.multiclass import report_tally, tally_units


def score_units(truth: Truth, proposals: Iterable[Proposal], subject_id: str) -> Result:
    """Match each settled PR with its last proposal, and score them."""
    units = [Unit(one.work_unit_id, one.action, "silent", one.reversal) for one in truth.truths if type(one) is Settled]
    # Agents mostly answer in the benchmark's order, so the index is built only once a proposal is out of turn.
    in_turn, by_id, unscorable = iter(units), dict[str, Unit](), 0
    for proposal in proposals:
        unit = None if by_id else next(in_turn, None)
        if unit is None or unit.work_unit_id != proposal.work_unit_id:
            by_id = by_id or {unit.work_unit_id: unit for unit in units}
            unit = by_id.get(proposal.work_unit_id)
        if unit is None:
            unscorable += 1
        else:
            unit.answer, unit.reason, unit.call = proposal.answer, proposal.reason, proposal.call
    if len(by_id) < len(truth.truths):
        check_distinct([entry.work_unit_id for entry in truth.truths], "The truth")
    unresolved = len(truth.truths) - len(units)
    return Result(1, report_tally(tally_units(units), truth.snapshot_ref, subject_id, unresolved, unscorable), units)


def score_benchmark_proposals(
    truth: Truth, proposals: Iterable[Proposal], subject_id: str = DEFAULT_AGENT_ID
) -> Report:
    """Score one agent's proposals against what maintainers did."""
    return score_units(truth, proposals, subject_id).report
