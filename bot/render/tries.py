"""A partial try and the list of tries, in the terminal, as Markdown and as a page."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.formats.base import REPORT_MARKER, repos_of
from bot.formats.comparison import Scope
from bot.formats.config import WRONG_CLOSE
from bot.formats.result import Answered, Result, Unit
from bot.render.shared.text import (
    brief_reason,
    code_block,
    code_span,
    counted,
    describe_score,
    display_name,
    one_line,
    printable,
    pull_name,
)
from bot.scoring.labels import label_sets, spellings
from bot.scoring.rubric import Rubric
from bot.storage.tries import Try

_HOW_CHOSEN: Final = {"sample": "in a sample", "named": "that you named", "wrong": "that the earlier try missed"}


class Passage(Struct):
    """Outside text that is shown whole, such as a prompt. The heading is outside text too."""

    heading: str
    text: str


class Sheet(Struct, kw_only=True):
    """`lines` and `columns` are paretobot's own words. The cells of `rows` are outside text.

    `reasons` has one for each row, or none. It follows the row's last cell, and only the page shows it whole.
    """

    title: str
    lines: list[str]
    columns: list[str]
    rows: list[list[str]]
    reasons: list[str] = []
    passages: list[Passage] = []

    @property
    def brief_rows(self) -> list[list[str]]:
        return [
            [*row[:-1], one_line(f"{one_line(row[-1], 60)} — {brief_reason(reason)}")] if reason else row
            for row, reason in zip_longest(self.rows, self.reasons)
        ]


def _answer(pr: Answered | None) -> str:
    if pr is None:
        return "not asked"
    answer = display_name(pr.answer)
    return f"{answer} [{', '.join(pr.labels)}]" if pr.labels else answer


def _truth(pr: Answered, rubric: Rubric) -> str:
    if not isinstance(pr, Unit):
        return "unresolved"
    if not rubric.scores_labels:
        return display_name(pr.truth)
    (labels,) = label_sets([pr], rubric.unscored_labels)
    names = spellings([pr])
    return f"{display_name(pr.truth)} [{', '.join(names[name] for name in sorted(labels.wanted))}]"


def _answered_as(unit: Unit, old: Answered) -> Unit:
    """The earlier answer is marked by today's truth."""
    return replace(unit, answer=old.answer, labels=old.labels)


def _mark(pr: Answered, old: Answered | None, rubric: Rubric) -> str:
    if not isinstance(pr, Unit):
        return "not scored"
    flip = rubric.classify_flip(_answered_as(pr, old), pr) if old else None
    if flip in ("fixed", "newly_wrong"):
        return flip.replace("_", " ")
    return "right" if rubric.is_right(pr) else "wrong"


def _tally(result: Result, before: Mapping[str, Answered], against: Try | None, rubric: Rubric) -> str:
    line = f"Right on {sum(map(rubric.is_right, result.units)):,} of {counted(len(result.units), 'settled PR')}."
    shared = [_answered_as(unit, before[unit.work_unit_id]) for unit in result.units if unit.work_unit_id in before]
    if against and shared:
        right = sum(map(rubric.is_right, shared))
        line += f" Try {against.number} was right on {right:,} of the {len(shared):,} that it answered."
    return line


def present_partial(
    result: Result, against: Try | None, before: Mapping[str, Answered], passages: list[Passage], rubric: Rubric
) -> Sheet:
    """Set each PR's answer beside the one in `before`, which holds the answers of the try `against`."""
    has_several_repos = len(repos_of([pr.work_unit_id for pr in result.every_pr()])) > 1
    rows = []
    for pr in result.every_pr():
        old = before.get(pr.work_unit_id)
        earlier = [_answer(old)] if against else []
        name = pull_name(pr.work_unit_id, with_repo=has_several_repos)
        cells = [name, _truth(pr, rubric), *earlier, _answer(pr), _mark(pr, old, rubric), pr.title]
        rows.append([one_line(cell) for cell in cells])
    return Sheet(
        title=f"Partial try: {counted(len(rows), 'PR')} {_HOW_CHOSEN[result.partial or 'named']}",
        lines=[
            _tally(result, before, against, rubric),
            "The choice of PRs would bias an assessment, so there is none, and this try is not kept as a baseline. "
            "Leave out --sample, --pr and --wrong for a full try.",
        ],
        columns=[
            "PR",
            "Maintainers",
            *([f"Try {against.number}"] if against else []),
            "Now",
            "Outcome",
            "Title and reason",
        ],
        rows=rows,
        reasons=[printable(pr.reason.strip()) for pr in result.every_pr()],
        passages=passages,
    )


def _had_other_rule(one: Try, wrong_close: float) -> bool:
    """Say whether net benefit or the default scope may have changed this try's score since it was made."""
    if one.scope:
        may_be_affected = "close" in one.scope and "merge" not in one.scope
    else:
        may_be_affected = one.agent.startswith(("github:", "workflow:"))
    return may_be_affected and one.wrong_close != wrong_close


def present_tries(
    tries: Sequence[Try], benchmark_checksum: str, scope: Scope, wrong_close: float = WRONG_CLOSE
) -> Sheet:
    outdated = [
        one
        for one in tries
        if (one.benchmark_checksum, one.scope) != (benchmark_checksum, scope) or _had_other_rule(one, wrong_close)
    ]
    rows = []
    for one in tries:
        star = "*" if one in outdated else ""
        when = f"{one.at:%Y-%m-%d %H:%M}"
        score = "n/a" if one.score is None else describe_score(one.score)
        rows.append([str(one.number), one_line(one.name or ""), score + star, when, one_line(one.agent)])
    lines = [] if tries else ["There is none yet. `paretobot eval --agent AGENT` makes the first."]
    if outdated:
        lines.append("A star marks a score from before the benchmark, its truth or the scoring changed.")
    return Sheet(title="Tries", lines=lines, columns=["Try", "Name", "Score", "When (UTC)", "Agent"], rows=rows)


def _as_text(sheet: Sheet) -> str:
    from bot.render.shared.terminal import draw, table

    blocks = [draw([sheet.title, *sheet.lines])]
    if sheet.rows:
        blocks.append(draw(["", table(sheet.columns, sheet.brief_rows, len(sheet.columns))]))
    # A passage is not wrapped, so that it can be copied as the agent saw it.
    passages = [printable(f"\n--- {one_line(passage.heading)} ---\n{passage.text}") for passage in sheet.passages]
    return "\n".join([*blocks, *passages])


def _as_markdown(sheet: Sheet) -> str:
    blocks = [f"**{sheet.title}**", *sheet.lines]
    if sheet.rows:
        cells = [[code_span(cell) for cell in row] for row in sheet.brief_rows]
        rule = [":--" for _ in sheet.columns]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in [sheet.columns, rule, *cells]))
    for passage in sheet.passages:
        blocks += [code_span(passage.heading), code_block(passage.text)]
    return "\n\n".join(blocks)


def render_sheet(sheet: Sheet, format_: str) -> str:
    """Each format imports only its own library."""
    if format_ == "html":
        from bot.render.shared.pages import render_page

        passages = [Passage(one_line(passage.heading), printable(passage.text)) for passage in sheet.passages]
        return render_page("tries.html.j2", title=sheet.title, sheet=sheet, passages=passages)
    return REPORT_MARKER + _as_markdown(sheet) if format_ == "markdown" else _as_text(sheet)
