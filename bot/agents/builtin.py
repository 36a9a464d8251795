"""Two agents that need no model: a floor to beat, and a simple rule."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from bot.agents.base import Agent, Reply
from bot.errors import InputError


def always_merge(task: Mapping[str, Any]) -> Reply:
    return Reply("merge", "merges everything")


def track_record(task: Mapping[str, Any]) -> Reply:
    """Merge for authors whose PRs mostly landed, close for those with nothing landed, and label the rest."""
    merged, closed = task["authorMergedCount"], task["authorClosedCount"]
    reason = f"author has {merged} merged and {closed} closed"
    return Reply("close" if not merged else "merge" if merged > 2 * closed else "label", reason)


_RULES: Final[dict[str, Callable[[Mapping[str, Any]], Reply]]] = {
    "always-merge": always_merge,
    "track-record": track_record,
}


class BuiltinAgent(Agent):
    instant = True

    def __init__(self, name: str) -> None:
        if name not in _RULES:
            raise InputError(f"There is no built-in agent {name!r}. Use builtin:{' or builtin:'.join(_RULES)}.")
        self._rule = _RULES[name]

    def ask(self, task: Mapping[str, Any]) -> Reply:
        return self._rule(task)
