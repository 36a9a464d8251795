"""The verdict's third axis, which keeps an agent from looking better by skipping the hard PRs."""

from bot.formats.base import ACTIONS, Action
from bot.formats.comparison import Axis, ReportComparison
from bot.formats.result import Report, Score
from bot.scoring.binary import rate, shift
from bot.scoring.multiclass import Tally, compare_benchmark_scores, support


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
