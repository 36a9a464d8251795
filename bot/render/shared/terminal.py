"""Text and tables in the terminal: at 80 columns, and plain when piped."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from bot.render.shared.text import printable


def draw(parts: Iterable[RenderableType]) -> str:
    """Lay the parts out for standard output."""
    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as capture:
        for part in parts:
            console.print(part)
    text = "\n".join(line.rstrip() for line in capture.get().splitlines())
    # Wrapping can move text to the start of a line, where the runner looks for commands. Colour codes must stay.
    return "\x1b".join(printable(piece) for piece in text.split("\x1b"))


def table(columns: Sequence[str], rows: Iterable[Sequence[str | Text]], text_columns: int = 1) -> Table:
    """Make a table whose first `text_columns` columns hold text, and whose others hold figures."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(columns):
        grid.add_column(column, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid
