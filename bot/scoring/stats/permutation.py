"""A seeded, paired permutation test. It knows nothing of what is being measured.

If nothing really changed, each PR's old and new answers could as well have been swapped. So the test makes many such
swaps at random, and asks how often they move a measure as far as the real change did.
"""

from collections.abc import Mapping
from math import ceil
from typing import Final, TypeVar

import numpy as np
from numpy.typing import NDArray

Key = TypeVar("Key")
Array = NDArray[np.float64]

_USUAL_DRAWS: Final = 1999
# A small level needs more draws, so that this many of them still lie beyond its threshold.
_DRAWS_BEYOND_THRESHOLD: Final = 20
# Two shifts that are equal on paper can differ in their last bits.
_ROUNDING: Final = 1e-9


def seeded_random() -> np.random.RandomState:
    """Return the same stream of numbers on every run. NumPy promises that across versions for RandomState alone."""
    return np.random.RandomState(0)


def draws_for(alpha: float) -> int:
    """Return how many random draws a test at this level needs."""
    return max(_USUAL_DRAWS, ceil(_DRAWS_BEYOND_THRESHOLD / alpha))


def swap_at_random(old: Array, new: Array, sizes: list[int], draws: int) -> tuple[Array, Array]:
    """Return the old and the new side's totals: row 0 as they were observed, and one more row for each draw.

    PRs that are alike form a group. Row i of `old` and of `new` holds what one PR of group i adds to that side's
    totals, and `sizes[i]` is the number of its PRs. Each draw decides how many PRs of each group trade sides, so the
    cost does not grow with the number of PRs.
    """
    group_sizes = np.array(sizes)
    has_changed = (old != new).any(axis=1)
    swapped = np.zeros((draws + 1, has_changed.sum()))
    swapped[1:] = seeded_random().binomial(group_sizes[has_changed], 0.5, size=swapped[1:].shape)
    moved = swapped @ (new - old)[has_changed]
    return group_sizes @ old + moved, group_sizes @ new - moved


def rises_beyond_noise(shifts: Mapping[Key, Array], alpha: float) -> set[Key]:
    """Return the measures that rose by more than chance explains, at level `alpha` over all of them together.

    Each array holds the observed shift and then the shift under each draw. This is Westfall and Young's step-down
    max-T procedure: the measure that rose most is compared with the largest rise that each draw gives any measure.
    If it stands out, it is set aside, and the next one is compared with the measures that are left.
    """
    standardized = {}
    for key, shift in shifts.items():
        spread = np.sqrt(np.mean(shift**2))
        if spread > 0:
            standardized[key] = shift / spread
    remaining = sorted(standardized, key=lambda key: standardized[key][0], reverse=True)

    confirmed = set()
    while remaining:
        observed = standardized[remaining[0]][0]
        largest_in_each_draw = np.max([standardized[key] for key in remaining], axis=0)
        p_value = np.mean(largest_in_each_draw >= observed - _ROUNDING)
        if observed <= _ROUNDING or p_value > alpha:
            break
        confirmed.add(remaining.pop(0))
    return confirmed
