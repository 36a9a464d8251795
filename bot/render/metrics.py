"""The gate's figures, as a sentence names them."""

from collections.abc import Iterable

from bot.formats.comparison import LABELS, SCORE, Metric
from bot.render.text import CHOSEN_LABELS, listed


def name_metric(metric: Metric) -> str:
    if metric == SCORE:
        return "the score"
    figure = "F1" if metric.measure == "f1" else metric.measure
    return f"the {figure} of the {CHOSEN_LABELS}" if metric.subject == LABELS else f"{metric.subject} {figure}"


def name_metrics(metrics: Iterable[Metric]) -> str:
    """Name the actions' figures. An F1 is named only where neither of its two parts says the same already."""
    of_actions = [metric for metric in metrics if metric != SCORE]
    explained = {metric.subject for metric in of_actions if metric.measure != "f1"}
    return listed([name_metric(one) for one in of_actions if one.measure != "f1" or one.subject not in explained])
