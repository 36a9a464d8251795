"""What every kind of agent is: given one task, it gives one reply or fails."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

import msgspec
from msgspec import Struct

from bot.formats.base import Answer
from bot.formats.proposals import parse_action
from bot.storage.codec import DECODE_ERRORS, explain

MAX_REPLY_BYTES: Final = 1024 * 1024
_WITHHELD: Final = re.compile(r"(GITHUB|GH|ACTIONS|RUNNER|INPUT|PARETOBOT)_", re.IGNORECASE)


class CallFailed(Exception):
    """A crash, a timeout or an unreadable answer. Never an abstention."""


class Reply(Struct):
    answer: Answer
    reason: str = ""
    tokens: int | None = None
    cost: float | None = None


class Agent:
    """`ask` is called from several threads at once."""

    # Answers at once and for free: not worth a cache, a thread or a stopwatch.
    instant = False

    def ask(self, task: Mapping[str, Any]) -> Reply:
        raise NotImplementedError

    def definition(self) -> object:
        """Everything besides local files that decides the answers, as JSON data. None when that cannot be seen."""
        return None

    def local_files(self) -> list[Path]:
        """The files that the agent starts from. The project around them counts as part of the agent."""
        return []

    def close(self) -> None:
        """End the calls under way, and refuse new ones."""


class _Written(Struct):
    pr: int | str | None = None
    action: str | None = None
    reason: str | None = None
    error: str | None = None
    tokens: Any = None
    cost: Any = None


def _amount(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value <= 10**9 else None


def parse_reply(data: bytes, number: int) -> Reply:
    """Read one short-form answer to PR `number`."""
    try:
        written = msgspec.json.decode(data, type=_Written)
        if written.error:
            raise CallFailed(written.error[:2000])
        if written.pr is not None and not re.search(rf"(^|[#/]){number}(\D|$)", str(written.pr)):
            raise ValueError(f"`pr`: it answers {written.pr!r}, but was asked about {number}")
        answer = parse_action(written.action)
    except (*DECODE_ERRORS, ValueError) as error:
        raise CallFailed(
            f"unreadable answer: {explain(error, data)}: {data[:200].decode(errors='replace')!r}"
        ) from None
    tokens = _amount(written.tokens)
    return Reply(answer, (written.reason or "")[:2000], None if tokens is None else int(tokens), _amount(written.cost))


def agent_environment(environ: Mapping[str, str], passed_on: tuple[str, ...]) -> dict[str, str]:
    """The environment without anything of GitHub's, the runner's or paretobot's that the user did not pass on."""
    tokens = {value for name, value in environ.items() if _WITHHELD.match(name) and "TOKEN" in name and len(value) > 19}
    return {
        name: value
        for name, value in environ.items()
        if name in passed_on or not (_WITHHELD.match(name) or value in tokens)
    }
