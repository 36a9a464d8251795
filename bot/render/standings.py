"""A leaderboard and a trend, in each of their formats."""

from typing import Final

from bot.formats.base import ACTIONS
from bot.formats.standings import Leaderboard, Standing, Trend
from bot.render import plots
from bot.render.markdown import render_builtin
from bot.render.pages import render_page
from bot.render.terminal import draw, table
from bot.render.text import TrustedText, counted, name_rows, one_line, percent

_BOARD_COLUMNS: Final = ["Rank", "Agent", "Score", "95% interval", "Macro F1", "Coverage", "Front", "Cost (USD)"]
_BOARD_KEY: Final = (
    "The score is macro F1 times coverage. ≈ marks an agent that cannot be told apart from the next. "
    "An agent is on the Pareto front when no other beats it somewhere without losing elsewhere."
)


def _standing(row: Standing) -> list[str]:
    rank = f"{row.rank or '–'}{' ≈' if row.tied_with_next else ''}"
    figures = (
        percent(row.score),
        f"{100 * row.low:.1f}–{100 * row.high:.1f}",
        percent(row.macro_f1),
        percent(row.report.coverage.coverage),
        "yes" if row.on_pareto_front else "no",
        "n/a" if row.cost is None else f"{row.cost:,.2f}",
    )
    return [TrustedText(rank), one_line(row.name), *map(TrustedText, figures)]


def render_leaderboard(board: Leaderboard, format_: str) -> str:
    width = len(_BOARD_COLUMNS) - all(row.cost is None for row in board.standings)
    columns, rows = list(map(TrustedText, _BOARD_COLUMNS[:width])), [_standing(row)[:width] for row in board.standings]
    title = TrustedText(f"Leaderboard on {counted(board.prs, 'settled PR')}")
    key = " ".join([*board.known_leaks, _BOARD_KEY])
    if format_ == "text":
        return draw([title, "", table(columns, rows, 2), "", key])
    content = {"title": title, "columns": columns, "rows": rows, "key": TrustedText(key)}
    if format_ == "markdown":
        return render_builtin("leaderboard.md.j2", **content)
    return render_page("leaderboard.html.j2", "", plot=plots.intervals(board), **content)


def _drift(trend: Trend) -> str:
    if (drift := trend.drift) is None:
        return "There is no earlier result on today's benchmark to test for drift."
    verdict = "Drift confirmed" if drift.confirmed else "No confirmed drift"
    fell = name_rows(drift.comparison.confirmed_losses) or "nothing"
    return f"{verdict}: against the best earlier result ({drift.best_sha[:7]}), {fell} fell beyond noise."


def render_trend(trend: Trend, format_: str) -> str:
    scores = [point.report.per_action for point in trend.points]
    shown = [action for action in ACTIONS if any(score[action].recall is not None for score in scores)]
    rows = []
    for point, score in zip(trend.points, scores, strict=True):
        pairs = (f"{percent(score[action].precision, 0)}/{percent(score[action].recall, 0)}" for action in shown)
        mark = "*" if point.benchmark_changed else ""
        cells = (pair.replace("%", "").replace("n/a", "–") for pair in pairs)
        rows.append([f"{point.at:%Y-%m-%d}", point.sha[:7] + mark, percent(point.score), *cells])
    title = f"{one_line(trend.points[-1].report.subject_id)} on {trend.repo}, branch {one_line(trend.branch)}"
    key = "Each action shows precision/recall in %. The score is macro F1 times coverage. A star marks a new benchmark."
    if format_ == "text":
        columns = ["Date", "Commit", "Score", *(action.replace("_", "_\n") for action in shown)]
        return draw([title, _drift(trend), "", table(columns, rows, 2), "", key])
    charts = {axis: plots.over_time(trend, axis) for axis in ("precision", "recall")}
    columns = ["Date", "Commit", "Score", *shown]
    return render_page(
        "trend.html.j2", title=title, drift=_drift(trend), charts=charts, columns=columns, rows=rows, key=key
    )


def badge(trend: Trend) -> dict[str, object]:
    """A shields.io endpoint file."""
    is_drifting = trend.drift is not None and trend.drift.confirmed
    message = percent(trend.points[-1].score) + (", drifting" if is_drifting else "")
    return {"schemaVersion": 1, "label": "paretobot", "message": message, "color": "red" if is_drifting else "blue"}
