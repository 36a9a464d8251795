"""When the next call may start, once an endpoint has shown a rate limit. It is told the time, and never waits.

The method is that of TCP BBR against a token bucket. The bucket is empty whenever a call is refused, so the calls that
were admitted between two refused ones give the rate at which it refills. Both are dated by when they were sent, so it
does not matter how long a refusal takes to arrive. Between refusals the pace rises along a curve, to probe for more.
"""

from bisect import bisect_left, insort
from typing import Final, NamedTuple

# A sample reaches back until it spans this many admitted calls and this many seconds.
_SAMPLE_CALLS: Final = 20
_SAMPLE_SECONDS: Final = 3.0
# A refusal between admitted calls shows a pace that is nearly right, so it lengthens the interval by this at most.
_STEP_BACK: Final = 1.1
# The pace doubles after as many calls as it was measured on, so a rough estimate is soon put right.
_FEWEST_CALLS_TO_DOUBLE: Final = 5
_LONGEST_INTERVAL: Final = 20.0
# A timer fires late. A call that was due this recently does not push back the ones after it.
_LATENESS_MADE_UP: Final = 0.05


class _Mark(NamedTuple):
    """At this time the bucket had no more than one call to spare, after all the calls before this place."""

    place: int
    at: float


class Throttle:
    def __init__(self, first_place: int) -> None:
        self.next_start = 0.0
        self._marks: list[_Mark] = []
        self._refused_places: list[int] = []
        self._interval = 0.0
        self._calls_to_double = 1
        self._calls_since_refusal = 0
        self._first_place = first_place
        self._started_at: float | None = None

    def _probing_interval(self) -> float:
        """The pace stays near the estimate at first, and then doubles in equal times."""
        progress = self._calls_since_refusal / self._calls_to_double
        return self._interval / (1 + min(progress**2, progress))

    def note_start(self, now: float) -> None:
        if self._started_at is None:
            self._started_at = now
        self.next_start = max(self.next_start, now - _LATENESS_MADE_UP) + self._probing_interval()
        self._calls_since_refusal += 1

    def _admitted_between(self, first: _Mark, last: _Mark) -> int:
        refused = bisect_left(self._refused_places, last.place) - bisect_left(self._refused_places, first.place)
        return last.place - first.place - refused

    def _sample(self) -> tuple[int, float]:
        """Return the calls that were admitted lately, and the seconds in which they were."""
        marks, last = self._marks, self._marks[-1]
        while self._admitted_between(marks[1], last) >= _SAMPLE_CALLS and last.at - marks[1].at >= _SAMPLE_SECONDS:
            del marks[0]
        first = marks[0]
        # The first refusals come all together. Until there is more to go on, the run's start stands in for a mark.
        start = _Mark(self._first_place, self._started_at or 0)
        if self._admitted_between(first, last) < min(_SAMPLE_CALLS, self._admitted_between(start, first) / 2):
            first = start
        return max(1, self._admitted_between(first, last)), max(0, last.at - first.at)

    def has_only_refusals_before(self, place: int) -> bool:
        return 0 < place == bisect_left(self._refused_places, place)

    def note_repeated_refusal(self, place: int) -> None:
        """Count a call as not admitted, without taking it for a sign of the limit."""
        insort(self._refused_places, place)

    def note_refusal(self, now: float, *, place: int, sent_at: float, wait: float) -> None:
        """Take in that the call in this `place` was refused. One refusal alone shows no limit, and slows nothing."""
        insort(self._refused_places, place)
        insort(self._marks, _Mark(place, sent_at + wait))
        if len(self._marks) == 1:
            return
        admitted, seconds = self._sample()
        interval = min(seconds / admitted, _LONGEST_INTERVAL)
        if self._admitted_between(*self._marks[-2:]) == 0:  # Two in a row show that the wait holds for all calls.
            self.next_start = max(self.next_start, now + (wait or interval))
        else:
            interval = min(interval, self._probing_interval() * _STEP_BACK)
            if wait:
                self.next_start = now + min(wait, interval)
        self._interval = interval
        self._calls_to_double = max(admitted, _FEWEST_CALLS_TO_DOUBLE)
        self._calls_since_refusal = 0
