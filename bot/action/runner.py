"""Speaking to the Actions runner: annotations, outputs and the job summary."""

import os
from collections.abc import Mapping
from pathlib import Path

import click

from bot.errors import InputError
from bot.render.text import printable


def log(text: str) -> None:
    click.echo(printable(text), err=True)


def command(name: str, text: str) -> None:
    data = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    click.echo(f"::{name}::{data}".encode(errors="replace"))


def annotate(level: str, text: str) -> None:
    command(level, printable(text))


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("ab") as file:
                file.write(text.encode())
        except OSError as error:
            raise InputError(f"{variable} ({path}) cannot be written: {error.strerror}.") from None


def set_outputs(outputs: Mapping[str, str]) -> None:
    """Every value is one line, so that none can end itself and start another."""
    _append("GITHUB_OUTPUT", "".join(f"{name}={' '.join(value.splitlines())}\n" for name, value in outputs.items()))


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown + "\n")
