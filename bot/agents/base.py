"""What every kind of agent is: given one task, it gives one proposal or fails."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final

from bot.formats.proposals import Proposal

# A task as an agent receives it: JSON data, with the keys that docs/agents.md lists.
TaskData = Mapping[str, Any]

_WITHHELD: Final = re.compile(r"(GITHUB|GH|ACTIONS|RUNNER|INPUT|PARETOBOT)_", re.IGNORECASE)
# A shorter value is no real token, and could equal an ordinary setting by chance.
_MIN_TOKEN_LENGTH: Final = 20


class CallFailed(Exception):
    """A crash, a timeout or an unreadable answer. Never an abstention."""


class Agent:
    """`ask` is called from several threads at once."""

    # An instant agent answers at once and for free, so it is not worth a cache, a thread or a stopwatch.
    instant = False

    def prepare(self, tasks: Sequence[TaskData]) -> None:
        """Get ready for the tasks that are about to be asked. An instant agent is asked without this."""

    def ask(self, task: TaskData) -> Proposal:
        """Answer one task, or raise CallFailed."""
        raise NotImplementedError

    def definition(self) -> object:
        """Everything besides local files that decides the answers, as JSON data. None when that cannot be seen."""
        return None

    def local_files(self) -> list[Path]:
        """The files that the agent starts from. The project around them counts as part of the agent."""
        return []

    def close(self) -> None:
        """End the calls under way, and refuse new ones."""


def agent_environment(environ: Mapping[str, str], passed_on: tuple[str, ...]) -> dict[str, str]:
    """The environment without anything of GitHub's, the runner's or paretobot's that the user did not pass on."""
    withheld = {name: value for name, value in environ.items() if _WITHHELD.match(name)}
    tokens = {value for name, value in withheld.items() if "TOKEN" in name and len(value) >= _MIN_TOKEN_LENGTH}
    return {
        name: value
        for name, value in environ.items()
        if name in passed_on or (name not in withheld and value not in tokens)
    }
