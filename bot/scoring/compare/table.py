"""The gate's table: what a figure is, and the one routine that says which figures moved beyond noise.

Nothing here knows any particular figure. `figures.py` lists them.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from bot.formats.comparison import Metric
from bot.scoring.compare.levels import SHARE_OF_DECISIVE_GAINS, SHARE_OF_LABELS, Family
from bot.scoring.compare.pairing import SIDES, Side
from bot.scoring.stats.permutation import Array, draws_for, rises_beyond_noise, seeded_random, swap_at_random

# Returns what one side's answer to one PR adds to a figure's counts.
Count = Callable[[Any], Sequence[float]]


class Groups:
    """Some PRs, grouped so that the work does not grow with their number.

    `sizes` says how many PRs have each pair of cases, the baseline's first. A case is whatever a `Count` reads.
    """

    def __init__(self, sizes: Mapping[tuple[Any, Any], float]) -> None:
        places: dict[Hashable, int] = {}
        pairs = [[places.setdefault(case, len(places)) for case in pair] for pair in sizes]
        self._cases, self._pairs = list(places), np.array(pairs).T
        self._counts: dict[Count, Array] = {}
        self.sizes = np.array(list(sizes.values()))
        self.changed = sum(size for (old, new), size in sizes.items() if old != new)

    def counts(self, count: Count) -> Array:
        """Return the counts of one PR of each group, indexed by side, group and count."""
        if count not in self._counts:
            self._counts[count] = np.array([count(case) for case in self._cases], dtype=np.int32)[self._pairs]
        return self._counts[count]


class Figure(Struct, dict=True):
    """One row of the table. A higher value is always better.

    `value` takes the sums of `count` over the `groups`, as numbers or as arrays. The test looks at the change in that
    value, unless `shift` gives another statistic from the old and the new sums.
    """

    metric: Metric
    groups: Groups
    count: Count
    value: Callable[..., Any]
    shift: Callable[[Array, Array], Array] | None = None
    # A figure without a family is not tested. A floor can still read its value.
    family: Family | None = "main"
    # No gain outweighs the loss of a protected figure. `protect` in `[gate]` adds to these.
    is_protected: bool = False
    # A confirmed gain in a decisive figure makes a change `better`.
    is_decisive: bool = False
    # A guard is tested for a loss alone.
    is_guard: bool = False
    # The measure under which `watch` and `protect` know this figure, if that is not its own.
    counts_as: str = ""
    # For a figure that lost all its right answers, the chance that noise did that. Too few PRs change for the test.
    chance_of_collapse: float | None = None

    @cached_property
    def sums(self) -> dict[Side, Array]:
        return dict(zip(SIDES, self.groups.sizes @ self.groups.counts(self.count), strict=True))

    @cached_property
    def values(self) -> dict[Side, float | None]:
        """Each side's value, which is None where there is nothing to divide by."""
        with np.errstate(invalid="ignore"):
            values = {which: float(self.value(*self.sums[which])) for which in SIDES}
        return {which: None if isnan(value) else value for which, value in values.items()}

    def movement(self, old: Array, new: Array) -> Array:
        """Return the statistic that is tested. It is 0 where the figure has no value on a side."""
        with np.errstate(invalid="ignore"):
            moved = self.shift(old, new) if self.shift else self.value(*new) - self.value(*old)
        return np.where(np.isnan(moved), 0.0, moved)

    @property
    def is_lower(self) -> bool:
        return bool(self.movement(self.sums["old"], self.sums["new"]) < 0)


Table = dict[Metric, Figure]


class Movements(NamedTuple):
    """What fell and what rose beyond noise, in the table's order."""

    losses: list[Metric]
    gains: list[Metric]


def _draw_shifts(figures: Iterable[Figure], draws: int) -> dict[Metric, Array]:
    """Return each figure's observed shift, followed by its shift under each random swap of old and new answers.

    Figures on the same groups see the same swaps, so the test knows how far they move together.
    """
    by_groups: defaultdict[Groups, list[Figure]] = defaultdict(list)
    for figure in figures:
        if figure.groups.changed:
            by_groups[figure.groups].append(figure)
    shifts: dict[Metric, Array] = {}
    random = seeded_random()
    for groups, members in by_groups.items():
        counts = {figure.count: groups.counts(figure.count) for figure in members}
        old, new = np.concatenate(list(counts.values()), axis=2)
        ends = np.cumsum([columns.shape[2] for columns in counts.values()])[:-1]
        old_sums, new_sums = (
            dict(zip(counts, np.split(sums.T, ends), strict=True))
            for sums in swap_at_random(old, new, groups.sizes, draws, random)
        )
        shifts |= {one.metric: one.movement(old_sums[one.count], new_sums[one.count]) for one in members}
    return shifts


def _falls(shifts: Mapping[Metric, Array], alpha: float) -> set[Metric]:
    return rises_beyond_noise({metric: -shift for metric, shift in shifts.items()}, alpha)


def _gains(table: Table, shifts: Mapping[Metric, Array], alpha: float) -> set[Metric]:
    """Test the decisive figures first. The others get what is left of the level, or all of it after a decisive gain."""
    first_alpha = SHARE_OF_DECISIVE_GAINS * alpha
    gains = rises_beyond_noise({key: shift for key, shift in shifts.items() if table[key].is_decisive}, first_alpha)
    others = {key: shift for key, shift in shifts.items() if key not in gains and not table[key].is_guard}
    return gains | rises_beyond_noise(others, alpha if gains else alpha - first_alpha)


def find_movements(table: Table, alpha: float) -> Movements:
    """Return what fell and what rose beyond noise, each direction at the level `alpha` for the whole table."""
    draws, labels_alpha = draws_for(alpha), SHARE_OF_LABELS * alpha
    figures = [figure for figure in table.values() if figure.family]
    # A label that changed on very few PRs could not stand out even if all of them broke.
    labels = [one for one in figures if one.family == "labels" and 0.5**one.groups.changed <= labels_alpha]
    shifts = _draw_shifts((one for one in figures if one.family == "main"), draws)

    losses = _falls(shifts, alpha - labels_alpha if labels else alpha)
    if any(label.is_lower for label in labels):
        losses |= _falls(_draw_shifts(labels, draws), labels_alpha)
    losses |= {
        one.metric for one in figures if one.chance_of_collapse is not None and one.chance_of_collapse <= labels_alpha
    }
    gains = _gains(table, shifts, alpha)
    return Movements([metric for metric in table if metric in losses], [metric for metric in table if metric in gains])


def has_fallen(figure: Figure, alpha: float) -> bool:
    """Test one figure alone."""
    return bool(_falls(_draw_shifts([figure], draws_for(alpha)), alpha))
