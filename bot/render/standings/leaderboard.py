"""Agents side by side on one benchmark: in the terminal, in Markdown and as a page."""

from typing import Final, NamedTuple

from rich.text import Text

from bot.formats.base import REPORT_MARKER
from bot.formats.standings import Leaderboard, Standing
from bot.render.shared.charts import percent_axis
from bot.render.shared.markdown import render_builtin
from bot.render.shared.pages import render_page
from bot.render.shared.terminal import draw, table
from bot.render.shared.text import TrustedText, counted, define_score, describe_score, listed, one_line, percent
from bot.render.standings.cost_chart import cost_chart, dollars

_TIE_KEY: Final = "≈ marks the best and all that cannot be told from it."
_BEST_BUY_KEY: Final = (
    "★ marks a best buy: it beats the floor, and no agent with a known cost scores as much for less, "
    "or more for as little."
)
_HARM_KEY: Final = "An agent whose closes do more harm than good does not beat the floor, whatever its score."
_PARTIAL_KEY: Final = (
    "A partial cost is the mean of only those PRs for which the agent reported one. "
    "Below 90% of them, it counts for neither a best buy nor the pick."
)


class Entry(NamedTuple):
    """One row in words. Only `name` is outside text."""

    standing: Standing
    rank: TrustedText
    name: str
    score: TrustedText
    interval: TrustedText
    coverage: TrustedText
    right_closes: TrustedText
    merged_prs_closed: TrustedText
    cost: TrustedText
    cost_note: TrustedText


class Lead(NamedTuple):
    """What a reader must learn first. `pick` is an agent's name, which is outside text."""

    pick: str | None
    reason: TrustedText


def _entry(row: Standing) -> Entry:
    unreported = "free" if row.rank is None else "n/a"
    cost = unreported if row.cost_per_pr is None else dollars(row.cost_per_pr)
    cost_note = f"partial: {row.costed_prs:,} of {counted(row.asked_prs, 'PR')}" if row.is_cost_partial else ""
    dash = " to " if row.low < 0 else "–"  # A dash between negative numbers would read as a sign.
    return Entry(
        standing=row,
        rank=TrustedText(f"{row.rank or '–'}{' ≈' if row.tied_with_best else ''}"),
        name=one_line(row.name, len(row.name) + 1),  # Names often differ only at the end, so none is cut.
        score=TrustedText(describe_score(row.score)),
        interval=TrustedText(f"{100 * row.low:.1f}{dash}{100 * row.high:.1f}"),
        coverage=TrustedText(percent(row.report.coverage.coverage)),
        right_closes=TrustedText(f"{row.right_closes or 0:,}"),
        merged_prs_closed=TrustedText(f"{row.merged_prs_closed or 0:,}"),
        cost=TrustedText(f"★ {cost}" if row.is_best_buy else cost),
        cost_note=TrustedText(cost_note),
    )


def _does_harm(row: Standing) -> bool:
    return (row.net_benefit or 0) < 0


def _floor(board: Leaderboard) -> Standing:
    return next(row for row in board.standings if row.rank is None)


def _explain_pick(board: Leaderboard, pick: Standing) -> str:
    best, score = board.standings[0], percent(pick.score)
    if pick is best and not pick.tied_with_best:
        return f"At {score}, it is ahead of all others beyond noise."
    if pick is best:
        rivals = counted(sum(row.tied_with_best for row in board.standings[1:]), "other")
        return f"It has the best score, {score}, but is no clear winner: {rivals} cannot be told from it."
    if best.beats_floor:
        return (
            f"Its {score} cannot be told from the best score, {percent(best.score)}, and it costs "
            f"{dollars(pick.cost_per_pr or 0)} a PR against {dollars(best.cost_per_pr or 0)}."
        )
    return f"It scores {score}, and beats the floor beyond noise, which the best score does not."


def _lead(board: Leaderboard) -> Lead:
    pick = next((row for row in board.standings if row.name == board.pick), None)
    if pick:
        return Lead(_entry(pick).name, TrustedText(_explain_pick(board, pick)))
    floor = _floor(board)
    is_ahead = any(row.score > floor.score and not _does_harm(row) for row in board.standings)
    how = " beyond noise" if is_ahead else ""
    reason = f"No agent beats the floor{how}: the same answer to every PR is free, and scores {percent(floor.score)}."
    return Lead(None, TrustedText(reason))


def _describe_benchmark(board: Leaderboard) -> str:
    days = f" from {board.first_day} to {board.last_day}" if board.first_day else ""
    return f"Benchmark {board.snapshot_ref[:12]}: {counted(board.prs, 'settled PR')}{days}."


def _key(board: Leaderboard) -> str:
    """Explain the score, and only those marks that the table has."""
    sentences = [f"The score is the gate's: {define_score(board.scope, board.wrong_close)}."]
    if any(_does_harm(row) and row.score > _floor(board).score for row in board.standings):
        sentences.append(_HARM_KEY)
    if any(row.tied_with_best for row in board.standings):
        sentences.append(_TIE_KEY)
    if any(row.is_best_buy for row in board.standings):
        sentences.append(_BEST_BUY_KEY)
    if any(row.is_cost_partial for row in board.standings):
        sentences.append(_PARTIAL_KEY)
    return " ".join(sentences)


def _has_costs(board: Leaderboard) -> bool:
    return any(row.cost_per_pr is not None for row in board.standings)


def _title(board: Leaderboard) -> str:
    repos = listed([one_line(repo) for repo in board.repos])
    return f"Leaderboard on {repos}" if repos else "Leaderboard"


def _as_text(board: Leaderboard, entries: list[Entry]) -> str:
    columns = ["Rank", "Agent", "Score", "95%\ninterval"]
    rows: list[list[str]] = [
        [entry.rank, entry.name, entry.score.replace("never ", "never\n"), entry.interval.replace("to ", "to\n")]
        for entry in entries
    ]
    if board.scope is None:
        columns.append("Coverage")
        for row, entry in zip(rows, entries, strict=True):
            row.append(entry.coverage)
    if board.wrong_close is not None:
        columns += ["Right\ncloses", "Merged\nPRs\nclosed"]
        for row, entry in zip(rows, entries, strict=True):
            row += [entry.right_closes, entry.merged_prs_closed]
    if _has_costs(board):
        columns.append("Cost per PR")
        for row, entry in zip(rows, entries, strict=True):
            row.append(f"{entry.cost}\n{entry.cost_note}".strip().replace(": ", ":\n"))
    grid = table(columns, rows, 2)
    for column in grid.columns:
        column.no_wrap = column.header != "Agent"
    lead = _lead(board)
    heading: list[str | Text] = [
        Text(_title(board), "bold"),
        _describe_benchmark(board),
        Text(f"Pick: {lead.pick}. {lead.reason}" if lead.pick else lead.reason),
        *board.known_leaks,
    ]
    return draw([*heading, "", grid, "", Text(_key(board), "dim")])


def render_leaderboard(board: Leaderboard, format_: str) -> str:
    """Render as `text`, `markdown` or `html`."""
    entries = [_entry(row) for row in board.standings]
    if format_ == "text":
        return _as_text(board, entries)
    content = {
        "benchmark": TrustedText(_describe_benchmark(board)),
        "lead": _lead(board),
        "leaks": [TrustedText(leak) for leak in board.known_leaks],
        "entries": entries,
        "has_coverage": board.scope is None,
        "has_closes": board.wrong_close is not None,
        "has_costs": _has_costs(board),
        "key": TrustedText(_key(board)),
    }
    if format_ == "markdown":
        return REPORT_MARKER + render_builtin("leaderboard.md.j2", repos=board.repos, **content)
    costed = [entry for entry in entries if entry.standing.cost_per_pr is not None]
    floor = _floor(board).score
    chart = cost_chart([entry.standing for entry in costed], floor) if costed else None
    bars = percent_axis("", min(0, *(row.low for row in board.standings)), 1)
    return render_page(
        "leaderboard.html.j2",
        scripts=(),
        title=_title(board),
        floor=floor,
        bars=bars,
        costed=costed,
        chart=chart,
        **content,
    )
