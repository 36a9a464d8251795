"""Speaking to the Actions runner: annotations, outputs and the job summary."""

import os
from collections.abc import Mapping
from pathlib import Path

import click

from bot.errors import InputError
from bot.masking import mask
from bot.render.shared.text import printable


def log(text: str) -> None:
    """Write to the step's log. The text may be an outsider's, so it is made printable first."""
    click.echo(printable(mask(text)), err=True)


def command(name: str, text: str) -> None:
    """Send the runner a workflow command, such as `add-mask`, escaped so that it stays on one line."""
    data = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    click.echo(f"::{name}::{data}".encode(errors="replace"))


def annotate(level: str, text: str) -> None:
    """Show an `error`, a `warning` or a `notice` on the run's page."""
    command(level, printable(mask(text)))


def _append(variable: str, text: str) -> None:
    """Add to the file that an environment variable names, if it is set."""
    path = os.environ.get(variable)
    if not path:
        return
    try:
        with Path(path).open("ab") as file:
            file.write(text.encode())
    except OSError as error:
        raise InputError(
            f"{variable} ({path}) cannot be written: {error.strerror}. Let this step's user write to it, or unset it."
        ) from None


def set_outputs(outputs: Mapping[str, str]) -> None:
    """Set the step's outputs. Each value is put on one line, so that none can end itself and start another."""
    lines = []
    for name, value in outputs.items():
        one_line = " ".join(value.splitlines())
        lines.append(f"{name}={one_line}\n")
    _append("GITHUB_OUTPUT", "".join(lines))


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown + "\n")
