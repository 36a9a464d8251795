"""Each author's merged and closed counts at any instant, from what had happened by then."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from bot.formats.truth import Fate
from bot.history.conventions import Conventions
from bot.history.endings import fates
from bot.history.timeline import Pull


class TrackRecords:
    """Keeps the times at which each author's PRs entered and left each state."""

    def __init__(self, pulls: Iterable[Pull], conventions: Conventions) -> None:
        self._entered: dict[tuple[str | None, Fate], list[datetime]] = defaultdict(list)
        self._left: dict[tuple[str | None, Fate], list[datetime]] = defaultdict(list)
        for pull in pulls:
            if pull.is_incomplete and pull.merged_at is None:  # How it ended is not known.
                continue
            current: Fate = "open"
            for at, state in fates(pull, conventions):
                if state != current:
                    self._left[pull.author, current].append(at)
                    self._entered[pull.author, state].append(at)
                    current = state
        for times in (*self._entered.values(), *self._left.values()):
            times.sort()

    def count(self, author: str, state: Fate, before: datetime) -> int:
        """How many of the author's PRs stood in this state just before the instant."""
        entered = bisect_left(self._entered[author, state], before)
        left = bisect_left(self._left[author, state], before)
        return entered - left
