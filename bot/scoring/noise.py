"""Which movements between two results are beyond chance."""

from functools import cache
from typing import Final

import numpy as np

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import Axis
from bot.scoring.multiclass import score_actions, support
from bot.scoring.pairing import Cells, side
from bot.scoring.permutation import Array, draws_for, rises_beyond_noise, swap_at_random

ALPHA: Final = 0.05
COLLAPSE_FROM: Final = 3
_AXES: Final[tuple[Axis, ...]] = ("precision", "recall", "coverage")

Axes = dict[Action, list[Axis]]


@cache
def _counts_of_one(truth: Action, answer: Answer) -> list[int]:
    """Return what one PR adds to the true positives, false positives and false negatives of each action in turn."""
    counts = []
    for score in score_actions({(truth, answer): 1}).values():
        counts += [score.true_positive, score.false_positive, score.false_negative]
    return counts


def _shifts(cells: Cells, draws: int) -> dict[tuple[Action, Axis], Array]:
    old_rows = np.array([_counts_of_one(truth, old) for truth, old, _ in cells])
    new_rows = np.array([_counts_of_one(truth, new) for truth, _, new in cells])
    old_totals, new_totals = swap_at_random(old_rows, new_rows, list(cells.values()), draws)
    shifts: dict[tuple[Action, Axis], Array] = {}
    for index, action in enumerate(ACTIONS):
        old_tp, old_fp, old_fn = old_totals.T[3 * index : 3 * index + 3]
        new_tp, new_fp, new_fn = new_totals.T[3 * index : 3 * index + 3]
        with np.errstate(invalid="ignore"):  # A rate that is undefined on either side did not move.
            shifts[action, "precision"] = np.nan_to_num(new_tp / (new_tp + new_fp) - old_tp / (old_tp + old_fp))
            shifts[action, "recall"] = np.nan_to_num(new_tp / (new_tp + new_fn) - old_tp / (old_tp + old_fn))
            answered = np.nan_to_num((new_tp + new_fn - old_tp - old_fn) / support(side(cells, "old"), action))
        shifts[action, "coverage"] = np.where((answered < 0) | (new_tp > old_tp), answered, 0.0)
    return shifts


def _by_action(found: set[tuple[Action, Axis]]) -> Axes:
    by_action = {action: [axis for axis in _AXES if (action, axis) in found] for action in ACTIONS}
    return {action: axes for action, axes in by_action.items() if axes}


def confirm_movements(cells: Cells, alpha: float = ALPHA) -> tuple[Axes, Axes]:
    """Return the confirmed losses and gains, each direction at `alpha` across all actions and axes together."""
    if all(old == new for _, old, new in cells):
        return {}, {}
    shifts = _shifts(cells, draws_for(alpha))
    gains = rises_beyond_noise(shifts, alpha)
    losses = rises_beyond_noise({key: -shift for key, shift in shifts.items()}, alpha)
    before, after = score_actions(side(cells, "old")), score_actions(side(cells, "new"))
    for action in ACTIONS:
        if before[action].true_positive >= COLLAPSE_FROM and not after[action].true_positive:
            losses.add((action, "coverage" if after[action].recall is None else "recall"))
    return _by_action(losses), _by_action(gains)
