"""Each author's merged and closed counts at any instant, from what had happened by then."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal

from bot.history.conventions import Conventions
from bot.history.rewind import is_open_at, labels_at, title_at
from bot.history.timeline import Pull

_State = Literal["open", "merged", "closed"]


def _states(pull: Pull, conventions: Conventions) -> Iterator[tuple[datetime, _State]]:
    """The PR's state after each event that could have changed it."""
    is_closed = False
    for event in pull.events:
        if pull.merged_at is not None and event.at >= pull.merged_at:
            break
        if not is_closed and event.kind != "closed":
            continue
        is_closed = not is_open_at(pull, event.at)
        if not is_closed:
            yield event.at, "open"
        elif conventions.marks_landing(title_at(pull, event.at), labels_at(pull, event.at)):
            yield event.at, "merged"
        else:
            yield event.at, "closed"
    if pull.merged_at is not None:
        yield pull.merged_at, "merged"


class TrackRecords:
    """Keeps the times at which each author's PRs entered and left each state."""

    def __init__(self, pulls: Iterable[Pull], conventions: Conventions) -> None:
        self._entered: dict[tuple[str | None, _State], list[datetime]] = defaultdict(list)
        self._left: dict[tuple[str | None, _State], list[datetime]] = defaultdict(list)
        for pull in pulls:
            current: _State = "open"
            for at, state in _states(pull, conventions):
                if state != current:
                    self._left[pull.author, current].append(at)
                    self._entered[pull.author, state].append(at)
                    current = state
        for times in (*self._entered.values(), *self._left.values()):
            times.sort()

    def count(self, author: str, state: _State, before: datetime) -> int:
        """How many of the author's PRs stood in this state just before the instant."""
        entered = bisect_left(self._entered[author, state], before)
        left = bisect_left(self._left[author, state], before)
        return entered - left
