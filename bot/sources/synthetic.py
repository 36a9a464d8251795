"""A small synthetic history for the demo. No repository, author or title in it is real."""

from datetime import UTC, datetime, timedelta
from random import Random
from typing import Final

from bot.history.timeline import Event, History, Pull

_VERBS: Final = ("Fix", "Add tests for", "Refactor", "Document", "Speed up", "Remove dead code from", "Rewrite")
_PARTS: Final = (
    "the parser",
    "the cache",
    "the installer",
    "retry handling",
    "the exporter",
    "date formats",
    "logging",
)
# How often each kind of author's PR is merged, closed, sent back, only labelled, or ignored.
_FATES: Final = ("merge", "close", "request_changes", "label", "none")
_ODDS: Final = {"regular": (80, 2, 5, 8, 5), "occasional": (25, 30, 8, 32, 5), "newcomer": (14, 70, 5, 6, 5)}


def synthetic_history(count: int = 160) -> History:
    """Make up `count` PRs, one a day. The same count always gives the same history."""
    rng = Random(7)
    start = datetime(2025, 1, 1, tzinfo=UTC)
    pulls = []
    for number in range(1, count + 1):
        (kind,) = rng.choices(list(_ODDS), (55, 20, 25))
        (fate,) = rng.choices(_FATES, _ODDS[kind])
        author = f"synthetic-{kind}-{number if kind == 'newcomer' else rng.randrange(3)}"
        opened = start + timedelta(days=number)
        decided = opened + timedelta(hours=rng.randrange(1, 72))
        pull = Pull(number, opened, author, f"{rng.choice(_VERBS)} {rng.choice(_PARTS)}", edits=[])
        maintainer = "synthetic-maintainer"
        if fate == "merge":
            pull.merged_at, pull.merged_by = decided, maintainer
        elif fate == "close":
            pull.events.append(Event("closed", decided, maintainer))
        elif fate == "request_changes":
            pull.events.append(Event("changes_requested", decided, maintainer, association="MEMBER"))
        elif fate == "label":
            pull.events.append(Event("labeled", decided, maintainer, label="enhancement"))
        pulls.append(pull)
    return History("synthetic/widgets", start + timedelta(days=count + 30), pulls)
