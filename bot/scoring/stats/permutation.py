"""A seeded, paired permutation test. It knows nothing of what is being measured.

If nothing really changed, each PR's old and new answers could as well have been swapped. So the test makes many such
swaps at random, and asks how often they move a measure as far as the real change did.
"""

from collections import Counter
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
# Drawing for only so many groups at a time bounds the memory.
_GROUPS_AT_A_TIME: Final = 256
# Two shifts that are equal on paper can differ in their last bits.
_ROUNDING: Final = 1e-9


def seeded_random() -> np.random.RandomState:
    """Return the same stream of numbers on every run. NumPy promises that across versions for RandomState alone."""
    return np.random.RandomState(0)


def draws_for(alpha: float) -> int:
    """Return how many random draws a test at this level needs."""
    return max(_USUAL_DRAWS, ceil(_DRAWS_BEYOND_THRESHOLD / alpha))


def swap_at_random(
    old: Array, new: Array, sizes: Array, draws: int, random: np.random.RandomState
) -> tuple[Array, Array]:
    """Return the old and the new side's totals: row 0 as they were observed, and one more row for each draw.

    PRs that are alike form a group. Row i of `old` and of `new` holds what one PR of group i adds to that side's
    totals, and `sizes[i]` is the number of its PRs. Each draw decides how many PRs of each group trade sides, so the
    cost does not grow with the number of PRs.
    """
    differences = (new - old).astype(float)
    # Groups whose swap moves the totals alike are drawn as one.
    merged: Counter[bytes] = Counter()
    for index in np.flatnonzero(differences.any(axis=1)):
        merged[differences[index].tobytes()] += int(sizes[index])
    moved, changes = np.zeros((draws + 1, old.shape[1])), list(merged)
    for start in range(0, len(changes), _GROUPS_AT_A_TIME):
        some = changes[start : start + _GROUPS_AT_A_TIME]
        swapped = random.binomial([[merged[change]] for change in some], 0.5, size=(len(some), draws))
        moved[1:] += swapped.T.astype(float) @ np.array([np.frombuffer(change) for change in some])
    return sizes @ old + moved, sizes @ new - moved


def rises_beyond_noise(shifts: Mapping[Key, Array], alpha: float) -> set[Key]:
    """Return the measures that rose by more than chance explains, at level `alpha` over all of them together.

    Each array holds the observed shift and then the shift under each draw. This is Westfall and Young's step-down
    max-T procedure: the measure that rose most is compared with the largest rise that each draw gives any measure.
    If it stands out, it is set aside, and the next one is compared with the measures that are left.
    """
    standardized = {}
    for key, shift in shifts.items():
        spread = np.sqrt(np.mean(shift**2))
        if spread > _ROUNDING:
            standardized[key] = shift / spread
    ranked = sorted(standardized, key=lambda key: standardized[key][0])
    # Row i holds, for each draw, the largest rise among measure i and those that rose less than it did.
    largest = np.maximum.accumulate([standardized[key] for key in ranked])

    confirmed = set()
    for key, largest_in_each_draw in zip(reversed(ranked), largest[::-1], strict=True):
        observed = standardized[key][0]
        if observed <= _ROUNDING or np.mean(largest_in_each_draw >= observed - _ROUNDING) > alpha:
            break
        confirmed.add(key)
    return confirmed
