"""The one adaptive limit on an agent's calls: a concurrency, which success raises and refusals or load lower.

It is told the time and never waits, so it can be tested without a clock.
"""

from bisect import bisect_left, insort
from statistics import fmean
from typing import Final, NamedTuple

# Users' code is expected to bear this many calls at once.
FEW_CALLS: Final = 4
_FIRST_CALLS: Final = 16
_SECONDS_TO_DOUBLE: Final = 0.25
# Replies that take this many times as long as the first ones are taken to be waiting in a queue.
_SLOWDOWN: Final = 3
_ENOUGH_FIRST_REPLIES: Final = 12
_WEIGHT_OF_A_REPLY: Final = 0.1
# A local call that is quicker than this would gain less than another process costs.
_SECONDS_WORTH_A_PROCESS: Final = 0.1
# Growth is the concurrency that one reply adds. Load cuts it, and then it recovers reply by reply.
_LEAST_GROWTH: Final = 0.03
_RECOVERY_OF_GROWTH: Final = 1.02
# Throughput is measured over at least this many accepted calls and this many seconds, once there are as many.
_SAMPLE_CALLS: Final = 20
_SAMPLE_SECONDS: Final = 3.0
_LEAST_THROUGHPUT: Final = 0.05
_LARGEST_STEP_BACK: Final = 1.1
_FEWEST_CALLS_TO_DOUBLE: Final = 5
# Timers fire late. A start that was due this recently does not delay the ones after it.
_LATENESS_MADE_UP: Final = 0.05


class Start(NamedTuple):
    """A call's place in the order of sending, and the time at which it was sent."""

    place: int
    at: float


class Limit:
    """A rate limit is turned into a concurrency by Little's law: concurrency = throughput * latency.

    Once an endpoint has refused calls, they are also started at even intervals, as a burst would be refused again.
    The concurrency is then the mean number under way, and may be less than one.
    """

    def __init__(self, most: int, timeout: float, now: float, *, is_local: bool) -> None:
        self.next_start = now
        self.replies = 0
        self.mean_latency = 1.0  # The first reply replaces this guess.
        self._most, self._timeout, self._is_local = most, timeout, is_local
        self._least, self._most_growth = (FEW_CALLS, 3.0) if is_local else (8, 8.0)
        self._concurrency = self._ceiling = float(most)
        self._growth = self._most_growth
        self._first = Start(0, now)
        self._first_latencies: list[float] = []
        self._recent_latency = 0.0
        self._refused_places: list[int] = []
        self._refusals: list[Start] = []
        self._has_met_rate_limit = False
        self._calls_since_refusal, self._calls_to_double = 0, _FEWEST_CALLS_TO_DOUBLE

    @property
    def _is_spacing(self) -> bool:
        return self._has_met_rate_limit and self._concurrency < self._most

    def most_at_once(self, now: float) -> int:
        """Return how many calls may be under way.

        A local agent starts with a few, so that whole calls show their time and memory first. An endpoint's share
        doubles by the clock until it replies, up to what a server that answers one a second could clear in time.
        """
        if not self.replies:
            doublings = min(16.0, (now - self._first.at) / _SECONDS_TO_DOUBLE)
            opening = int(min(_FIRST_CALLS * 2**doublings, max(FEW_CALLS, self._timeout), self._most))
            return FEW_CALLS if self._is_local else opening
        if self._is_spacing:  # Latencies vary, so evenly started calls need headroom above their mean number.
            return int(min(2 * self._concurrency + FEW_CALLS, max(self._concurrency, self._ceiling)))
        return int(self._concurrency)

    def _raise_to(self, concurrency: float) -> None:
        self._concurrency = max(self._concurrency, min(concurrency, self._ceiling))

    def _probing_gain(self) -> float:
        """Return the factor by which to exceed the measured throughput. It stays near 1 at first, then rises steadily.

        It reaches 2 after as many calls as the throughput was measured on, so a rough estimate is soon put right.
        """
        progress = self._calls_since_refusal / self._calls_to_double
        return 1 + min(progress**2, progress)

    def note_start(self, now: float) -> None:
        """Schedule the next start. Spaced calls raise the concurrency as they start, since their replies come late."""
        if self._is_spacing:
            self.next_start = max(self.next_start, now - _LATENESS_MADE_UP) + self.mean_latency / self._concurrency
            without_gain = self._concurrency / self._probing_gain()
            self._calls_since_refusal += 1
            self._raise_to(without_gain * self._probing_gain())

    def _note_latency(self, now: float, latency: float) -> None:
        mean = self.mean_latency + (latency - self.mean_latency) / (self.replies + 1)
        if self._is_spacing:  # Keep the throughput as it is.
            self._concurrency = min(self._concurrency * mean / self.mean_latency, self._most)
        elif not self.replies:
            self._concurrency = self.most_at_once(now)
        self.replies += 1
        self.mean_latency = mean
        self._recent_latency += _WEIGHT_OF_A_REPLY * (latency - self._recent_latency)

    def note_reply(self, now: float, start: Start, replies_before: int) -> None:
        """Raise the concurrency, or lower it if replies are slowing. `replies_before` is `replies` at the start."""
        if start.place and not self._accepted(Start(0, 0), start):
            # Every earlier call was refused. So the endpoint was not ready, which says nothing about its throughput.
            self._refusals, self._has_met_rate_limit = [], False
            self._first, self.next_start = start, now
        latency = max(now - start.at, 0.001)
        self._note_latency(now, latency)
        if self._is_local and latency < _SECONDS_WORTH_A_PROCESS:
            return
        first = self._first_latencies
        if start.place < _FIRST_CALLS:
            first.append(latency)
        if len(first) >= _ENOUGH_FIRST_REPLIES and self._recent_latency > _SLOWDOWN * fmean(first):
            self._growth = min(self._growth, 0.5)
            self._ceiling = max(self._concurrency - 0.5, self._least)
            self._concurrency = min(self._concurrency, self._ceiling)
            return
        # At the throughput just seen, this many calls would all be answered within half of the timeout.
        throughput = (self.replies - replies_before) / latency
        self._ceiling = min(max(FEW_CALLS, throughput * self._timeout / 2), self._most)
        if not self._is_spacing:
            self._raise_to(self._concurrency + self._growth)
            self._growth = min(self._growth * _RECOVERY_OF_GROWTH, self._most_growth)

    def note_overload(self, running: int) -> None:
        """Lower the concurrency to the calls that are still `running`, which the agent was seen to bear."""
        self._concurrency = min(self._concurrency, max(self._least, min(int(self._concurrency) - 1, running)))
        self._growth = max(self._growth / 2, _LEAST_GROWTH)

    def _accepted(self, first: Start, last: Start) -> int:
        """Count the calls that were sent from `first` until just before `last`, and were not refused."""
        refused = bisect_left(self._refused_places, last.place) - bisect_left(self._refused_places, first.place)
        return last.place - first.place - refused

    def _measure_throughput(self) -> tuple[int, float]:
        """Return a number of recently accepted calls, and how many that makes a second.

        An endpoint's token bucket is empty whenever it refuses. So the calls that it accepted between two refusals
        give the rate at which it refills.
        """
        refusals, last = self._refusals, self._refusals[-1]
        while self._accepted(refusals[1], last) >= _SAMPLE_CALLS and last.at - refusals[1].at >= _SAMPLE_SECONDS:
            del refusals[0]
        first = refusals[0]
        # The first refusals come all together. Until there is more to go on, measure from the start of the run.
        if self._accepted(first, last) < min(_SAMPLE_CALLS, self._accepted(self._first, first) / 2):
            first = self._first
        accepted = max(1, self._accepted(first, last))
        return accepted, max(accepted / max(last.at - first.at, 0.001), _LEAST_THROUGHPUT)

    def note_refusal(self, now: float, start: Start, wait: float, *, is_repeat: bool) -> None:
        """Set the concurrency from the measured throughput. One call, however often refused, slows no other."""
        insort(self._refused_places, start.place)
        if is_repeat:
            return
        insort(self._refusals, Start(start.place, start.at + wait))  # The bucket holds one call again after the wait.
        if len(self._refusals) == 1:
            return
        accepted, throughput = self._measure_throughput()
        if not self._accepted(*self._refusals[-2:]):  # Two refusals in a row show that the wait holds for all calls.
            self._has_met_rate_limit = True
            self.next_start = max(self.next_start, now + (wait or 1 / throughput))
        elif not self._is_spacing:  # Scattered refusals may be the fault of those calls.
            return
        else:  # Calls are getting through, so the limit is nearly right.
            throughput = max(throughput, self._concurrency / self.mean_latency / _LARGEST_STEP_BACK)
            if wait:
                self.next_start = now + min(wait, 1 / throughput)
        self._concurrency = min(throughput * self.mean_latency, self._most)
        self._calls_since_refusal, self._calls_to_double = 0, max(accepted, _FEWEST_CALLS_TO_DOUBLE)
