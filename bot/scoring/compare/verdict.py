"""Compares two results: the Pareto verdict, the two scores, and which movements are beyond noise."""

from collections.abc import Iterable
from typing import Final

from msgspec.structs import replace

from bot.formats.comparison import (
    AUTOMATED,
    KEPT,
    LABELS,
    ROWS,
    SINGLE,
    BenchmarkChange,
    Comparison,
    FallenLabel,
    Measure,
    Metric,
    Movement,
    Row,
    Scope,
    Scores,
)
from bot.formats.result import Result, Standard
from bot.scoring.automation.change import Change, Tables
from bot.scoring.automation.lost_readiness import find_lost_readiness
from bot.scoring.binary import pareto_floor
from bot.scoring.compare.harm import count_effects, count_merged_prs_closed, measure_harm, starts_to_harm
from bot.scoring.compare.holdout import compare_held_out, compare_newcomers, compare_repositories, split
from bot.scoring.compare.noise import Movements, confirm_movements
from bot.scoring.compare.outcome import AgainstStandard, Compared, NoBaseline, Uncompared, is_partial
from bot.scoring.compare.pairing import Pairing, pair_results, side
from bot.scoring.compare.single_labels import find_fallen
from bot.scoring.compare.transfer import under_todays_names
from bot.scoring.compare.unscored import drop_meaningless_figures
from bot.scoring.matching import with_answers
from bot.scoring.multiclass import compare_with_coverage, rescore
from bot.scoring.score import FEWEST_TO_COLLAPSE, f1
from bot.scoring.stats.chance import ALPHA

# A PR is tested against the baseline and the standard, so the second test must add few false alarms.
ALPHA_OF_STANDARD: Final = 0.01


def _collapsed_rows(pairing: Pairing) -> list[Row]:
    before, after = pairing.counts["old"], pairing.counts["new"]
    return [
        row
        for row in filter(pairing.rubric.covers, ROWS)
        if before[row].true_positives >= FEWEST_TO_COLLAPSE and not after[row].true_positives
    ]


def _by_row(metrics: list[Metric]) -> dict[Row, list[Measure]]:
    by_row: dict[Row, list[Measure]] = {}
    for metric in metrics:
        if metric.subject != "score":
            by_row.setdefault(metric.subject, []).append(metric.measure)
    return by_row


def _confirmed_losses(pairing: Pairing, movements: Movements, alpha: float, harmed: Iterable[Row] = ()) -> list[Metric]:
    collapses = {Metric(row, "recall") for row in _collapsed_rows(pairing)}
    if pairing.own_totals("old").kept_given >= FEWEST_TO_COLLAPSE and not pairing.own_totals("new").kept_given:
        collapses.add(KEPT)
    if find_fallen(pairing.single_labels, alpha):
        collapses.add(SINGLE)
    return sorted(movements.losses | collapses | {Metric(row, "precision") for row in harmed}, key=Metric.place)


def _find_held_out_losses(pairing: Pairing, alpha: float) -> list[Metric]:
    """Judge the held-out PRs alone, by the same rules as the whole benchmark."""
    _, held_out = split(pairing)
    part = pairing.part(held_out)
    return _confirmed_losses(part, confirm_movements(part, alpha), alpha)


def compare_figures(baseline: Result, candidate: Result, pairing: Pairing, *, across_agents: bool) -> Comparison:
    """Return the figures and the Pareto verdict, which take no account of noise."""
    rubric, old_tally, new_tally = pairing.rubric, side(pairing.cells, "old"), side(pairing.cells, "new")
    before, after = rescore(baseline.report, old_tally), rescore(candidate.report, new_tally)
    moved = compare_with_coverage(
        rubric.figures(before, old_tally), rubric.figures(after, new_tally), old_tally, across_agents=across_agents
    )
    labels = pairing.compare_labels()
    verdicts: dict[Row, Movement] = {action: moved.per_action[action].verdict for action in rubric.actions}
    if labels:
        verdicts[LABELS] = labels.verdict
    if own := pairing.own_movements():
        moves = [*own.values(), verdicts.get(LABELS)]
        verdicts[LABELS] = pareto_floor("regressed" in moves, "improved" in moves)
    regressed = [row for row, verdict in verdicts.items() if verdict == "regressed"]
    improved = [row for row, verdict in verdicts.items() if verdict == "improved"]
    return Comparison(
        schema_version=1,
        verdict=pareto_floor(bool(regressed), bool(improved)),
        scope=rubric.scope,
        score=Scores(pairing.score("old"), pairing.score("new")),
        regressed_actions=regressed,
        improved_actions=improved,
        per_action={action: moved.per_action[action] for action in rubric.actions},
        labels=labels,
        failed_calls=pairing.failed,
        baseline=before,
        candidate=after,
    )


def _with_fallen_labels(comparison: Comparison, pairing: Pairing, alpha: float) -> Comparison:
    """A label that fell beyond noise makes the row of the labels regress, whatever their total did."""
    fallen = [
        FallenLabel(one.repo, one.name, len(one.wanted), Scores(f1(*one.counts(0)), f1(*one.counts(1))))
        for one in find_fallen(pairing.single_labels, alpha)
    ]
    if not fallen:
        return comparison
    return replace(
        comparison,
        verdict="regressed",
        regressed_actions=[row for row in ROWS if row in (*comparison.regressed_actions, LABELS)],
        improved_actions=[row for row in comparison.improved_actions if row != LABELS],
        fallen_labels=fallen,
    )


def _test_for_noise(
    comparison: Comparison, baseline: Result, candidate: Result, pairing: Pairing, alpha: float
) -> Compared:
    movements = confirm_movements(pairing, alpha)
    effects = count_effects(pairing)
    harm = {row: measure_harm(row, counts) for row, counts in effects.items()}
    unexplained = [row for row in effects if Metric(row, "precision") not in movements.losses]
    less_precise = [row for row in unexplained if row == "close" and movements.are_closes_worse]
    share = alpha / len(effects)
    new_harms = [row for row in unexplained if row not in less_precise and starts_to_harm(row, effects[row], share)]
    harmed = [*less_precise, *new_harms]
    losses, gains = _confirmed_losses(pairing, movements, alpha, harmed), sorted(movements.gains, key=Metric.place)
    loss_axes, gain_axes = _by_row(losses), _by_row(gains)
    held_out = compare_held_out(pairing, alpha)
    held_out_losses = _find_held_out_losses(pairing, alpha) if held_out and held_out.is_overfit else []
    comparison = replace(
        comparison,
        confirmed=bool(loss_axes if comparison.verdict == "regressed" else gain_axes),
        confirmed_losses=list(loss_axes),
        confirmed_gains=list(gain_axes),
        confirmed_loss_axes=loss_axes,
        confirmed_gain_axes=gain_axes,
        collapsed_actions=_collapsed_rows(pairing),
        harms=[harm[row] for row in harmed],
        merged_prs_closed=count_merged_prs_closed(pairing, effects["close"]),
        held_out=held_out,
        held_out_losses=[loss.name for loss in held_out_losses],
        repositories=compare_repositories(pairing, alpha),
        newcomers=compare_newcomers(baseline.units, candidate.units, pairing.rubric, alpha) if pairing.added else None,
    )
    return Compared(comparison, candidate, pairing, losses, gains, baseline, held_out_losses, harm, new_harms)


def compare_results(
    baseline: Result,
    candidate: Result,
    *,
    scope: Scope = None,
    across_agents: bool = False,
    self_reported: bool = False,
    alpha: float = ALPHA,
) -> Compared:
    """Compare two results. Every figure is recomputed from their PRs; the stored ones are not used."""
    baseline = under_todays_names(baseline, candidate)
    pairing = as_given = pair_results(baseline, candidate, scope, keep_relabelled=self_reported)
    is_same_snapshot = baseline.report.snapshot_ref == candidate.report.snapshot_ref
    if self_reported:
        rescored = with_answers(baseline, candidate.every_pr(), candidate.report.subject_id)
        candidate = replace(rescored, partial=candidate.partial)
        pairing = pair_results(baseline, candidate, scope)
    figures = compare_figures(baseline, candidate, pairing, across_agents=across_agents)
    outcome = _test_for_noise(_with_fallen_labels(figures, pairing, alpha), baseline, candidate, pairing, alpha)

    comparison = outcome.comparison
    has_partial = baseline.partial or candidate.partial  # The choice of its PRs would bias an assessment.
    if has_partial:
        comparison.repositories = [replace(one, fell=False) for one in comparison.repositories]
    changes = (as_given.added, as_given.removed, as_given.relabelled)
    if any(changes) or not is_same_snapshot or has_partial:
        verdict = pareto_floor(bool(comparison.regressed_actions), bool(comparison.improved_actions))
        comparison.benchmark_change = BenchmarkChange(*changes, len(pairing.old), verdict)
        comparison.verdict, comparison.confirmed = "not_comparable", False
    return outcome


def _judge_automation(outcome: Compared, tables: Tables) -> None:
    """Record what would run unattended or, for acts that no table automates, a yes of readiness that is lost."""
    comparison = outcome.comparison
    if tables != Tables() and not is_partial(outcome):
        standard = outcome.standard.outcome.baseline if outcome.standard else None
        change = Change(outcome.baseline, outcome.pairing, tables, standard)
        for unattended, wrong_acts in filter(None, map(change.judge, AUTOMATED)):
            comparison.unattended.append(unattended)
            outcome.wrong_acts[unattended.kind] = wrong_acts
    if outcome.verdict != "not_comparable":
        unguarded = [kind for kind in AUTOMATED if kind not in outcome.wrong_acts]
        comparison.lost_readiness = find_lost_readiness(outcome.baseline, outcome.candidate, unguarded)


def judge(
    baseline: Result | NoBaseline,
    candidate: Result,
    *,
    scope: Scope = None,
    standard: Standard | None = None,
    tables: Tables | None = None,
    across_agents: bool = False,
    self_reported: bool = False,
) -> Compared | Uncompared:
    """Compare a result with its baseline, if it has one, and with the baseline's standard, if that is another.

    Each side's automated acts are those of its own table in `tables`.
    """
    if isinstance(baseline, NoBaseline):
        return Uncompared(baseline, None if self_reported else candidate, scope, candidate.is_stopped)
    outcome = compare_results(
        baseline, candidate, scope=scope, across_agents=across_agents, self_reported=self_reported
    )
    if standard and outcome.verdict != "not_comparable":
        earlier = with_answers(baseline, standard.answers, candidate.report.subject_id)
        against = compare_results(earlier, outcome.candidate, scope=scope, alpha=ALPHA_OF_STANDARD)
        outcome.standard = AgainstStandard(standard.sha, against)
    _judge_automation(outcome, tables or Tables())
    return drop_meaningless_figures(outcome)
