"""One agent over time: in the terminal, as a page and as a badge."""

from collections.abc import Iterator
from typing import Final, NamedTuple, cast

from rich.console import RenderableType
from rich.text import Text

from bot.formats.comparison import SCORE, Metric, Subject
from bot.formats.standings import Loss, Point, Rates, Trend, Unreadable
from bot.render.outcome.sentences import FIGURE_NAMES
from bot.render.shared.charts import Chart
from bot.render.shared.pages import render_page
from bot.render.shared.terminal import draw, table
from bot.render.shared.text import counted, define_score, describe_score, display_name, name_rows, one_line, percent
from bot.render.standings.trend_charts import rates_by_row, row_chart, score_chart

_SCORE_KEY: Final = "The score is the gate's: {}. Each assessment is the gate's, against the readable result before."
_RATES_KEY: Final = "Recall counts an unanswered PR as a miss."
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
    began_on: str


class RowFigures(NamedTuple):
    """An action, or the label names. `results` pairs each commit with its rates, newest first."""

    name: str
    chart: Chart
    results: list[tuple[str, Rates]]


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
        f"The last readable result, of {last.at:%Y-%m-%d}, scored {describe_score(last.score)}{drifted}.",
        "unknown",
    )


def _describe_reach(trend: Trend) -> str:
    """Say what was tested. No result is compared with one of another benchmark."""
    refreshes = [index for index, point in enumerate(trend.points) if point.benchmark_changed]
    earlier = len(trend.points) - 1 - max(refreshes, default=0)
    reach = "There is no earlier result on this benchmark to test the latest against."
    if earlier:
        reach = f"The latest result could be tested against {counted(earlier, 'earlier result')} on its benchmark."
    if refreshes and trend.drift:
        reach += f" Changes on {counted(len(refreshes), 'earlier benchmark')} count too."
    for point in trend.points:
        if point.kept and point.kept.too_few_for:
            reach += (
                f" The refresh at {point.sha[:7]} kept {counted(point.kept.prs, 'PR')}, "
                f"too few to test that step for {name_rows(point.kept.too_few_for)}."
            )
    return reach


def _lead(trend: Trend) -> Lead:
    if trend.is_stale:
        return _stale_lead(trend)
    score, reach = f"Score {describe_score(trend.points[-1].score)}.", _describe_reach(trend)
    if trend.drift is None:
        return Lead(score, reach)
    if trend.drift.confirmed:
        return Lead(f"{score} Drift confirmed.", reach, "regressed")
    return Lead(f"{score} No confirmed drift.", reach)


def _name_figure(loss: Loss) -> str:
    if loss.label:
        return one_line(f"The F1 of the label “{loss.label}” in {loss.repo}", 300)
    subject, _, measure = loss.metric.partition(".")
    if name := FIGURE_NAMES.get(Metric(cast(Subject, subject), measure or "f1")):
        return f"The {name.removeprefix('the ')}"
    return f"The {'F1' if measure == 'f1' else measure.replace('_', ' ')} of {name_rows([subject])}"


def _describe_loss(loss: Loss) -> LossLine:
    fall = (
        f"{_name_figure(loss)} fell from {percent(loss.best)} ({loss.best_sha[:7]}) "
        f"to {percent(loss.latest)} ({loss.latest_sha[:7]}), on the same {counted(loss.prs, 'PR')}."
    )
    if points := round(100 * loss.fall_elsewhere, 1):
        movement = f"fell by {points} points more" if points > 0 else f"rose by {-points} points"
        fall += f" On other benchmarks it {movement}."
    return LossLine(fall, loss.began_sha, f"{loss.began_at:%Y-%m-%d}")


def _losses(trend: Trend) -> list[LossLine]:
    """The score's loss comes first, as its chart does."""
    losses = trend.drift.losses if trend.drift else []
    return [_describe_loss(loss) for loss in sorted(losses, key=lambda loss: loss.metric != SCORE.name)]


def _row(run: Point | Unreadable) -> ResultRow:
    day = f"{run.at:%Y-%m-%d}"
    if isinstance(run, Unreadable):
        return ResultRow(run.sha, day, "–", "–", "unreadable", "unknown")
    assessment = "new benchmark" if run.benchmark_changed else (run.assessment or "–").replace("_", " ")
    coverage = percent(run.report.coverage.coverage)
    return ResultRow(run.sha, day, describe_score(run.score), coverage, assessment, _TONES.get(assessment, ""))


def _title(trend: Trend, agent_id: str) -> str:
    return one_line(f"{agent_id} on {trend.repo}, branch {trend.branch}", 1000)


def _figures_by_row(trend: Trend) -> list[RowFigures]:
    commits = [point.sha[:7] for point in trend.points]
    return [
        RowFigures(display_name(row), row_chart(trend, row, rates), list(zip(commits, rates, strict=True))[::-1])
        for row, rates in rates_by_row(trend).items()
    ]


def _rates_table(trend: Trend) -> RenderableType:
    def cell(rates: Rates) -> str:
        return "/".join("–" if value is None else f"{100 * value:.0f}" for value in (rates.precision, rates.recall))

    by_row = rates_by_row(trend)
    rows = [
        [point.sha[:7], *(cell(rates[index]) for rates in by_row.values())] for index, point in enumerate(trend.points)
    ]
    return table(["Commit", *(display_name(row).replace(" ", "\n") for row in by_row)], rows[::-1])


def _terminal_parts(trend: Trend, agent_id: str) -> Iterator[RenderableType]:
    lead = _lead(trend)
    yield _title(trend, agent_id)
    yield Text.assemble((lead.headline, f"bold {_TERMINAL_STYLES[lead.tone]}"), f" {lead.detail}")
    for loss in _losses(trend):
        yield f"- {loss.fall} The loss is estimated to have begun at {loss.began_sha[:7]}, on {loss.began_on}."
    for leak in trend.known_leaks:
        yield f"\n{leak}"
    for run in reversed(trend.unreadable):
        yield f"\nThe result of {run.sha[:7]} cannot be read. {one_line(run.cause, 1000)}"
    if not trend.points:
        return
    coverage = ["Coverage"] if trend.scope is None else []
    columns = ["Commit", "Date", "Assessment", "Score", *coverage]
    rows: list[list[str | Text]] = [
        [row.sha[:7], row.day, Text(row.assessment, _TERMINAL_STYLES[row.tone]), row.score, row.coverage]
        for row in map(_row, _newest_first(trend))
    ]
    yield ""
    yield table(columns, [row[: len(columns)] for row in rows], 3)
    yield Text("\nPrecision/recall, in %", "bold")
    yield _rates_table(trend)
    yield Text(f"\n{_SCORE_KEY.format(define_score(trend.scope))} {_RATES_KEY}", "dim")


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
        figures_by_row=_figures_by_row(trend),
        has_coverage=trend.scope is None,
        score_key=_SCORE_KEY.format(define_score(trend.scope)),
        rates_key=_RATES_KEY,
    )


def badge(trend: Trend) -> dict[str, object]:
    """Return a shields.io endpoint file. It shows no score that may be out of date."""
    if trend.is_stale:
        message, color = "newest result unreadable", "red" if _is_drifting(trend) else "orange"
    elif _is_drifting(trend):
        message, color = f"{describe_score(trend.points[-1].score)}, drifting", "red"
    else:
        message, color = describe_score(trend.points[-1].score), "red" if trend.points[-1].score < 0 else "blue"
    return {"schemaVersion": 1, "label": "paretobot", "message": message, "color": color}
