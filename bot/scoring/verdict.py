"""The product's verdict on two results."""

from msgspec.structs import replace

from bot.formats.comparison import BenchmarkChange, Comparison
from bot.formats.result import Result
from bot.scoring.coverage import compare_with_coverage
from bot.scoring.multiclass import report_tally, rescore
from bot.scoring.noise import ALPHA, confirm_movements
from bot.scoring.outcome import Compared, NoBaseline, Uncompared
from bot.scoring.pairing import Pairing, pair_units, side


def _on_baseline_truth(baseline: Result, claimed: Result, pairing: Pairing) -> Result:
    """Keep nothing of a self-reported result but its answers and reasons."""
    pairing.new = [
        replace(old, answer=new.answer, reason=new.reason, call=None)
        for old, new in zip(pairing.old, pairing.new, strict=True)
    ]
    tally, known = side(pairing.cells, "new"), baseline.report
    report = report_tally(tally, known.snapshot_ref, claimed.report.subject_id, known.coverage.unresolved_excluded)
    return Result(1, report, pairing.new)


def compare_results(
    baseline: Result,
    candidate: Result,
    *,
    across_agents: bool = False,
    self_reported: bool = False,
    alpha: float = ALPHA,
) -> Compared:
    """Compare two results. Every figure is recomputed from their PRs; the stored ones are not used."""
    pairing = pair_units(baseline.units, candidate.units, keep_relabelled=self_reported)
    same_snapshot = baseline.report.snapshot_ref == candidate.report.snapshot_ref
    if self_reported:
        candidate = _on_baseline_truth(baseline, candidate, pairing)
    old_tally = side(pairing.cells, "old")
    before, after = rescore(baseline.report, old_tally), rescore(candidate.report, side(pairing.cells, "new"))
    moved = compare_with_coverage(before, after, old_tally, across_agents=across_agents)
    losses, gains = confirm_movements(pairing.cells, alpha)
    comparison = Comparison(
        schema_version=1,
        verdict=moved.verdict,
        confirmed=bool(losses if moved.verdict == "regressed" else gains),
        confirmed_losses=list(losses),
        confirmed_gains=list(gains),
        regressed_actions=moved.regressed_actions,
        improved_actions=moved.improved_actions,
        per_action=moved.per_action,
        confirmed_loss_axes=losses,
        confirmed_gain_axes=gains,
        failed_calls=pairing.failed,
        baseline=before,
        candidate=after,
    )
    differences = pairing.added, pairing.removed, pairing.relabelled
    if any(differences) or not same_snapshot:
        change = BenchmarkChange(*differences, len(pairing.old), moved.verdict)
        comparison = replace(comparison, verdict="not_comparable", confirmed=False, benchmark_change=change)
    return Compared(comparison, candidate, pairing)


def judge(
    baseline: Result | NoBaseline, candidate: Result, *, across_agents: bool = False, self_reported: bool = False
) -> Compared | Uncompared:
    """Compare a result with its baseline, if it has one."""
    if isinstance(baseline, NoBaseline):
        return Uncompared(baseline, None if self_reported else candidate)
    return compare_results(baseline, candidate, across_agents=across_agents, self_reported=self_reported)


def as_comparison(outcome: Compared | Uncompared) -> Comparison:
    """Return the outcome in the format that `compare --format json` prints."""
    if isinstance(outcome, Compared):
        return outcome.comparison
    report = outcome.candidate.report if outcome.candidate else None
    return Comparison(1, outcome.verdict, cause=outcome.baseline.cause, candidate=report)
