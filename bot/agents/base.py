"""What every kind of agent is: given one task, it gives one proposal or fails."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final

from bot.agents.cache.version import Setup, Version
from bot.formats.proposals import Proposal

# A task as an agent receives it: JSON data, with the keys that docs/agents.md lists.
TaskData = Mapping[str, Any]

_WITHHELD: Final = re.compile(r"(GITHUB|GH|ACTIONS|RUNNER|INPUT|PARETOBOT)_", re.IGNORECASE)
# These differ between shells or runners. An agent that never sees them cannot depend on them.
_SESSION_VARIABLES: Final = {
    *("_", "SHLVL", "OLDPWD", "ImageVersion"),
    *("INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "MEMORY_PRESSURE_WATCH", "MEMORY_PRESSURE_WRITE"),
    *("SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "XDG_SESSION_ID", "SECURITYSESSIONID"),
    *("TERM_SESSION_ID", "ITERM_SESSION_ID", "WT_SESSION", "WINDOWID", "KITTY_PID", "KITTY_WINDOW_ID"),
    *("GNOME_TERMINAL_SCREEN", "GNOME_TERMINAL_SERVICE", "TMUX", "TMUX_PANE", "STY"),
}
# A shorter value is no real token, and could equal an ordinary setting by chance.
_MIN_TOKEN_LENGTH: Final = 20


class CallFailed(Exception):
    """A crash, a timeout, a refusal or an unreadable answer. It is never an abstention.

    With `is_final`, the same call would fail again. `status` is the HTTP status of a refusal.
    """

    def __init__(self, message: str, *, is_final: bool = False, status: int | None = None) -> None:
        super().__init__(message)
        self.is_final = is_final
        self.status = status


class RateLimited(Exception):
    """The endpoint takes no call just now, which is no failure. `wait` is the pause in seconds, if it named one.

    With `blames_quota`, it says that the credit or quota is spent. Some providers say so of a limit that passes.
    """

    def __init__(self, message: str, wait: float | None, *, blames_quota: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        self.blames_quota = blames_quota


class Agent:
    """`ask` is called many times at once."""

    # A remote agent leaves its timeout to the runner. A local one ends its own processes.
    is_remote = False
    # How many of paretobot's open files to set aside for each call under way.
    open_files_per_call = 2
    # The files that its command names, which a run must not overwrite.
    named_files: Sequence[Path] = ()

    def prompt_for(self, task: TaskData) -> str | None:
        """The text that stands for a prepared task, unless the agent is given the task itself."""
        return None

    def prepare(self, tasks: Sequence[TaskData], benchmark: Sequence[Path]) -> None:
        """Get ready for a run's tasks. The agent must not be shown the files of the `benchmark`."""

    def input_for(self, task: TaskData) -> object:
        """What the agent is given for a prepared task, as JSON data. The same input may get the same answer."""
        return task

    async def ask(self, task: TaskData) -> Proposal:
        """Answer one task, or raise CallFailed."""
        raise NotImplementedError

    def version(self, setup: Setup) -> Version:
        """Return all that decides the answers of the prepared agent. Raise UnseenError if that cannot be known."""
        raise NotImplementedError

    def own_settings(self) -> object:
        """What defines the prepared agent besides its name and its files, as JSON data that holds on any machine."""
        return None

    def own_paths(self, setup: Setup) -> list[Path]:
        """The files and folders that count as the agent's, besides those that its calls are seen to read."""
        return list(setup.agent_paths)

    async def open(self) -> None:
        """Start whatever the calls need. This comes before the first call, and `close` follows even if it fails."""

    async def close(self) -> None:
        """End the calls under way, and refuse new ones."""


def agent_environment(environ: Mapping[str, str], passed_on: tuple[str, ...]) -> dict[str, str]:
    """The environment without what is GitHub's, the runner's, the session's or paretobot's, unless it is passed on."""
    withheld = {name: value for name, value in environ.items() if _WITHHELD.match(name) or name in _SESSION_VARIABLES}
    tokens = {value for name, value in withheld.items() if "TOKEN" in name and len(value) >= _MIN_TOKEN_LENGTH}
    return {
        name: value
        for name, value in environ.items()
        if name in passed_on or (name not in withheld and not any(token in value for token in tokens))
    }
