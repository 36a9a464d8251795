"""Two agents that need no model: a floor to beat, and a simple rule."""

from collections.abc import Callable
from typing import Final

from bot.agents.base import Agent, TaskData
from bot.agents.cache.version import Setup, Version
from bot.errors import InputError
from bot.formats.proposals import Proposal

Rule = Callable[[TaskData], Proposal]


def always_merge(task: TaskData) -> Proposal:
    return Proposal(task["workUnitId"], "merge", "merges everything")


def track_record(task: TaskData) -> Proposal:
    """Merge for authors whose PRs mostly landed, close for those with nothing landed, and label the rest.

    The confidence is the share of the author's PRs that ended that way, smoothed by one more of each kind. The record
    says nothing of labelling, so that answer has none.
    """
    merged, closed = task["authorMergedCount"], task["authorClosedCount"]
    reason = f"author has {merged} merged and {closed} closed"
    merged_share = (merged + 1) / (merged + closed + 2)
    if merged == 0:
        return Proposal(task["workUnitId"], "close", reason, confidence=round(1 - merged_share, 4))
    if merged > 2 * closed:
        return Proposal(task["workUnitId"], "merge", reason, confidence=round(merged_share, 4))
    return Proposal(task["workUnitId"], "label", reason)


_RULES: Final[dict[str, Rule]] = {"always-merge": always_merge, "track-record": track_record}


def find_rule(name: str) -> Rule:
    if name not in _RULES:
        choices = " or ".join(f"builtin:{known}" for known in _RULES)
        raise InputError(f"There is no built-in agent {name!r}. Use {choices}.")
    return _RULES[name]


class BuiltinAgent(Agent):
    """Answers at once and for free, so it needs no cache, pacing or stopwatch."""

    def __init__(self, name: str) -> None:
        self.rule = find_rule(name)

    def version(self, setup: Setup) -> Version:
        return Version(Setup(name=setup.name), None)
