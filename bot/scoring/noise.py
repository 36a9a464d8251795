"""Which movements are beyond chance: a seeded, paired permutation test.

If nothing really changed, each PR's old and new answers could as well have been swapped. The test draws such swaps,
and asks how often the largest standardized movement over all actions and axes is as large as the one observed
(Westfall and Young's step-down max-T). Swaps are drawn per cell, so the cost does not grow with the number of PRs.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import repeat
from math import hypot, sqrt
from operator import add, sub
from random import Random
from typing import Final

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import Axis
from bot.scoring.binary import precision, recall, shift
from bot.scoring.coverage import coverage_shift
from bot.scoring.multiclass import Tally, score_actions, support
from bot.scoring.pairing import Cells, side

ALPHA: Final = 0.05
# Four PRs that all flip one way do so by chance once in 16 times, which is above ALPHA.
FEWEST_TESTABLE: Final = 5
COLLAPSE_FROM: Final = 3
_DRAWS: Final = 1999
_AXES: Final[tuple[Axis, ...]] = ("precision", "recall", "coverage")

Axes = dict[Action, list[Axis]]
_Shifts = dict[tuple[Action, Axis], list[float]]


def _counts(tally: Tally) -> list[int]:
    """TP, FP and FN of each action in turn."""
    scores = score_actions(tally).values()
    return [count for score in scores for count in (score.true_positive, score.false_positive, score.false_negative)]


@cache
def _counts_of_one(truth: Action, answer: Answer) -> list[int]:
    return _counts({(truth, answer): 1})


def _heads(rng: Random, coins: int) -> Iterator[int]:
    if coins > 1024:  # The normal curve is as good as exact here, at constant cost.
        return (round(rng.gauss(coins / 2, sqrt(coins) / 2)) for _ in range(_DRAWS))
    return map(int.bit_count, map(rng.getrandbits, repeat(coins, _DRAWS)))


def _shifts(cells: Cells) -> _Shifts:
    """Each axis's observed shift, followed by its shift under each draw."""
    rng = Random(0)
    old_tally = side(cells, "old")
    old_counts, new_counts = _counts(old_tally), _counts(side(cells, "new"))
    moved = [[0] * (_DRAWS + 1) for _ in new_counts]
    discordant: Counter[tuple[Action, Answer, Answer]] = Counter()
    for (truth, before, after), count in cells.items():
        if before != after:
            discordant[truth, min(before, after), max(before, after)] += count
    for (truth, first, second), count in sorted(discordant.items()):
        observed = cells.get((truth, first, second), 0)
        swapped = [0, *map(sub, _heads(rng, count), repeat(observed))]
        for index, step in enumerate(map(sub, _counts_of_one(truth, second), _counts_of_one(truth, first))):
            if step:
                moved[index] = list(map(add if step > 0 else sub, moved[index], swapped))
    old = [list(map(sub, repeat(count), column)) for count, column in zip(old_counts, moved, strict=True)]
    new = [list(map(add, repeat(count), column)) for count, column in zip(new_counts, moved, strict=True)]
    shifts: _Shifts = {}
    for index, action in enumerate(ACTIONS):
        old_tp, old_fp, old_fn = old[3 * index : 3 * index + 3]
        new_tp, new_fp, new_fn = new[3 * index : 3 * index + 3]
        prs = repeat(support(old_tally, action))
        shifts[action, "precision"] = list(map(shift, map(precision, old_tp, old_fp), map(precision, new_tp, new_fp)))
        shifts[action, "recall"] = list(map(shift, map(recall, old_tp, old_fn), map(recall, new_tp, new_fn)))
        shifts[action, "coverage"] = list(map(coverage_shift, old_tp, old_fn, new_tp, new_fn, prs))
    return shifts


def _extreme(shifts: _Shifts, sign: int, alpha: float) -> set[tuple[Action, Axis]]:
    """The axes that moved in the direction of `sign` by more than chance explains."""
    scales = {key: sign / spread for key, column in shifts.items() if (spread := hypot(*column))}
    ranked = sorted(scales, key=lambda key: -shifts[key][0] * scales[key])
    columns = [list(map(scales[key].__mul__, shifts[key])) for key in ranked]
    found = set()
    for rank, key in enumerate(ranked):
        observed = columns[rank][0] - 1e-12
        as_large = sum(map(observed.__le__, map(max, zip(*columns[rank:], strict=True))))
        if observed <= 0 or as_large > alpha * (_DRAWS + 1):
            break
        found.add(key)
    return found


def _by_action(found: set[tuple[Action, Axis]]) -> Axes:
    return {action: axes for action in ACTIONS if (axes := [axis for axis in _AXES if (action, axis) in found])}


def confirm_movements(cells: Cells, alpha: float = ALPHA) -> tuple[Axes, Axes]:
    """The confirmed losses and gains, each direction at `alpha` across all actions and axes together."""
    if all(old == new for _, old, new in cells):
        return {}, {}
    shifts = _shifts(cells)
    losses = _extreme(shifts, -1, alpha)
    before, after = score_actions(side(cells, "old")), score_actions(side(cells, "new"))
    for action in ACTIONS:
        if before[action].true_positive >= COLLAPSE_FROM and not after[action].true_positive:
            losses.add((action, "coverage" if after[action].recall is None else "recall"))
    return _by_action(losses), _by_action(_extreme(shifts, 1, alpha))
