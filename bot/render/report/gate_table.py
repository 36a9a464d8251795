"""The gate's table as rows of the report: every figure that was tested, and whether it moved beyond noise."""

from msgspec import Struct

from bot.formats.comparison import NET_BENEFIT, SCORE, Metric
from bot.render.outcome.sentences import name_metric
from bot.render.shared.text import describe_score, one_line, percent
from bot.scoring.compare.outcome import Compared, Outcome, is_partial


class GateRow(Struct):
    """`key` is the figure's name in the JSON. `moved` is "fell", "rose", or empty where the change is within noise."""

    name: str
    key: str
    baseline: str
    candidate: str
    moved: str


def _describe_value(metric: Metric, value: float | None) -> str:
    return describe_score(value) if value is not None and metric in (SCORE, NET_BENEFIT) else percent(value)


def gate_rows(outcome: Outcome) -> list[GateRow]:
    """Return the tested figures that have a value. Single labels have their own table, so only fallen ones are here.

    A partial result has no rows, since the choice of its PRs can bias the test.
    """
    if not isinstance(outcome, Compared) or is_partial(outcome):
        return []
    moves = dict.fromkeys(outcome.gains, "rose") | dict.fromkeys(outcome.losses, "fell")
    rows = []
    for metric, figure in outcome.table.items():
        before, after = figure.values["old"], figure.values["new"]
        is_shown = figure.family and not metric.label and (before, after) != (None, None)
        if is_shown or metric in moves:
            name = f"the label “{one_line(metric.label)}”" if metric.label else name_metric(metric)
            values = _describe_value(metric, before), _describe_value(metric, after)
            rows.append(GateRow(name, one_line(metric.name), *values, moves.get(metric, "")))
    return rows
