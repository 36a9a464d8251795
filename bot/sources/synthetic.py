"""A small synthetic history for the demo. No repository, author or title in it is real."""

from datetime import UTC, datetime, timedelta
from random import Random
from typing import Final

from bot.history.timeline import Event, History, Label, Pull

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
# The label that maintainers mostly put on a PR whose title has these words.
_TOPICS: Final = {"Fix": "bug", "Document": "docs", "tests": "tests", "Speed up": "performance", "Re": "cleanup"}
_MAINTAINER: Final = "synthetic-maintainer"


def synthetic_history(count: int) -> History:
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
        if fate == "merge":
            pull.merged_at, pull.merged_by = decided, _MAINTAINER
        elif fate == "close":
            pull.events.append(Event("closed", decided, _MAINTAINER))
        elif fate == "request_changes":
            pull.events.append(Event("changes_requested", decided, _MAINTAINER, association="MEMBER"))
        elif fate == "label":
            pull.events.append(Event("labeled", decided, _MAINTAINER, label="enhancement"))
        pulls.append(pull)
    return History("synthetic/widgets", start + timedelta(days=count + 30), pulls)


def _add_topic(pull: Pull, rng: Random) -> None:
    fitting = [label for words, label in _TOPICS.items() if words in pull.title]
    topics = fitting if rng.random() < 0.8 else [rng.choice(list(_TOPICS.values()))]
    labelled_at = pull.created_at + timedelta(minutes=30)
    pull.events[:0] = [Event("labeled", labelled_at, _MAINTAINER, label=topic) for topic in topics]


def demo_history() -> History:
    """Make a synthetic history with something for an agent to learn.

    It has topic labels, authors whose PRs are all closed, unfinished PRs that say so, and merges after the horizon.
    """
    history = synthetic_history(400)
    history.labels = [Label(name) for name in (*_TOPICS.values(), "enhancement")]
    rng = Random(7)
    for pull in history.pulls:
        kinds = {event.kind for event in pull.events}
        if "closed" in kinds and "newcomer" in (pull.author or "") and rng.random() < 0.6:
            pull.author = f"synthetic-spammer-{rng.randrange(3)}"
        if "changes_requested" in kinds and rng.random() < 0.75:
            pull.title = f"WIP: {pull.title}"
        if pull.merged_at and rng.random() < 0.15:
            pull.merged_at += timedelta(days=20)
        elif pull.merged_at or pull.events:
            _add_topic(pull, rng)
    return history
