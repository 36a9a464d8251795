"""The trend's charts. One step across is one readable result."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Final

from bot.formats.base import ACTIONS, Action
from bot.formats.standings import Point, Trend
from bot.render.shared.charts import Axis, Chart, Divider, Marker, Series, Tick, percent_axis

_MOST_DATES: Final = 4
_MOST_DOTS: Final = 12


def actions_of(trend: Trend) -> list[Action]:
    """Return the actions that have a figure in some result."""

    def has_figure(point: Point, action: Action) -> bool:
        score = point.report.per_action[action]
        return score.precision is not None or score.recall is not None

    return [action for action in ACTIONS if any(has_figure(point, action) for point in trend.points)]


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


def _place_of_onset(points: list[Point], sha: str, values: Sequence[float | None]) -> int:
    """A weekly run scores a commit again, so take the first of the commit's results at which the line falls."""
    places = [index for index, point in enumerate(points) if point.sha == sha]
    falls = [index for index in places if index > 0 and (values[index] or 0) < (values[index - 1] or 0)]
    return (falls or places)[0]


def _onsets(trend: Trend, subject: str, figures: Mapping[str, Sequence[float | None]]) -> list[Marker]:
    """Return a ring for the subject's loss, on the line of the figure that fell, or else on the chart's last line."""
    markers = []
    for loss in trend.drift.losses if trend.drift else []:
        fallen_subject, _, measure = loss.metric.partition(".")
        if fallen_subject != subject:
            continue
        values = figures.get((measure or subject).capitalize()) or list(figures.values())[-1]
        index = _place_of_onset(trend.points, loss.began_sha, values)
        value = values[index]
        if value is not None:
            markers.append(Marker(f"Loss began at {loss.began_sha[:7]}", index, value))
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
        # The margin keeps a wobble of a fraction of a point from filling the chart.
        percent_axis("", max(0, min(known) - 0.02), min(1, max(known) + 0.02)),
        series,
        _onsets(trend, subject, figures),
        [Divider("New benchmark", index - 0.5) for index, point in enumerate(points) if point.benchmark_changed],
    )


def score_chart(trend: Trend) -> Chart:
    """Chart the score and the coverage. The trend must have a point."""
    scores = [point.score for point in trend.points]
    coverages = [point.report.coverage.coverage for point in trend.points]
    return _chart(trend, "score", {"Score": scores, "Coverage": coverages}, first_color=0)


def action_charts(trend: Trend) -> dict[Action, Chart]:
    charts = {}
    for action in actions_of(trend):
        scores = [point.report.per_action[action] for point in trend.points]
        figures = {"Precision": [score.precision for score in scores], "Recall": [score.recall for score in scores]}
        charts[action] = _chart(trend, action, figures, first_color=2)
    return charts
