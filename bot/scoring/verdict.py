"""Compares two results: the Pareto verdict, the two scores, and which movements are beyond noise."""

from typing import Final

from msgspec.structs import replace

from bot.formats.base import ACTIONS
from bot.formats.comparison import (
    LABELS,
    BenchmarkChange,
    Comparison,
    LabelComparison,
    Measure,
    Metric,
    Movement,
    Row,
    Scores,
)
from bot.formats.result import Result, Score
from bot.scoring.binary import pareto_floor
from bot.scoring.chance import ALPHA
from bot.scoring.claims import on_baseline_truth
from bot.scoring.coverage import compare_with_coverage
from bot.scoring.holdout import compare_held_out, compare_newcomers, split
from bot.scoring.label_pairs import compare_paired_labels
from bot.scoring.multiclass import rescore, score_actions
from bot.scoring.noise import Movements, confirm_movements
from bot.scoring.outcome import Compared, NoBaseline, Uncompared
from bot.scoring.pairing import Pairing, pair_some, pair_units, side
from bot.scoring.repositories import compare_repositories
from bot.scoring.wrong_closes import count_merged_prs_closed

# An action that had this many true positives, and has none left, is lost whatever the noise test says.
_FEWEST_TO_COLLAPSE: Final = 3


def _collapsed_rows(pairing: Pairing, labels: LabelComparison | None) -> list[Row]:
    before, after = score_actions(side(pairing.cells, "old")), score_actions(side(pairing.cells, "new"))
    scores: dict[Row, tuple[Score, Score]] = {action: (before[action], after[action]) for action in ACTIONS}
    if labels:
        scores[LABELS] = (labels.baseline.overall, labels.candidate.overall)
    return [
        row for row, (old, new) in scores.items() if old.true_positive >= _FEWEST_TO_COLLAPSE and not new.true_positive
    ]


def _by_row(metrics: list[Metric]) -> dict[Row, list[Measure]]:
    by_row: dict[Row, list[Measure]] = {}
    for metric in metrics:
        if metric.subject != "score":
            by_row.setdefault(metric.subject, []).append(metric.measure)
    return by_row


def _confirmed_losses(movements: Movements, collapsed: list[Row]) -> list[Metric]:
    return sorted(movements.losses | {Metric(row, "recall") for row in collapsed}, key=Metric.place)


def _find_held_out_losses(baseline: Result, candidate: Result, pairing: Pairing, alpha: float) -> list[Metric]:
    """Judge the held-out PRs alone, by the same rules as the whole benchmark."""
    _, held_out = split(pairing)
    part = pair_some(held_out)
    labels, label_counts = compare_paired_labels(baseline, candidate, part)
    return _confirmed_losses(confirm_movements(part, alpha, label_counts), _collapsed_rows(part, labels))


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
        candidate = on_baseline_truth(baseline, candidate, pairing)
    old_tally, new_tally = side(pairing.cells, "old"), side(pairing.cells, "new")
    before, after = rescore(baseline.report, old_tally), rescore(candidate.report, new_tally)
    pareto = compare_with_coverage(before, after, old_tally, across_agents=across_agents)

    labels, label_counts = compare_paired_labels(baseline, candidate, pairing)
    verdicts: dict[Row, Movement] = {action: moved.verdict for action, moved in pareto.per_action.items()}
    if labels:
        verdicts[LABELS] = labels.verdict
    regressed = [row for row, moved in verdicts.items() if moved == "regressed"]
    improved = [row for row, moved in verdicts.items() if moved == "improved"]
    verdict = pareto_floor(bool(regressed), bool(improved))

    movements = confirm_movements(pairing, alpha, label_counts)
    collapsed = _collapsed_rows(pairing, labels)
    losses = _confirmed_losses(movements, collapsed)
    gains = sorted(movements.gains, key=Metric.place)
    loss_axes, gain_axes = _by_row(losses), _by_row(gains)
    held_out = compare_held_out(pairing, alpha)
    is_overfit = held_out is not None and held_out.is_overfit
    held_out_losses = _find_held_out_losses(baseline, candidate, pairing, alpha) if is_overfit else []
    comparison = Comparison(
        schema_version=1,
        verdict=verdict,
        score=Scores(pairing.score("old"), pairing.score("new")),
        confirmed=bool(loss_axes if verdict == "regressed" else gain_axes),
        confirmed_losses=list(loss_axes),
        confirmed_gains=list(gain_axes),
        regressed_actions=regressed,
        improved_actions=improved,
        per_action=pareto.per_action,
        labels=labels,
        confirmed_loss_axes=loss_axes,
        confirmed_gain_axes=gain_axes,
        collapsed_actions=collapsed,
        failed_calls=pairing.failed,
        merged_prs_closed=count_merged_prs_closed(baseline, candidate, pairing),
        held_out=held_out,
        held_out_losses=[loss.name for loss in held_out_losses],
        repositories=compare_repositories(pairing, alpha),
        newcomers=compare_newcomers(baseline.units, candidate.units, alpha) if pairing.added else None,
        baseline=before,
        candidate=after,
    )
    is_partial = baseline.partial or candidate.partial  # The choice of its PRs would bias an assessment.
    if is_partial:
        comparison = replace(comparison, repositories=[replace(one, fell=False) for one in comparison.repositories])
    if pairing.added or pairing.removed or pairing.relabelled or not is_same_snapshot or is_partial:
        change = BenchmarkChange(pairing.added, pairing.removed, pairing.relabelled, len(pairing.old), verdict)
        comparison = replace(comparison, verdict="not_comparable", confirmed=False, benchmark_change=change)
    return Compared(comparison, candidate, pairing, losses, gains, baseline, held_out_losses)


def judge(
    baseline: Result | NoBaseline, candidate: Result, *, across_agents: bool = False, self_reported: bool = False
) -> Compared | Uncompared:
    """Compare a result with its baseline, if it has one."""
    if isinstance(baseline, NoBaseline):
        return Uncompared(baseline, None if self_reported else candidate)
    return compare_results(baseline, candidate, across_agents=across_agents, self_reported=self_reported)
