"""One agent over time: in the terminal, as a page and as a badge."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from rich.console import RenderableType
from rich.text import Text

from bot.formats.comparison import SCORE, Metric
from bot.formats.standings import Loss, Point, Trend, Unreadable
from bot.render.shared.pages import render_page
from bot.render.shared.terminal import draw, table
from bot.render.shared.text import counted, define_score, name_rows, one_line, percent
from bot.render.standings.trend_charts import action_charts, actions_of, score_chart

_SCORE_KEY: Final = "The score is the gate's: {}. Each assessment is the gate's, against the readable result before."
_ACTIONS_KEY: Final = "Each action's precision and recall count only the PRs that the agent answered."
_TERMINAL_STYLES: Final = {"regressed": "red", "improved": "green", "unknown": "yellow", "": ""}
_TONES: Final = {"better": "improved", "worse": "regressed"}


class Lead(NamedTuple):
    """What a reader must learn first. `tone` is a class of the page."""

    headline: str
    detail: str
    tone: str = ""


class LossLine(NamedTuple):
    """A loss in words. The commit where it began stands apart, so that the page can link it."""

    fall: str
    began_sha: str


class ResultRow(NamedTuple):
    sha: str
    day: str
    score: str
    coverage: str
    assessment: str
    tone: str


def _is_drifting(trend: Trend) -> bool:
    return trend.drift is not None and trend.drift.confirmed


def _newest_first(trend: Trend) -> list[Point | Unreadable]:
    runs: list[Point | Unreadable] = [*trend.points, *trend.unreadable]
    return sorted(runs, key=lambda run: (run.at, run.run_id), reverse=True)


def _stale_lead(trend: Trend) -> Lead:
    if not trend.points:
        return Lead("No stored result can be read.", "The score and any drift are unknown.", "unknown")
    last = trend.points[-1]
    newer = _newest_first(trend).index(last)
    which = "result" if newer == 1 else f"{newer} results"
    drifted = ", and had drifted" if _is_drifting(trend) else ""
    return Lead(
        f"The newest {which} cannot be read.",
        "Today's score and any new drift are unknown. "
        f"The last readable result, of {last.at:%Y-%m-%d}, scored {percent(last.score)}{drifted}.",
        "unknown",
    )


def _lead(trend: Trend) -> Lead:
    if trend.is_stale:
        return _stale_lead(trend)
    score = f"Score {percent(trend.points[-1].score)}."
    if trend.drift is None:
        return Lead(score, "There is no earlier result on any of these PRs to test for drift.")
    if trend.drift.confirmed:
        return Lead(f"{score} Drift confirmed.", "The latest result is below an earlier one beyond noise.", "regressed")
    earlier = counted(len(trend.points) - 1, "earlier result")
    return Lead(f"{score} No confirmed drift.", f"No loss stands out from noise and fails the gate, over {earlier}.")


def _name_metric(metric: Metric) -> str:
    if metric == SCORE:
        return "The score"
    return f"The {'F1' if metric.measure == 'f1' else metric.measure} of {name_rows([metric.subject])}"


def _describe_loss(loss: Loss) -> LossLine:
    fall = (
        f"{_name_metric(Metric.parse(loss.metric))} fell from its best of {percent(loss.best)} ({loss.best_sha[:7]}) "
        f"to {percent(loss.latest)}, on {counted(loss.prs, 'PR')} in common."
    )
    return LossLine(fall, loss.began_sha)


def _losses(trend: Trend) -> list[LossLine]:
    return [_describe_loss(loss) for loss in trend.drift.losses] if trend.drift else []


def _row(run: Point | Unreadable) -> ResultRow:
    day = f"{run.at:%Y-%m-%d}"
    if isinstance(run, Unreadable):
        return ResultRow(run.sha, day, "–", "–", "unreadable", "unknown")
    assessment = "new benchmark" if run.benchmark_changed else (run.assessment or "–").replace("_", " ")
    coverage = percent(run.report.coverage.coverage)
    return ResultRow(run.sha, day, percent(run.score), coverage, assessment, _TONES.get(assessment, ""))


def _title(trend: Trend, agent_id: str) -> str:
    return one_line(f"{agent_id} on {trend.repo}, branch {trend.branch}", 1000)


def _actions_table(trend: Trend) -> RenderableType:
    def whole_percent(value: float | None) -> str:
        return "–" if value is None else f"{100 * value:.0f}"

    actions = actions_of(trend)
    rows = []
    for point in reversed(trend.points):
        scores = [point.report.per_action[action] for action in actions]
        rows.append([point.sha[:7], *(f"{whole_percent(one.precision)}/{whole_percent(one.recall)}" for one in scores)])
    return table(["Commit", *actions], rows)


def _terminal_parts(trend: Trend, agent_id: str) -> Iterator[RenderableType]:
    lead = _lead(trend)
    yield _title(trend, agent_id)
    yield Text.assemble((lead.headline, f"bold {_TERMINAL_STYLES[lead.tone]}"), f" {lead.detail}")
    for loss in _losses(trend):
        yield f"- {loss.fall} It began at {loss.began_sha[:7]}."
    for leak in trend.known_leaks:
        yield f"\n{leak}"
    for run in reversed(trend.unreadable):
        yield f"\nThe result of {run.sha[:7]} cannot be read. {one_line(run.cause, 1000)}"
    if not trend.points:
        return
    rows: list[list[str | Text]] = [
        [row.sha[:7], row.day, Text(row.assessment, _TERMINAL_STYLES[row.tone]), row.score, row.coverage]
        for row in map(_row, _newest_first(trend))
    ]
    yield ""
    yield table(["Commit", "Date", "Assessment", "Score", "Coverage"], rows, 3)
    yield Text("\nPrecision/recall, in %", "bold")
    yield _actions_table(trend)
    yield Text(f"\n{_SCORE_KEY.format(define_score(trend.scope))} {_ACTIONS_KEY}", "dim")


def render_trend_text(trend: Trend, agent_id: str) -> str:
    return draw(_terminal_parts(trend, agent_id))


def render_trend_page(trend: Trend, agent_id: str, server_url: str) -> str:
    return render_page(
        "trend.html.j2",
        title=_title(trend, agent_id),
        repo_url=f"{server_url}/{trend.repo}",
        trend=trend,
        lead=_lead(trend),
        losses=_losses(trend),
        rows=[_row(run) for run in _newest_first(trend)],
        score_chart=score_chart(trend) if trend.points else None,
        action_charts=action_charts(trend),
        score_key=_SCORE_KEY.format(define_score(trend.scope)),
        actions_key=_ACTIONS_KEY,
    )


def badge(trend: Trend) -> dict[str, object]:
    """Return a shields.io endpoint file. It shows no score that may be out of date."""
    if trend.is_stale:
        message, color = "newest result unreadable", "red" if _is_drifting(trend) else "orange"
    elif _is_drifting(trend):
        message, color = f"{percent(trend.points[-1].score)}, drifting", "red"
    else:
        message, color = percent(trend.points[-1].score), "blue"
    return {"schemaVersion": 1, "label": "paretobot", "message": message, "color": color}
