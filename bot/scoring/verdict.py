"""Compares two results: the Pareto verdict, the two scores, and which movements are beyond noise."""

from typing import Final

from msgspec.structs import replace

from bot.formats.base import ACTIONS, Action
from bot.formats.comparison import BenchmarkChange, Comparison, Measure, Metric, Scores
from bot.formats.result import Report, Result
from bot.scoring.chance import ALPHA
from bot.scoring.coverage import compare_with_coverage
from bot.scoring.multiclass import report_tally, rescore
from bot.scoring.noise import confirm_movements
from bot.scoring.outcome import Compared, NoBaseline, Uncompared
from bot.scoring.pairing import Pairing, pair_units, side
from bot.scoring.score import mean_f1

# An action that had this many true positives, and has none left, is lost whatever the noise test says.
_FEWEST_TO_COLLAPSE: Final = 3


def _on_baseline_truth(baseline: Result, claimed: Result, pairing: Pairing) -> Result:
    """Keep nothing of a self-reported result but its answers and reasons."""
    pairing.new = [
        replace(old, answer=new.answer, reason=new.reason, labels=new.labels, confidence=new.confidence, call=None)
        for old, new in zip(pairing.old, pairing.new, strict=True)
    ]
    known = baseline.report
    tally = side(pairing.cells, "new")
    report = report_tally(tally, known.snapshot_ref, claimed.report.subject_id, known.coverage.unresolved_excluded)
    return replace(baseline, report=report, units=pairing.new)


def _collapsed_actions(before: Report, after: Report) -> list[Action]:
    return [
        action
        for action in ACTIONS
        if before.per_action[action].true_positive >= _FEWEST_TO_COLLAPSE and not after.per_action[action].true_positive
    ]


def _by_action(metrics: list[Metric]) -> dict[Action, list[Measure]]:
    by_action: dict[Action, list[Measure]] = {}
    for metric in metrics:
        if metric.subject != "score":
            by_action.setdefault(metric.subject, []).append(metric.measure)
    return by_action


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
    is_same_snapshot = baseline.report.snapshot_ref == candidate.report.snapshot_ref
    if self_reported:
        candidate = _on_baseline_truth(baseline, candidate, pairing)
    old_tally, new_tally = side(pairing.cells, "old"), side(pairing.cells, "new")
    before, after = rescore(baseline.report, old_tally), rescore(candidate.report, new_tally)
    pareto = compare_with_coverage(before, after, old_tally, across_agents=across_agents)

    movements = confirm_movements(pairing, alpha)
    collapsed = _collapsed_actions(before, after)
    losses = sorted(movements.losses | {Metric(action, "recall") for action in collapsed}, key=Metric.place)
    gains = sorted(movements.gains, key=Metric.place)
    loss_axes, gain_axes = _by_action(losses), _by_action(gains)
    comparison = Comparison(
        schema_version=1,
        verdict=pareto.verdict,
        score=Scores(mean_f1(old_tally, pairing.actions_in_score), mean_f1(new_tally, pairing.actions_in_score)),
        confirmed=bool(loss_axes if pareto.verdict == "regressed" else gain_axes),
        confirmed_losses=list(loss_axes),
        confirmed_gains=list(gain_axes),
        regressed_actions=pareto.regressed_actions,
        improved_actions=pareto.improved_actions,
        per_action=pareto.per_action,
        confirmed_loss_axes=loss_axes,
        confirmed_gain_axes=gain_axes,
        collapsed_actions=collapsed,
        failed_calls=pairing.failed,
        baseline=before,
        candidate=after,
    )
    if pairing.added or pairing.removed or pairing.relabelled or not is_same_snapshot:
        change = BenchmarkChange(pairing.added, pairing.removed, pairing.relabelled, len(pairing.old), pareto.verdict)
        comparison = replace(comparison, verdict="not_comparable", confirmed=False, benchmark_change=change)
    return Compared(comparison, candidate, pairing, losses, gains, baseline)


def judge(
    baseline: Result | NoBaseline, candidate: Result, *, across_agents: bool = False, self_reported: bool = False
) -> Compared | Uncompared:
    """Compare a result with its baseline, if it has one."""
    if isinstance(baseline, NoBaseline):
        return Uncompared(baseline, None if self_reported else candidate)
    return compare_results(baseline, candidate, across_agents=across_agents, self_reported=self_reported)
