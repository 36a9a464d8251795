"""Which of the environment's variables are part of an agent. The rule is the same for every kind of agent."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Final

from bot.agents.cache.fingerprint import is_system_path
from bot.agents.kinds.logins import drop_login_variables

_OF_THE_MACHINE: Final = re.compile(
    r"""
    PATH | HOME | PWD | SHELL | TMPDIR | USER | LOGNAME | HOSTNAME | LANG | CI | ImageOS
    | (COLOR)?TERM | COLUMNS | LINES | (WAYLAND_)?DISPLAY | EDITOR | VISUAL | PAGER | LESS\w* | LS_?COLORS | PS[1-4]
    | (HTTPS?|ALL|NO)_PROXY | VIRTUAL_ENV\w* | DEBIAN_FRONTEND
    | (LC|XDG|DBUS|TERM|SSH|VSCODE|CONDA|HOMEBREW|DOTNET|PIP|UV|NPM_CONFIG|__CF|XPC)_\w+
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SURELY_A_KEY: Final = re.compile(r"(.*_)?((API|ACCESS|PRIVATE|SECRET)_?KEY|SECRET|PASS(WORD|WD|PHRASE))", re.I)
# SORT_KEY=title and MAX_TOKEN=5 are settings, so under these names the value decides.
_PERHAPS_A_KEY: Final = re.compile(r"(.*_)?(KEY|TOKEN|PAT|AUTH|CREDENTIALS?)", re.IGNORECASE)
_SHORTEST_KEY: Final = 20


def is_key(name: str, value: str) -> bool:
    """Whether a variable holds a credential. An empty one does if its name allows, as a fork's run gets no keys."""
    if _SURELY_A_KEY.fullmatch(name):
        return True
    return bool(_PERHAPS_A_KEY.fullmatch(name)) and (not value or len(value) >= _SHORTEST_KEY)


def _describes_the_machine(name: str, value: str) -> bool:
    """Such variables differ between two runners that run the same agent, as JAVA_HOME=/usr/lib/jvm/17 does."""
    return bool(_OF_THE_MACHINE.fullmatch(name)) or is_system_path(Path(value))


def deciding_variables(env: Mapping[str, str], passed_on: Collection[str]) -> dict[str, str]:
    """Return the variables whose values can change an agent's answers: all but keys and the machine's own."""
    return {
        name: value
        for name, value in sorted(drop_login_variables(env, set()).items())
        if not is_key(name, value) and (name in passed_on or not _describes_the_machine(name, value))
    }
