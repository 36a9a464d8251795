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
    closed = False
    for event in pull.events:
        if pull.merged_at is not None and event.at >= pull.merged_at:
            break
        closed = closed or event.kind == "closed"
        if closed:
            if is_open_at(pull, event.at):
                closed = False
                yield event.at, "open"
            else:
                landed = conventions.marks_landing(title_at(pull, event.at), labels_at(pull, event.at))
                yield event.at, "merged" if landed else "closed"
    if pull.merged_at is not None:
        yield pull.merged_at, "merged"


class TrackRecords:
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
        return bisect_left(self._entered[author, state], before) - bisect_left(self._left[author, state], before)
