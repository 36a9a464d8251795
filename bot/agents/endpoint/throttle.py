"""When the next call may start, once an endpoint has shown a rate limit. It is told the time, and never waits."""

from collections import deque
from typing import Final, NamedTuple

_FIRST_BACKOFF_SECONDS: Final = 0.5
_LONGEST_BACKOFF_SECONDS: Final = 60.0
_PAUSES_REMEMBERED: Final = 6
# A pace that was admitted shortly before a refusal is taken up again, this much slower.
_STEP_BACK: Final = 1.02
# The pace creeps up between refusals, to find a higher limit. It doubles after as many calls as it was measured on.
_FEWEST_CALLS_TO_DOUBLE_A_PROVEN_PACE: Final = 30
_MOST_CALLS_TO_DOUBLE: Final = 100
# A timer fires late. A call that was due this recently does not push back the ones after it.
_LATENESS_MADE_UP: Final = 0.05


class _Mark(NamedTuple):
    at: float
    admitted: int


class Throttle:
    """Pauses all calls after a refusal, and then spaces them at the rate that the endpoint has been admitting.

    Endpoints charge for refused calls too, so this is faster than trying again and again. The allowance is spent at
    the end of every pause, so the calls admitted between two such moments give the rate at which it refills.
    """

    def __init__(self, now: float) -> None:
        self.next_start = now
        self._admitted = 0
        self._first_mark = _Mark(now, 0)
        self._marks: deque[_Mark] = deque(maxlen=_PAUSES_REMEMBERED)
        self._is_paused = False
        self._resumed_at = now
        self._backoff = _FIRST_BACKOFF_SECONDS
        self._interval = 0.0
        self._calls_to_double = 1
        self._calls_since_pause = 0
        self._last_intervals: deque[float] = deque(maxlen=3)

    def _resume(self, now: float) -> None:
        has_progressed = not self._marks or self._admitted > self._marks[-1].admitted
        self._backoff = _FIRST_BACKOFF_SECONDS if has_progressed else min(2 * self._backoff, _LONGEST_BACKOFF_SECONDS)
        self._marks.append(_Mark(self.next_start, self._admitted))
        self._is_paused = False
        self._resumed_at = now
        self._choose_interval()
        self._calls_since_pause = 0
        self._last_intervals.clear()

    def _choose_interval(self) -> None:
        first = self._marks[0] if len(self._marks) > 1 else self._first_mark
        last = self._marks[-1]
        measured_calls = max(1, last.admitted - first.admitted)
        self._interval = (last.at - first.at) / measured_calls
        self._calls_to_double = min(measured_calls, _MOST_CALLS_TO_DOUBLE)
        # The measurement includes what refusals cost, so it is too slow where the allowance holds only one call. Of the
        # last three intervals, the first led to a call that was admitted, and the second to the one that was refused.
        if len(self._last_intervals) == 3 and self._last_intervals[0] * _STEP_BACK < self._interval:
            self._interval = self._last_intervals[0] * _STEP_BACK
            self._calls_to_double = max(self._calls_to_double, _FEWEST_CALLS_TO_DOUBLE_A_PROVEN_PACE)

    def note_start(self, now: float) -> None:
        if self._is_paused:
            self._resume(now)
        self._admitted += 1
        if self._marks:
            interval = self._interval / (1 + (self._calls_since_pause / self._calls_to_double) ** 2)
            self.next_start = max(self.next_start, now - _LATENESS_MADE_UP) + interval
            self._last_intervals.append(interval)
            self._calls_since_pause += 1

    def note_refusal(self, now: float, *, started_at: float, asked_wait: float | None) -> float:
        """Take in that a call was refused, and return the seconds until the next one may start."""
        self._admitted -= 1
        until = now + (self._backoff if asked_wait is None else asked_wait)
        if not self._is_paused and started_at >= self._resumed_at:
            self._is_paused = True
            self.next_start = until
        else:  # The call was already under way when the pause began.
            self.next_start = max(self.next_start, until)
        return self.next_start - now
