"""Signs that a benchmark cannot tell good agents from bad ones."""

from collections import Counter
from typing import Final

from bot.formats.base import ACTIONS, Action
from bot.history.select import Frozen
from bot.history.timeline import Pull

_DOMINANT_SHARE: Final = 0.9


def _dominant_action(counts: Counter[Action]) -> str | None:
    for action, count in counts.items():
        if count > _DOMINANT_SHARE * counts.total():
            return (
                f"The truth is {action} for {count:,} of {counts.total():,} settled PRs, so an agent that always "
                "answers that is nearly always right. Compare agents by their figures for the other actions."
            )
    return None


def _unreviewed_self_merges(frozen: list[Frozen]) -> str | None:
    merges = [item for item in frozen if item.settlement.outcome == "merge"]
    unreviewed = sum(item.settlement.by == item.author and _is_unreviewed(item.pull) for item in merges)
    if unreviewed <= len(merges) / 2:
        return None
    return (
        f"{unreviewed:,} of {len(merges):,} merges were made by the PR's own author without a review, so merge mostly "
        "shows who may merge, not what a maintainer judged. A repository that reviews its PRs makes a better benchmark."
    )


def _rare_actions(counts: Counter[Action], fewest_prs: int) -> str | None:
    rare = [f"{action} ({counts[action]})" for action in ACTIONS if counts[action] < fewest_prs]
    if not rare:
        return None
    return (
        f"Too rare to test, with fewer than {fewest_prs} PRs: {', '.join(rare)}. An agent can get worse there "
        "unnoticed. Take more PRs if there are any, with a higher --limit or an earlier --since."
    )


def _is_unreviewed(pull: Pull) -> bool:
    return pull.reviews is not None and all(review.author == pull.author for review in pull.reviews)


def find_weaknesses(frozen: list[Frozen], fewest_prs: int) -> list[str]:
    """Return a warning for each sign. `fewest_prs` is how many PRs an action needs for scoring to judge it."""
    counts = Counter(item.settlement.decision.action for item in frozen if item.settlement.decision)
    warnings = (_dominant_action(counts), _unreviewed_self_merges(frozen), _rare_actions(counts, fewest_prs))
    return [warning for warning in warnings if warning]
