"""Which variables decide the answers of an agent whose answers must hold on another machine."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from bot.agents.kinds.logins import drop_login_variables
from bot.masking import is_secret_name

_OF_THE_MACHINE: Final = re.compile(
    r"""
    PATH | HOME | PWD | SHELL | TE?MP(DIR)? | USER(NAME)? | LOGNAME | HOST(NAME)? | MAIL | LANG(UAGE)? | CI | ImageOS
    | (COLOR)?TERM | COLUMNS | LINES | (WAYLAND_)?DISPLAY | EDITOR | VISUAL | PAGER | LESS\w* | LS_?COLORS | PS[1-4]
    | (HTTPS?|ALL|NO)_PROXY | VIRTUAL_ENV\w* | DEBIAN_FRONTEND
    | (LC|XDG|DBUS|TERM|SSH|VSCODE|CONDA|HOMEBREW|DOTNET|PIP|UV|NPM_CONFIG|__CF|XPC)_\w+
    """,
    re.VERBOSE | re.IGNORECASE,
)


def _words_in(files: Iterable[Path]) -> set[bytes]:
    words: set[bytes] = set()
    for path in files:
        with suppress(OSError):
            words.update(re.findall(rb"\w+", path.read_bytes()))
    return words


def portable_variables(env: Mapping[str, str], passed_on: Sequence[str], files: Iterable[Path]) -> list[bytes]:
    """Return NAME=VALUE for each variable, but for credentials and those that describe the machine.

    A variable that holds a path describes the machine too, unless it is passed on or the agent's files name it.
    """
    words = _words_in(files)

    def counts(name: str, value: str) -> bool:
        if is_secret_name(name) and not value.isdecimal():  # MAX_TOKENS=100 is a setting.
            return False
        if name in passed_on:
            return True
        return not _OF_THE_MACHINE.fullmatch(name) and (not Path(value).is_absolute() or os.fsencode(name) in words)

    given = drop_login_variables(env, set())
    return sorted(os.fsencode(f"{name}={value}") for name, value in given.items() if counts(name, value))
