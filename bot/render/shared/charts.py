"""What the `line_chart` macro in charts.html.j2 draws. The macro places the values on their axes."""

from collections.abc import Sequence
from itertools import count
from math import ceil, floor
from typing import Final, NamedTuple

_ROUND_STEPS: Final = (1, 2, 5)
_MOST_GAPS: Final = 5
_MARGIN: Final = 0.02


class Tick(NamedTuple):
    value: float
    label: str


class Axis(NamedTuple):
    """`low` must be less than `high`. Six short ticks fit across a phone's screen."""

    title: str
    low: float
    high: float
    ticks: Sequence[Tick]

    def place(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 100."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class Series(NamedTuple):
    """A line through (x, y) points, which None breaks. It is cut off where it leaves the axes.

    `color` is the N of a `.color-N` class in page.css. Without `has_line`, only the points are drawn.
    """

    name: str
    color: int
    points: Sequence[tuple[float, float] | None]
    has_dots: bool = False
    has_line: bool = True

    def stretches(self) -> list[list[tuple[float, float]]]:
        """Return the unbroken parts of the line."""
        stretches: list[list[tuple[float, float]]] = [[]]
        for point in self.points:
            if point is None:
                stretches.append([])
            else:
                stretches[-1].append(point)
        return [stretch for stretch in stretches if stretch]


class Marker(NamedTuple):
    """A ring around one point. Its name stands in the legend, where it cannot cover other text."""

    name: str
    x: float
    y: float


class Divider(NamedTuple):
    """An upright line. Its name stands in the legend."""

    name: str
    x: float


class Pin(NamedTuple):
    """A short label for a point. Labels stand in a column beside the chart, evenly spaced, so none can cover another.

    A thin line joins each to its point. Give the highest first.
    """

    label: str
    x: float
    y: float


class Chart(NamedTuple):
    """`description` is read out in place of the drawing."""

    description: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    markers: Sequence[Marker] = ()
    dividers: Sequence[Divider] = ()
    pins: Sequence[Pin] = ()


def percent_axis(title: str, low: float, high: float) -> Axis:
    """Make an axis with round ticks that covers two fractions of at most 1. A score can be far below 0."""
    for step in (digit * 10**power for power in count(-1) for digit in _ROUND_STEPS):
        first, last = floor(100 * low / step), ceil(100 * high / step)
        if last - first <= _MOST_GAPS:
            break
    if first == last:
        first, last = (first - 1, last) if first else (0, 1)
    ticks = [Tick(index * step / 100, f"{index * step:g}%") for index in range(first, last + 1)]
    return Axis(title, ticks[0].value, ticks[-1].value, ticks)


def axis_around(title: str, values: Sequence[float]) -> Axis:
    """Make a percent axis with a margin, which keeps a wobble of a fraction of a point from filling the chart.

    It goes below 0 only where a value does.
    """
    low = min(values) - _MARGIN
    return percent_axis(title, low if min(values) < 0 else max(0, low), min(1, max(values) + _MARGIN))
