"""The product's verdict on two results, and the gate that acts on it."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import ACTIONS, MAX_FAILED_SHARE, Action
from bot.formats.comparison import Axis, BenchmarkChange, Comparison, FailOn, ReportComparison
from bot.formats.result import Report, Result
from bot.scoring.coverage import coverage_shift
from bot.scoring.multiclass import Tally, compare_benchmark_scores, report_tally, rescore, support
from bot.scoring.noise import ALPHA, confirm_movements
from bot.scoring.pairing import Pairing, pair_units, side


class NoBaseline(Struct):
    """Why there is nothing to compare with. A baseline that exists but is `unreadable` fails the gate."""

    cause: str
    unreadable: bool = False


class Judgement(Struct):
    """A verdict with what stands behind it. `candidate` is None when none of its numbers can be trusted."""

    comparison: Comparison
    candidate: Result | None
    pairing: Pairing | None = None


def check_scorable(result: Result, source: str) -> None:
    """Refuse answers that say more about an outage or a mix-up than about the agent."""
    answers, total = Counter([unit.answer for unit in result.units]), len(result.units)
    if answers["silent"] == total:
        raise InputError(
            f"{source}: no proposal for any of the {total:,} settled PRs. "
            "The agent crashed or answered another benchmark; run it again on this one."
        )
    if answers["failed"] > MAX_FAILED_SHARE * total:
        first = next(unit for unit in result.units if unit.answer == "failed")
        raise InputError(
            f"{source}: {answers['failed']:,} of {total:,} calls failed, over the {MAX_FAILED_SHARE:.0%} allowed "
            f"(first, {first.work_unit_id!r}: {first.reason[:200]!r}). Fix the cause and run the agent again."
        )


def compare_with_coverage(before: Report, after: Report, tally: Tally, *, across_agents: bool) -> ReportComparison:
    """Compare two reports on the PRs of `tally`, on all three axes."""

    def coverage(action: Action) -> dict[Axis, float]:
        old, new = before.per_action[action], after.per_action[action]
        counts = old.true_positive, old.false_negative, new.true_positive, new.false_negative
        return {"coverage": coverage_shift(*counts, support(tally, action))}

    shifts = {action: coverage(action) for action in ACTIONS}
    return compare_benchmark_scores(before, after, across_agents=across_agents, more_shifts=shifts)


def _on_baseline_truth(baseline: Result, claimed: Result, pairing: Pairing) -> Result:
    """Keep nothing of a self-reported result but its answers and reasons."""
    pairing.new = [
        replace(old, answer=new.answer, reason=new.reason, call=None)
        for old, new in zip(pairing.old, pairing.new, strict=True)
    ]
    tally, known = side(pairing.cells, "new"), baseline.report
    report = report_tally(tally, known.snapshot_ref, claimed.report.subject_id, known.coverage.unresolved_excluded)
    return Result(1, report, pairing.new)


def judge(
    baseline: Result | NoBaseline,
    candidate: Result,
    *,
    across_agents: bool = False,
    self_reported: bool = False,
    alpha: float = ALPHA,
) -> Judgement:
    """Compare two results. Every figure is recomputed from their PRs; the stored ones are not used."""
    if isinstance(baseline, NoBaseline):
        alone = Comparison(1, "not_comparable" if baseline.unreadable else "no_baseline", cause=baseline.cause)
        if self_reported:
            return Judgement(alone, None)
        return Judgement(replace(alone, candidate=candidate.report), candidate)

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
    return Judgement(comparison, candidate, pairing)


def gate_faults(comparison: Comparison, fail_on: FailOn, *, refresh_only: bool = False) -> list[str]:
    """What fails the gate: regressed actions, or the verdict's word. Empty when it passes.

    `refresh_only` says that the PR changes nothing but the benchmark.
    """
    if fail_on == "never":
        return []
    if comparison.verdict == "not_comparable":
        return [] if refresh_only else ["not_comparable"]
    if comparison.verdict == "no_baseline":
        return ["no_baseline"] if fail_on == "any" else []
    return list(comparison.regressed_actions if fail_on == "any" else comparison.confirmed_losses)
