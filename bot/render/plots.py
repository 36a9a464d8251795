"""Charts as inline SVG, drawn by pygal and styled by the page."""

from functools import partial
from typing import Any, Final
from xml.etree import ElementTree

import pygal
from markupsafe import Markup
from pygal.etree import etree

from bot.formats.base import ACTIONS
from bot.formats.result import Report
from bot.formats.standings import Leaderboard, Trend
from bot.render.text import one_line

_PERCENTS: Final = [{"value": step / 4, "label": f"{step * 25}%"} for step in range(5)]
_ARROW: Final = (
    '<marker id="arrow-{0}" class="color-{0}" viewBox="0 0 10 10" refX="13" refY="5" markerWidth="5.5" '
    'markerHeight="5.5" orient="auto"><path d="M0 0L10 5L0 10z"/></marker>'
)

etree.to_etree()  # The same output whether or not lxml is installed.


def _chart(**options: object) -> Any:
    defaults = {"width": 520, "height": 420, "show_legend": False, "show_x_guides": True, "truncate_label": -1}
    return pygal.XY(js=[], css=[], margin=8, margin_right=24, no_data_text="Nothing to draw", **{**defaults, **options})


def _svg(chart: Any, description: str) -> Markup:
    """Without pygal's script, styles, dates and random ids: the page is static and the same on every run."""
    root = chart.render_tree()
    for parent in list(root.iter()):
        for child in list(parent):
            if child.tag in (ElementTree.Comment, "script", "style", "desc", "title"):
                parent.remove(child)
    root.attrib = {"viewBox": root.get("viewBox"), "class": "chart", "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _place_name(action: str, is_left: bool, level: int, root: ElementTree.Element) -> ElementTree.Element:
    for text in root.iterfind(f".//text[@class='label'][.='{action}']"):
        text.attrib |= {"dx": "-24" if is_left else "-8", "dy": str(-30 - 14 * level)}
        text.set("text-anchor", "end" if is_left else "start")
    return root


def precision_recall(reports: list[Report]) -> Markup:
    """For each action, an arrow from the baseline (hollow) to the candidate (solid)."""
    chart = _chart(
        range=(0, 1),
        xrange=(0, 1),
        x_labels=_PERCENTS,
        y_labels=_PERCENTS,
        x_title="Recall",
        y_title="Precision",
        margin_top=24,
        print_labels=True,
        defs=[_ARROW.format(index) for index in range(len(ACTIONS))],
    )
    ends: list[tuple[float, float]] = []
    for action in ACTIONS:
        scores = [report.per_action[action] for report in reports]
        # An action that was never proposed has no precision; it is drawn at the origin.
        points: list[dict[str, Any]] = [
            {"value": (score.recall, score.precision or 0), "node": {"r": 5, "data-side": "old"}}
            for score in scores
            if score.recall is not None
        ]
        if points:
            (recall, precision), last = points[-1]["value"], points[-1]
            # Names of actions that end on one spot are stacked, and those near the right edge go to the left.
            neighbours = sum(abs(recall - x) < 0.25 and abs(precision - y) < 0.04 for x, y in ends)
            ends.append((recall, precision))
            last |= {"node": {"r": 5}, "label": action}
            chart.add_xml_filter(partial(_place_name, action, recall > 0.75, neighbours))
        chart.add(action, points[-1:] if len({point["value"] for point in points}) == 1 else points)
    return _svg(chart, "Precision against recall for each action. The table gives the same figures.")


def intervals(board: Leaderboard) -> Markup:
    count = len(board.standings)
    names = [{"value": count - index, "label": one_line(row.name, 26)} for index, row in enumerate(board.standings)]
    chart = _chart(
        width=720, height=70 + 36 * count, range=(0.5, count + 0.5), xrange=(0, 1), x_labels=_PERCENTS, y_labels=names
    )
    for index, row in enumerate(board.standings):
        ends = [{"value": (end, count - index), "node": {"r": 2}} for end in (row.low, row.high)]
        chart.add("", [ends[0], {"value": (row.score, count - index), "node": {"r": 5}}, ends[1]])
    return _svg(chart, "Each agent's score with its 95% interval. The table gives the same figures.")


def over_time(trend: Trend, axis: str) -> Markup:
    """A line for each action. It breaks, at a dashed mark, where the benchmark changed."""
    points = trend.points
    step = -(-len(points) // 5)
    dates = [{"value": index, "label": f"{points[index].at:%b %d}"} for index in range(0, len(points), step)]
    chart = _chart(
        height=320,
        range=(0, 1),
        xrange=(-0.3, len(points) - 0.7),
        x_labels=dates,
        y_labels=_PERCENTS,
        allow_interruptions=True,
        dots_size=3,
    )
    for action in ACTIONS:
        line: list[tuple[float, float | None]] = []
        for index, point in enumerate(points):
            line += [(index - 0.5, None)] * point.benchmark_changed
            line.append((index, getattr(point.report.per_action[action], axis)))
        chart.add(action, line)
    changes = [index - 0.5 for index, point in enumerate(points) if point.benchmark_changed]
    chart.add("changes", [(at, end) for at in changes for end in (0, 1, None)], show_dots=False)
    return _svg(chart, f"Each action's {axis} over time. The table gives the same figures.")
