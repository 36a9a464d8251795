"""Paces an agent that runs on this machine: within the machine's room, and without blaming it for our own haste."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TypeVar

from bot.agents.base import CallFailed
from bot.agents.pace.crowding import Crowding
from bot.agents.pace.pacing import RECHECK_SECONDS, Pace, Pacer
from bot.agents.pace.window import FEW_CALLS, LocalWindow

T = TypeVar("T")


def _now() -> float:
    return asyncio.get_running_loop().time()


class LocalPacer(Pacer):
    def __init__(self, pace: Pace, warn: Callable[[str], None]) -> None:
        super().__init__(pace, warn)
        assert pace.room and pace.timeout
        self._machine_room, self._agents_timeout = pace.room, pace.timeout
        self._timeout = None  # The agent ends its own processes.
        self._entrance = asyncio.Lock()
        self._admitted = 0
        self._has_warned = False

    @cached_property
    def _window(self) -> LocalWindow:
        return LocalWindow(self._pace.jobs, self._agents_timeout, _now())

    @cached_property
    def _crowding(self) -> Crowding:
        return Crowding(_now())

    def _size(self, now: float) -> int:
        return max(FEW_CALLS, min(self._window.size(now), self._machine_room(now, len(self._running))))

    def _has_room(self, now: float) -> bool:
        running = len(self._running)
        return running < min(self._size(now), self._crowding.room(now, running))

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        """A question keeps its place between attempts, so a broken agent is found out on its first few questions."""
        async with self._entrance:
            while self._admitted - self._crowding.suspects_waiting >= self._size(_now()):
                await self._wait_for_change(RECHECK_SECONDS)
            self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1
            self._changed.set()

    async def _wait_for_calm(self) -> None:
        self._crowding.suspects_waiting += 1
        try:
            while not self._crowding.is_calm(_now(), len(self._running) + 1):
                await self._wait_for_change(1)
        finally:
            self._crowding.suspects_waiting -= 1

    def _slow_down(self) -> None:
        if not self._has_warned:
            self._warn("Slowing down, as a call failed while many ran at once. It will be tried again.")
            self._has_warned = True
        self._window.note_failure(_now(), len(self._running))
        if not self._running:  # No call gets through, as when a limit by the minute is spent.
            self._crowding.pause_until_calm()

    async def run(self, call: Callable[[], Awaitable[T]], *, is_last_attempt: bool = False) -> T:
        """The last attempt waits for a calm, so no question fails for the number of calls that we chose to make."""
        await (self._wait_for_calm() if is_last_attempt else self._wait_for_turn())
        crowding, place, started_at = self._crowding, self._sent, _now()
        self._sent += 1
        crowding.suspects_running += is_last_attempt
        try:
            answer = await self._send(call, place)
        except CallFailed:
            crowding.note_end(_now(), len(self._running) + 1)
            if crowding.may_have_hurt(started_at):
                self._slow_down()
            raise
        finally:
            crowding.suspects_running -= is_last_attempt
        crowding.note_reply(_now() - started_at)
        crowding.note_end(_now(), len(self._running) + 1)
        return answer
