"""The comment's content in the terminal, and a PR's explanation."""

from collections.abc import Iterator
from typing import Final

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bot.render.explanation import Explanation
from bot.render.outcome.view import ActionRow, Cell, Group, LabelLine, Labels, Matrix, View
from bot.render.shared.terminal import draw, table
from bot.render.shared.text import display_name

_COLOURS: Final = {"improved": "green", "regressed": "red", "": "yellow"}


def _figure(cell: Cell) -> str:
    was = cell.was.removesuffix("%") if cell.value.endswith("%") else cell.was
    moved = f"{was}→{cell.value}" if was else cell.value
    return f"{cell.mark} {moved}".strip()


def _recall(row: ActionRow) -> str:
    lines = [_figure(row.recall_cell)]
    if row.coverage_cell and row.right_cell:
        lines += [f"{_figure(row.coverage_cell)} answered", f"{_figure(row.right_cell)} of those right"]
    return "\n".join(lines)


def _actions(view: View) -> Table:
    is_compared = bool(view.table_rows[0].verdict)
    rows: list[list[str | Text]] = []
    for row in view.table_rows:
        verdict = [Text(row.verdict, _COLOURS.get(row.verdict, ""))] if is_compared else []
        rows.append([row.name, *verdict, f"{row.prs:,}", _figure(row.precision_cell), _recall(row)])
    names = ["Action", "Verdict"] if is_compared else ["Action"]
    return table([*names, "PRs", "Precision", "Recall"], rows, len(names))


def _label_name(line: LabelLine) -> str:
    asides = [aside for aside in (line.repo, "your labeller's" if line.is_own else "") if aside]
    return f"{line.name} ({', '.join(asides)})" if asides else line.name


def _labels(labels: Labels) -> Iterator[RenderableType]:
    yield Text(f"\n{labels.heading}", "bold")
    rows = [
        [_label_name(line), f"{line.prs:,}", _figure(line.precision_cell), _figure(line.recall_cell)]
        for line in labels.lines
    ]
    yield table(["Label", "PRs", "Precision", "Recall"], rows)
    if labels.unlisted:
        yield f"  {labels.unlisted:,} more are in --format html."


def _matrix(matrix: Matrix) -> Table:
    headers = [display_name(answer).replace("_", "_\n").replace(" ", "\n") for answer in matrix.columns]
    return table(["", *headers], [[display_name(truth), *counts] for truth, *counts in matrix.rows])


def _group(group: Group) -> Iterator[RenderableType]:
    held_out = f" ({group.held_out:,} held out)" if group.held_out else ""
    yield Text(f"\n{group.name}: {group.count:,}{held_out}", "bold")
    listed = group.prs[: group.first] if group.leads else []
    for pr in listed:
        yield Text(f"  {pr.name} {pr.title}", no_wrap=True, overflow="ellipsis")
        answers = f"maintainers: {pr.truth}; agent: {pr.old + ' → ' if pr.old else ''}{pr.new}"
        yield Padding(Text(f"{answers}; {pr.reason}" if pr.reason else answers, "dim"), (0, 0, 0, 4))
    unlisted = group.count - group.held_out - len(listed)
    if listed and unlisted:
        yield f"  {unlisted:,} more are in --format html."


def _opening(view: View) -> Iterator[RenderableType]:
    yield from (Text(f"{warning}\n", "bold yellow") for warning in view.warnings)
    title = (view.title, f"bold {_COLOURS[view.tone]}")
    yield Text.assemble(title, f": {view.summary} ", (view.ruling, "bold"))
    yield from view.cause
    yield from view.reasons
    for note in view.notes:
        yield f"\n{note}"


def _verdict(view: View) -> Iterator[RenderableType]:
    yield ""
    if view.repositories:
        yield from (Text(f"{line.name}: {line.figures}", "red" if line.fell else "") for line in view.repositories)
        yield ""
    if view.table_rows[0].verdict:
        yield f"Pareto verdict: {view.verdict}; {view.headline}\n"
    yield _actions(view)
    if closing := view.closing:
        cells = [closing.net_benefit, closing.right_closes, closing.merged_prs_closed]
        yield ""
        yield table(["Net benefit", "Right closes", "Merged PRs closed"], [[_figure(cell) for cell in cells]])


def _figures(view: View) -> Iterator[RenderableType]:
    yield from _verdict(view)
    yield Text("\n".join(["", *view.footnotes, ""]), "dim")
    for figure in (*view.totals, *view.usage):
        yield f"{figure.name}: {figure.value}"
    yield from view.unresolved
    if view.labels and view.labels.lines:
        yield from _labels(view.labels)
    for group in view.groups:
        yield from _group(group)
    if view.matrix:
        yield Text("\nMaintainers (down) against the agent (across)", "bold")
        yield _matrix(view.matrix)
        yield ""
    for figure in view.details:
        yield f"{figure.name}: {figure.value}"


def render_summary(view: View) -> str:
    """Return only whether the change may be merged, and the table of actions."""
    return draw([*_opening(view), *_verdict(view)])


def render_terminal(view: View) -> str:
    if view.table_rows:
        return draw([*_opening(view), *_figures(view)])
    return draw([*_opening(view), *(line for group in view.groups for line in _group(group))])


def render_explanation(explanation: Explanation) -> str:
    parts: list[RenderableType] = [Text(explanation.id, "bold")]
    for section in explanation.sections:
        parts.append(Text(f"\n{section.heading}", "bold"))
        parts += [Padding(Text("".join(line)), (0, 0, 0, 2)) for line in section.lines]
        parts += [Padding(Text(f"> {line}", "dim"), (0, 0, 0, 4)) for line in section.quote]
    return draw(parts)
