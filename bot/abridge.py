"""Shortens an agent's reasons and errors, so that what says the most is kept."""

import re
from typing import Final

_TRACEBACK: Final = "Traceback (most recent call last):"
_FRAMES: Final = re.compile(rf"{re.escape(_TRACEBACK)}\r?\n(?: .*\n)*")
# Colors and cursor movements, then titles and links, then short codes such as the choice of a character set.
_TERMINAL_CODE: Final = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])")


def without_terminal_codes(text: str) -> str:
    return re.sub(r"\r+\n?", "\n", _TERMINAL_CODE.sub("", text))


def keep_both_ends(text: str, length: int) -> str:
    """A message gives its cause first, and a traceback gives it last."""
    half = length // 2
    return text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}"


def last_traceback(text: str) -> str:
    """Return the text from its last traceback on, or nothing. Of a chain, that one starts in the agent's own code."""
    start = text.rfind(_TRACEBACK)
    return text[start:] if start >= 0 else ""


def without_frames(text: str) -> str:
    """Leave only the exception of a traceback, for a place that has room for one line."""
    return _FRAMES.sub("", last_traceback(text)) or text
