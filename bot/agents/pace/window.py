"""How many calls an agent gets at once. It is told the time, so it can be tested without waiting."""

from statistics import fmean
from typing import Final

FIRST_SIZE: Final = 16
_SECONDS_TO_DOUBLE: Final = 0.25
_GROWTH_AT_FIRST: Final = 8.0
_GROWTH_AFTER_A_SLOWDOWN: Final = 0.5
_SHRINKAGE: Final = 0.5
# Replies that take this many times as long as the first ones are taken to be waiting in line.
_SLOWDOWN: Final = 3
_ENOUGH_FIRST_REPLIES: Final = 12
_WEIGHT_OF_A_REPLY: Final = 0.1
# Users' code is expected to bear this many calls at once.
FEW_CALLS: Final = 4
_LOCAL_GROWTH: Final = 3.0
_LEAST_LOCAL_GROWTH: Final = 0.03
_RECOVERY_OF_GROWTH: Final = 1.02
# A call that is quicker than this would gain less than another process costs.
_SECONDS_WORTH_A_PROCESS: Final = 0.1


class Window:
    """Opens while the endpoint keeps up, and closes when more calls only make each reply slower."""

    _smallest = 8

    def __init__(self, most: int, timeout: float, now: float) -> None:
        self._most = most
        self._timeout = timeout
        self._opened_at = now
        self._size: float | None = None
        self._growth = _GROWTH_AT_FIRST
        self._first_latencies: list[float] = []
        self._recent_latency = 0.0

    def size(self, now: float) -> int:
        if self._size is not None:
            return int(self._size)
        # A slow model would be idle for a whole reply if the window waited for one, so until then it opens by the
        # clock. It stops at as many calls as a server that answers one a second could clear before they time out.
        doublings = min(16.0, (now - self._opened_at) / _SECONDS_TO_DOUBLE)
        return int(min(FIRST_SIZE * 2**doublings, max(4.0, self._timeout), self._most))

    def _is_slowing(self) -> bool:
        if len(self._first_latencies) < _ENOUGH_FIRST_REPLIES:
            return False
        return self._recent_latency > _SLOWDOWN * fmean(self._first_latencies)

    def note_reply(self, now: float, *, place: int, latency: float, replies_meanwhile: int) -> None:
        """Take in the reply to the call that was sent in this `place`. `replies_meanwhile` counts this one too."""
        size = self.size(now) if self._size is None else self._size
        if place < FIRST_SIZE:
            self._first_latencies.append(latency)
        self._recent_latency += _WEIGHT_OF_A_REPLY * (latency - self._recent_latency)
        # At the pace just seen, this many calls would all be answered within half of the timeout.
        safe_size = replies_meanwhile / max(latency, 0.001) * self._timeout / 2
        if self._is_slowing():
            self._growth = min(self._growth, _GROWTH_AFTER_A_SLOWDOWN)
            size = max(size - _SHRINKAGE, min(size, self._smallest))
        elif size < safe_size:
            size = min(size + self._growth, safe_size, self._most)
        self._size = size


class LocalWindow(Window):
    """Opens on replies alone, so that whole calls have shown their time and their memory before more are started."""

    _smallest = FEW_CALLS

    def __init__(self, most: int, timeout: float, now: float) -> None:
        super().__init__(most, timeout, now)
        self._size = FEW_CALLS
        self._growth = _LOCAL_GROWTH

    def note_reply(self, now: float, *, place: int, latency: float, replies_meanwhile: int) -> None:
        if latency >= _SECONDS_WORTH_A_PROCESS:
            super().note_reply(now, place=place, latency=latency, replies_meanwhile=replies_meanwhile)
            self._growth = min(self._growth * _RECOVERY_OF_GROWTH, _LOCAL_GROWTH)

    def note_failure(self, now: float, running: int) -> None:
        """Close to the calls that are still `running`, which are as many as the agent was seen to bear."""
        self._size = max(FEW_CALLS, min(self.size(now) - 1, running))
        self._growth = max(self._growth / 2, _LEAST_LOCAL_GROWTH)
