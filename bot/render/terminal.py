"""A view in the terminal: the comment's content, at 80 columns, and plain when piped."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bot.render.text import printable
from bot.render.view import Group, View

_COLOURS: Final = {"improved": "green", "regressed": "red"}
_LISTED: Final = 5


def draw(parts: Iterable[RenderableType]) -> str:
    """Lay the parts out for standard output."""
    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as capture:
        for part in parts:
            console.print(part)
    text = "\n".join(line.rstrip() for line in capture.get().splitlines())
    # Wrapping can move text to the start of a line, where the runner looks for commands. Colour codes must stay.
    return "\x1b".join(map(printable, text.split("\x1b")))


def table(columns: Sequence[str], rows: Iterable[Sequence[str | Text]], text_columns: int = 1) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(columns):
        grid.add_column(column, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def _actions(view: View) -> Table:
    def cells(*values: str) -> list[str]:
        return [value.replace("% → ", "→").replace(" → ", "→") for value in values]

    rows: list[list[str | Text]] = []
    for row in view.rows:
        verdict = [Text(f"{row.mark} {row.verdict}", _COLOURS.get(row.verdict, ""))] if row.verdict else []
        rows.append([row.action, *verdict, f"{row.prs:,}", *cells(row.precision, row.recall, row.coverage)])
    names = ["Action", "Verdict"] if view.rows[0].verdict else ["Action"]
    return table([*names, "PRs", "Precision", "Recall", "Coverage"], rows, len(names))


def _group(group: Group) -> Iterator[RenderableType]:
    yield Text(f"\n{group.name}: {group.count:,}", "bold")
    for pr in group.prs[:_LISTED]:
        yield Text(f"  {pr.name} {pr.title}", no_wrap=True, overflow="ellipsis")
        answers = f"maintainers: {pr.truth}; agent: {pr.old + ' → ' if pr.old else ''}{pr.new}"
        yield Padding(Text(f"{answers}; {pr.reason}" if pr.reason else answers, "dim"), (0, 0, 0, 4))
    if group.count > _LISTED:
        yield f"  {group.count - _LISTED:,} more are in --format html."


def _parts(view: View) -> Iterator[RenderableType]:
    yield Text.assemble((view.title, f"bold {_COLOURS.get(view.title, 'yellow')}"), f": {view.headline}")
    yield from view.cause
    yield from (f"\n{note}" for note in view.notes)
    if view.rows:
        yield ""
        yield _actions(view)
        yield Text("\n".join(["", *view.footnotes, ""]), "dim")
    yield from (f"{figure.name}: {figure.value}" for figure in (*view.totals, *view.usage))
    for group in filter(None, (view.broken, *view.folded)):
        yield from _group(group)
    if view.matrix:
        yield Text("\nMaintainers (down) against the agent (across)", "bold")
        yield table(["", *(name.replace("_", "_\n") for name in view.matrix.columns)], view.matrix.rows)
        yield ""
    yield from (f"{figure.name}: {figure.value}" for figure in view.details)


def render_terminal(view: View) -> str:
    return draw(_parts(view))
