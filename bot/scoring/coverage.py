"""The third axis, which keeps an agent from looking better by skipping the hard PRs."""

from bot.scoring.binary import rate, shift


def action_coverage(true_positive: int, false_negative: int, support: int) -> float | None:
    """The share of the PRs with this truth that the agent answered."""
    return rate(true_positive + false_negative, support)


def coverage_shift(old_tp: int, old_fn: int, new_tp: int, new_fn: int, support: int) -> float:
    """A fall always counts. A rise counts only if it brought more right answers."""
    moved = shift(action_coverage(old_tp, old_fn, support), action_coverage(new_tp, new_fn, support))
    return moved if moved < 0 or new_tp > old_tp else 0.0
