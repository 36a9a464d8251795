"""Compares two results: the Pareto verdict, the two scores, and which movements are beyond noise."""

from msgspec.structs import replace

from bot.formats.comparison import (
    AUTOMATED,
    BY_FATE,
    LABELS,
    RIGHT_MINUS_HARMFUL,
    ROWS,
    BenchmarkChange,
    Comparison,
    FallenLabel,
    Harm,
    MergedPrsClosed,
    Metric,
    Movement,
    Proposed,
    Row,
    Scope,
    Scores,
    TestedFigure,
)
from bot.formats.config import WRONG_CLOSE
from bot.formats.result import Result, Standard
from bot.scoring.automation.change import Change, Tables
from bot.scoring.automation.lost_readiness import find_lost_readiness
from bot.scoring.binary import pareto_floor
from bot.scoring.compare.figures import make_table
from bot.scoring.compare.holdout import compare_held_out, compare_newcomers, compare_repositories, split
from bot.scoring.compare.levels import AGAINST_BASELINE, AGAINST_STANDARD
from bot.scoring.compare.outcome import AgainstStandard, Compared, NoBaseline, Uncompared
from bot.scoring.compare.pairing import Pairing, pair_results, side
from bot.scoring.compare.table import Table, find_movements
from bot.scoring.compare.transfer import under_todays_names
from bot.scoring.compare.unscored import drop_meaningless_figures
from bot.scoring.matching import with_answers
from bot.scoring.multiclass import compare_with_coverage, rescore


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


def _by_row(metrics: list[Metric], table: Table) -> dict[Row, list[str]]:
    by_row = {row: [table[one].counts_as or one.measure for one in metrics if one.subject == row] for row in ROWS}
    return {row: list(dict.fromkeys(measures)) for row, measures in by_row.items() if measures}


def _harm(outcome: Compared, row: Row) -> Harm:
    sums = outcome.table[Metric(row, RIGHT_MINUS_HARMFUL)].sums.values()
    return Harm(row, *(Proposed(int(proposed), int(right), int(harmful)) for right, harmful, proposed, _ in sums))


def _merged_prs_closed(outcome: Compared) -> MergedPrsClosed | None:
    """Count them only where both results have the unresolved PRs, if there are any, since most fall on those."""
    pairing = outcome.pairing
    lacks_unresolved = outcome.baseline.report.coverage.unresolved_excluded and not pairing.unresolved
    if lacks_unresolved or not pairing.rubric.knows_fates or any(old.fate is None for old, _ in pairing.unresolved):
        return None
    harm = _harm(outcome, "close")
    return MergedPrsClosed(harm.baseline.harmful, harm.candidate.harmful, len(pairing.answered))


def _record_table(outcome: Compared) -> None:
    """Write what the table shows into the comparison, which is what the JSON holds."""
    comparison, table, losses, gains = outcome.comparison, outcome.table, outcome.losses, outcome.gains
    comparison.table = [
        TestedFigure(
            metric.name,
            one.values["old"],
            one.values["new"],
            "fell" if metric in losses else "rose" if metric in gains else None,
        )
        for metric, one in table.items()
        if one.family
    ]
    comparison.fallen_labels = [
        FallenLabel(one.repo, one.name, len(one.wanted), Scores(*table[one.metric].values.values()))
        for one in outcome.fallen_labels
    ]
    if comparison.fallen_labels:  # One label's fall makes the row regress, whatever their total did.
        comparison.verdict = "regressed"
        comparison.regressed_actions = [row for row in ROWS if row in (*comparison.regressed_actions, LABELS)]
        comparison.improved_actions = [row for row in comparison.improved_actions if row != LABELS]
    comparison.confirmed_loss_axes, comparison.confirmed_gain_axes = _by_row(losses, table), _by_row(gains, table)
    comparison.confirmed_losses = list(comparison.confirmed_loss_axes)
    comparison.confirmed_gains = list(comparison.confirmed_gain_axes)
    is_regressed = comparison.verdict == "regressed"
    comparison.confirmed = bool(comparison.confirmed_losses if is_regressed else comparison.confirmed_gains)
    recalls = {row: table[Metric(row, "recall")] for row in comparison.confirmed_losses}
    comparison.collapsed_actions = [row for row, one in recalls.items() if one.family and one.chance_of_collapse == 0]
    harmed = {loss.subject for loss in losses if loss == BY_FATE or loss.measure == RIGHT_MINUS_HARMFUL}
    comparison.harms = [_harm(outcome, row) for row in ROWS if row in harmed and Metric(row, "precision") not in losses]
    comparison.merged_prs_closed = _merged_prs_closed(outcome)


def _test_parts(outcome: Compared, alpha: float) -> None:
    """Look at the held-out PRs, at each repository, and at the PRs that a refresh added."""
    comparison, pairing = outcome.comparison, outcome.pairing
    comparison.held_out = compare_held_out(pairing, alpha)
    if comparison.held_out and comparison.held_out.is_overfit:
        _, held_out = split(pairing)
        losses = find_movements(make_table(pairing.part(held_out, lambda pull: pull.held_out)), alpha).losses
        outcome.held_out_losses = [loss for loss in losses if outcome.table[loss].family]
        comparison.held_out_losses = [loss.name for loss in outcome.held_out_losses]
    comparison.repositories = compare_repositories(pairing, alpha)
    if pairing.added:
        comparison.newcomers = compare_newcomers(outcome.baseline.units, outcome.candidate.units, pairing.rubric, alpha)


def compare_results(
    baseline: Result,
    candidate: Result,
    *,
    scope: Scope = None,
    wrong_close: float = WRONG_CLOSE,
    tables: Tables | None = None,
    across_agents: bool = False,
    self_reported: bool = False,
    alpha: float = AGAINST_BASELINE,
) -> Compared:
    """Compare two results. Every figure is recomputed from their PRs; the stored ones are not used.

    Each side's automated acts are those of its own table in `tables`.
    """
    baseline = under_todays_names(baseline, candidate)
    pairing = as_given = pair_results(baseline, candidate, scope, wrong_close, keep_relabelled=self_reported)
    is_same_snapshot = baseline.report.snapshot_ref == candidate.report.snapshot_ref
    if self_reported:
        rescored = with_answers(baseline, candidate.every_pr(), candidate.report.subject_id)
        candidate = replace(rescored, partial=candidate.partial)
        pairing = pair_results(baseline, candidate, scope, wrong_close)
    has_partial = baseline.partial or candidate.partial  # The choice of its PRs would bias an assessment.
    change = Change(baseline, pairing, tables) if tables and tables != Tables() and not has_partial else None
    acts = change.counts() if change else {}

    comparison = compare_figures(baseline, candidate, pairing, across_agents=across_agents)
    table = make_table(pairing, acts)
    losses, gains = find_movements(table, alpha)
    outcome = Compared(comparison, candidate, pairing, table, losses, gains, baseline)
    _record_table(outcome)
    _test_parts(outcome, alpha)
    if change:
        for kind in acts:
            unattended, outcome.wrong_acts[kind] = change.judge(kind, has_fallen=Metric(kind, "precision") in losses)
            comparison.unattended.append(unattended)

    if has_partial:
        comparison.repositories = [replace(one, fell=False) for one in comparison.repositories]
    changes = (as_given.added, as_given.removed, as_given.relabelled)
    if any(changes) or not is_same_snapshot or has_partial:
        verdict = pareto_floor(bool(comparison.regressed_actions), bool(comparison.improved_actions))
        comparison.benchmark_change = BenchmarkChange(*changes, len(pairing.old), verdict)
        comparison.verdict, comparison.confirmed = "not_comparable", False
    return outcome


def _compare_with_standard(outcome: Compared, standard: Standard, tables: Tables | None) -> None:
    rubric, candidate = outcome.pairing.rubric, outcome.candidate
    earlier = with_answers(outcome.baseline, standard.answers, candidate.report.subject_id)
    against = compare_results(
        earlier, candidate, scope=rubric.scope, wrong_close=rubric.wrong_close, tables=tables, alpha=AGAINST_STANDARD
    )
    against.comparison.unattended.clear()  # A promise is a threshold, so small steps cannot add up against it.
    outcome.standard = AgainstStandard(standard.sha, against)
    for unattended in outcome.comparison.unattended:
        metric = Metric(unattended.kind, "precision")
        if metric in against.losses and metric not in outcome.losses and outcome.has_lowered(metric):
            unattended.breaches.insert(0, "below_standard")


def judge(
    baseline: Result | NoBaseline,
    candidate: Result,
    *,
    scope: Scope = None,
    wrong_close: float = WRONG_CLOSE,
    standard: Standard | None = None,
    tables: Tables | None = None,
    across_agents: bool = False,
    self_reported: bool = False,
) -> Compared | Uncompared:
    """Compare a result with its baseline, if it has one, and with the baseline's standard, if that is another."""
    if isinstance(baseline, NoBaseline):
        return Uncompared(baseline, None if self_reported else candidate, scope, candidate.is_stopped, wrong_close)
    outcome = compare_results(
        baseline,
        candidate,
        scope=scope,
        wrong_close=wrong_close,
        tables=tables,
        across_agents=across_agents,
        self_reported=self_reported,
    )
    if outcome.verdict != "not_comparable":
        if standard:
            _compare_with_standard(outcome, standard, tables)
        unguarded = [kind for kind in AUTOMATED if kind not in outcome.wrong_acts]
        outcome.comparison.lost_readiness = find_lost_readiness(outcome.baseline, outcome.candidate, unguarded)
    return drop_meaningless_figures(outcome)
