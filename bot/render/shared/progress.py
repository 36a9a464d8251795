"""A progress bar on standard error, shown only in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with a description, how many are done, and how many there are.
OnProgress = Callable[[str, int, int], None]


def no_progress(description: str, done: int, total: int) -> None:
    """For logs, where a bar would only be noise."""


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """Yield the function to report progress to. The bar disappears when the block ends."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task("Starting", total=None)

        def update(description: str, done: int, total: int) -> None:
            progress.update(bar, description=description, completed=done, total=total)

        yield update
