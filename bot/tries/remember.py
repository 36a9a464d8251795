"""Remembers the agent of `paretobot eval` between runs, unless that would put a secret on disk."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Final

from bot.errors import InputError
from bot.formats.agent import parse_agent_name
from bot.git import git
from bot.masking import mask
from bot.storage.tries import AgentOptions, Tries

# A login or a query in an address, or a value that follows a word such as `key`.
_LOOKS_SECRET: Final = re.compile(
    r"://[^/\s]*@|://\S*\?|(key|token|secret|password|authorization)[\"']?[=:]|-(key|token|secret|password)\s|bearer\s",
    re.IGNORECASE,
)
_MAX_NAME_LENGTH: Final = 200


def may_hold_secret(text: str) -> bool:
    return mask(text) != text or _LOOKS_SECRET.search(text) is not None


def describe_agent(agent: str) -> str:
    """Name the agent in a way that is safe to store and to show."""
    if may_hold_secret(agent):
        return f"{parse_agent_name(agent).kind.value} agent"
    return agent.encode(errors="replace").decode()[:_MAX_NAME_LENGTH]


def is_safe_to_store(options: AgentOptions) -> bool:
    return not any(may_hold_secret(text) for text in (options.agent, *options.settings, options.cache_key or ""))


def remember_agent(tries: Tries, options: AgentOptions, warn: Callable[[str], None]) -> None:
    if not is_safe_to_store(options):
        tries.agent_file.unlink(missing_ok=True)  # Otherwise the next bare `eval` would run an earlier agent.
        warn(
            "This agent is not remembered, because it or one of its options seems to hold a secret. "
            "Pass --agent each time, or have the agent read the secret from a variable."
        )
    else:
        tries.write_agent(options)


def refuse_if_tracked(tries: Tries, file: Path) -> None:
    """An agent that came with a checkout is someone else's command."""
    if git(file.parent, "ls-files", file.name):
        raise InputError(
            f"{file} is tracked by git, so someone else may have chosen the command in it. "
            f"Pass --agent, or check the file and run `git rm -r --cached {tries.folder}`."
        )


def recall_agent(tries: Tries) -> AgentOptions | None:
    """Return the agent that `eval` ran last."""
    options = tries.read_agent()
    if options:
        refuse_if_tracked(tries, tries.agent_file)
    return options
