"""The paths that a script spells out. They stand in for its reads in a language where no hook can log those."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final

_MAX_SCRIPT_BYTES: Final = 1024**2
_SCRIPT_SUFFIXES: Final = {".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".pm", ".py"}
_COMMENT: Final = re.compile(r'''^[ \t]*((#|//)[^\n]*|""".*?"""|/\*\*?\s.*?\*/)''', re.MULTILINE | re.DOTALL)
_WORD: Final = re.compile(r"[\w~./@+-]+")
_QUOTED: Final = re.compile(r"""["']([\w~./@+ -]+)["']""")
# A name with a wildcard or a variable in it may be any file of its folder.
_PATTERN_IN_FOLDER: Final = re.compile(r"(/)[\w.-]*(?=[*?$])")
_HOME: Final = re.compile(r"\$HOME\b|\$\{HOME\}")


def _read_script(path: Path) -> str:
    """The code without its comments and docstrings, or nothing if the file is no script."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _MAX_SCRIPT_BYTES:
            text = path.read_text(encoding="utf-8", errors="replace")
            if path.suffix in _SCRIPT_SUFFIXES or text.startswith("#!"):
                return _COMMENT.sub("", text)
    return ""


def _candidates(word: str, script: Path) -> Iterator[Path]:
    """A path may start from the working directory or from the script, as in `$(dirname "$0")/../rules.txt`."""
    if word.startswith("~/"):
        yield Path.home() / word[2:]
        return
    if word.startswith("/") and os.path.isfile(word):  # noqa: PTH113 - a word may be too long for a path
        yield Path(word)
    for folder in (Path.cwd(), script.parent):
        for suffix in ("", script.suffix):  # An import may leave the suffix out.
            yield Path(os.path.normpath(folder / (word.lstrip("/") + suffix)))


def _paths_in(script: Path) -> Iterator[Path]:
    """A folder, or a file that is not there yet, counts only if the word is plainly a path."""
    code = _HOME.sub("~", _read_script(script))
    code = _PATTERN_IN_FOLDER.sub(r"\1", code)
    for word in {*_WORD.findall(code), *_QUOTED.findall(code)}:
        for path in _candidates(word, script):
            is_above = any(inner.is_relative_to(path) for inner in (Path.cwd(), Path.home(), script))
            if os.path.isfile(path) or (("../" in word or word.endswith("/")) and not is_above):  # noqa: PTH113
                yield path


def find_mentions(scripts: Iterable[Path]) -> set[Path]:
    """The files and folders that these scripts name, and those that the scripts among them name in turn."""
    found: set[Path] = set()
    unread = [script.absolute() for script in scripts]
    while unread:
        new = set(_paths_in(unread.pop())) - found
        found |= new
        unread += new
    return found
