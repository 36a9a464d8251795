"""The leaderboard's chart of score against cost per PR."""

from math import ceil, floor, log10
from string import ascii_uppercase
from typing import Final

from bot.formats.standings import Standing
from bot.render.shared.charts import Axis, Chart, Pin, Series, Tick, axis_around

# Labels such as $0.0001 are wide, and no more than these fit across a phone.
_MOST_GAPS: Final = 3


def _power_of(cost: float) -> float:
    """The logarithm is rounded, since a mean of many costs of 0.01 can come out as 0.00999…"""
    return round(log10(cost), 6)


def dollars(amount: float) -> str:
    """Write an amount with its cents, and with two significant digits however small it is."""
    decimals = max(2, 1 - floor(_power_of(amount))) if amount > 0 else 2
    return f"${amount:,.{decimals}f}"


def _cost_axis(costs: list[float]) -> Axis:
    """Make an axis of powers of ten. A cost of 0 has no logarithm, so it gets a tick of its own at the left end."""
    powers = [_power_of(cost) for cost in costs if cost > 0]
    if not powers:
        return Axis("Cost per PR", 0, 1, [Tick(0, "$0")])
    has_free = len(powers) < len(costs)
    first = floor(min(powers))
    span = max(1, ceil(max(powers)) - first)
    step = ceil(span / (_MOST_GAPS - 1 if has_free else _MOST_GAPS))
    ticks = [Tick(power, f"${10**power:,.{max(0, -power)}f}") for power in range(first, first + span + step, step)]
    if has_free:
        ticks.insert(0, Tick(first - step, "$0"))
    return Axis("Cost per PR, on a log scale", ticks[0].value, ticks[-1].value, ticks)


def _letter(index: int) -> str:
    """Return A to Z, then AA, BB and so on. A rank would not do, as two agents can share one."""
    rounds, place = divmod(index, len(ascii_uppercase))
    return ascii_uppercase[place] * (rounds + 1)


def cost_chart(rows: list[Standing], floor_score: float) -> Chart:
    """Chart agents that have a cost. They come best first, and the pins are in the same order."""
    across = _cost_axis([row.cost_per_pr or 0 for row in rows])

    def place(row: Standing) -> tuple[float, float]:
        return (_power_of(row.cost_per_pr) if row.cost_per_pr else across.low), row.score

    scores = [floor_score, *(row.score for row in rows)]
    series = [
        Series("Best buys", 0, [place(row) for row in rows if row.is_best_buy], has_dots=True),
        Series("Not a best buy", 5, [place(row) for row in rows if not row.is_best_buy], has_line=False),
        Series("The floor, which is free", 1, [(across.low, floor_score), (across.high, floor_score)]),
    ]
    return Chart(
        "Each agent's score against its cost per PR. The table gives the same figures.",
        across,
        axis_around("Score", scores),
        [one for one in series if one.points],
        pins=[Pin(_letter(index), *place(row)) for index, row in enumerate(rows)],
    )
