"""Gives a benchmark its code, in the same way for an archive and for GitHub."""

from collections.abc import Callable, Collection
from pathlib import Path

from msgspec import Struct


class CodeSource(Struct):
    """`holding` returns a git directory with as many of these commits as can be had.

    With `is_required`, the PRs that lack their code are left out, however many they are.
    """

    holding: Callable[[Collection[str]], Path]
    is_required: bool
