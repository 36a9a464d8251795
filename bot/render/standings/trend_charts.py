"""The trend's charts. One step across is one readable result."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Final

from bot.formats.comparison import ROWS, Row
from bot.formats.standings import Point, Rates, Trend
from bot.render.shared.charts import Axis, Chart, Divider, Marker, Series, Tick, axis_around

_MOST_DATES: Final = 4
_MOST_DOTS: Final = 12


def rates_by_row(trend: Trend) -> dict[Row, list[Rates]]:
    """Return every result's rates, oldest first, for the rows that have a figure in some result."""
    rows = [row for row in ROWS if any(row in point.rates for point in trend.points)]
    return {row: [point.rates.get(row, Rates(None, None)) for point in trend.points] for row in rows}


def _time_axis(points: list[Point]) -> Axis:
    """The ticks count back from the latest result, so that it always has a date."""
    step = ceil(len(points) / _MOST_DATES)
    ticks = [Tick(index, f"{points[index].at:%b %d}") for index in range(len(points) - 1, -1, -step)]
    return Axis("One step is one result", -0.5, len(points) - 0.5, ticks)


def _line(points: list[Point], values: Sequence[float | None]) -> list[tuple[float, float] | None]:
    """The line breaks where a value is missing, and at a refresh, across which figures are of different PRs."""
    line: list[tuple[float, float] | None] = []
    for index, (point, value) in enumerate(zip(points, values, strict=True)):
        if point.benchmark_changed:
            line.append(None)
        line.append(None if value is None else (index, value))
    return line


def _onsets(trend: Trend, subject: str, figures: Mapping[str, Sequence[float | None]]) -> list[Marker]:
    """Return a ring for the subject's loss, on the line of the figure that fell, or else on the chart's last line."""
    markers = []
    for loss in trend.drift.losses if trend.drift else []:
        fallen_subject, _, measure = loss.metric.partition(".")
        if fallen_subject != subject or loss.label:  # No chart shows a single label.
            continue
        values = figures.get((measure or subject).capitalize()) or list(figures.values())[-1]
        index = [(point.sha, point.at) for point in trend.points].index((loss.began_sha, loss.began_at))
        value = values[index]
        if value is not None:
            markers.append(Marker(f"Estimated start: {loss.began_sha[:7]}", index, value))
    return markers


def _chart(trend: Trend, subject: str, figures: Mapping[str, Sequence[float | None]], first_color: int) -> Chart:
    points = trend.points
    known = [value for values in figures.values() for value in values if value is not None]
    series = [
        Series(name, color, _line(points, values), has_dots=len(points) <= _MOST_DOTS)
        for color, (name, values) in enumerate(figures.items(), first_color)
        if any(value is not None for value in values)
    ]
    return Chart(
        f"{' and '.join(figures)} over time. A table gives the same figures.",
        _time_axis(points),
        axis_around("", known),
        series,
        _onsets(trend, subject, figures),
        [Divider("New benchmark", index - 0.5) for index, point in enumerate(points) if point.benchmark_changed],
    )


def score_chart(trend: Trend) -> Chart:
    """Chart the score and, unless a scope makes silence a no, the coverage. The trend must have a point."""
    figures: dict[str, Sequence[float | None]] = {"Score": [point.score for point in trend.points]}
    if trend.scope is None:
        figures["Coverage"] = [point.report.coverage.coverage for point in trend.points]
    return _chart(trend, "score", figures, first_color=0)


def row_chart(trend: Trend, row: Row, rates: list[Rates]) -> Chart:
    figures = {"Precision": [one.precision for one in rates], "Recall": [one.recall for one in rates]}
    return _chart(trend, row, figures, first_color=2)
