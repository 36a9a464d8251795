"""Five actions, scored one against the rest: an adapter over the binary scorer and comparator."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from math import floor
from operator import add

from bot.errors import InputError
from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import Axis, ReportComparison
from bot.formats.result import Coverage, Macro, Micro, Report, Score, Unit
from bot.scoring.binary import Case, compare_backtest_scores, pareto_floor, rate, score_backtest, shift

# How many PRs had each (truth, answer). Every figure follows from this, whatever the benchmark's size.
Tally = Mapping[tuple[Action, Answer], int]


def tally_units(units: Sequence[Unit]) -> Tally:
    return Counter(zip([unit.truth for unit in units], [unit.answer for unit in units], strict=True))


def support(tally: Tally, action: Action) -> int:
    """How many PRs have this truth, answered or not."""
    return sum(count for (truth, _), count in tally.items() if truth == action)


def score_actions(tally: Tally, *, silence_is_no: bool = False) -> dict[Action, Score]:
    """Score each action over the decided PRs, or with `silence_is_no` over all of them."""
    decided = [(truth, answer, count) for (truth, answer), count in tally.items() if silence_is_no or answer in ACTIONS]
    return {
        action: score_backtest(
            action,
            (Case(action, truth == action, answer, count) for truth, answer, count in decided),
            lambda case: case.payload == case.rule_id,
        )
        for action in ACTIONS
    }


def realized(scores: Mapping[Action, Score]) -> list[Score]:
    """The actions that occur among the decided PRs. Only these enter a macro mean."""
    return [score for score in scores.values() if score.recall is not None]


def round_rate(value: float | None) -> float | None:
    return None if value is None else floor(value * 1000 + 0.5) / 1000


def _mean(values: list[float]) -> float | None:
    # From Python 3.12 `sum` compensates for rounding, which can move the third decimal.
    return round_rate(rate(reduce(add, values, 0.0), len(values)))


def report_tally(tally: Tally, snapshot_ref: str, subject_id: str, unresolved: int = 0, unscorable: int = 0) -> Report:
    scores = score_actions(tally)
    precisions = [score.precision for score in realized(scores) if score.precision is not None]
    recalls = [score.recall for score in scores.values() if score.recall is not None]
    total, decided = sum(tally.values()), scores["merge"].case_count
    accuracy = round_rate(rate(sum(score.true_positive for score in scores.values()), decided))
    return Report(
        schema_version=1,
        snapshot_ref=snapshot_ref,
        subject_id=subject_id,
        per_action=scores,
        macro=Macro(_mean(precisions), _mean(recalls), len(precisions)),
        micro=Micro(accuracy, accuracy, accuracy),
        coverage=Coverage(decided, total - decided, round_rate(rate(decided, total)), unresolved, unscorable),
    )


def rescore(report: Report, tally: Tally) -> Report:
    """The same agent and benchmark, on other answers or fewer PRs."""
    left_out = report.coverage
    return report_tally(
        tally, report.snapshot_ref, report.subject_id, left_out.unresolved_excluded, left_out.unscorable_proposals
    )


def compare_benchmark_scores(
    baseline: Report,
    candidate: Report,
    *,
    across_agents: bool = False,
    more_shifts: Mapping[Action, Mapping[Axis, float]] | None = None,
) -> ReportComparison:
    """Compare action by action. Any regressed action makes the whole `regressed`."""
    if baseline.subject_id != candidate.subject_id and not across_agents:
        raise InputError(
            f"The baseline is of agent {baseline.subject_id!r} and the candidate of {candidate.subject_id!r}. "
            "Score both under one --agent-id (in the Action, agent-id), or compare two agents with "
            "`paretobot compare --across-agents`."
        )
    per_action = {
        action: compare_backtest_scores(
            baseline.per_action[action], candidate.per_action[action], (more_shifts or {}).get(action)
        )
        for action in ACTIONS
    }
    regressed = [action for action in ACTIONS if per_action[action].verdict == "regressed"]
    improved = [action for action in ACTIONS if per_action[action].verdict == "improved"]
    verdict = pareto_floor(bool(regressed), bool(improved))
    return ReportComparison(candidate.subject_id, per_action, regressed, improved, verdict)


def action_coverage(score: Score, prs: int) -> float | None:
    """Return the share that the agent answered of the `prs` PRs whose truth is this action."""
    return rate(score.true_positive + score.false_negative, prs)


def _coverage_shift(old: Score, new: Score, prs: int) -> float:
    """A fall always counts. A rise counts only if it brought more right answers."""
    moved = shift(action_coverage(old, prs), action_coverage(new, prs))
    return moved if moved < 0 or new.true_positive > old.true_positive else 0.0


def compare_with_coverage(before: Report, after: Report, tally: Tally, *, across_agents: bool) -> ReportComparison:
    """Compare two reports of the PRs in `tally`, on precision, recall and coverage."""
    shifts: dict[Action, dict[Axis, float]] = {}
    for action in ACTIONS:
        moved = _coverage_shift(before.per_action[action], after.per_action[action], support(tally, action))
        shifts[action] = {"coverage": moved}
    return compare_benchmark_scores(before, after, across_agents=across_agents, more_shifts=shifts)
