"""Gives each call its turn: within the window, at the throttle's pace, and under the timeout."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Final, TypeVar

from msgspec import Struct

from bot.agents.base import Agent, CallFailed, RateLimited
from bot.agents.pace.throttle import Throttle
from bot.agents.pace.window import FEW_CALLS, Window
from bot.agents.spec import AgentSpec
from bot.errors import AgentError
from bot.formats.agent import AgentKind

T = TypeVar("T")

_MOST_MODEL_CALLS: Final = 500
_MOST_LOCAL_CALLS: Final = 256
# The window can open with time alone, so a call that waits for room looks again this often.
RECHECK_SECONDS: Final = 0.05
_PAUSE_WORTH_MENTIONING: Final = 5
_FIRST_BACKOFF_SECONDS: Final = 0.25
_LONGEST_BACKOFF_SECONDS: Final = 30.0
_REFUSALS_OF_ONE_CALL: Final = 5
# A quota counts as spent once it has outlasted a limit by the minute, or sooner if the run has had no answer at all.
_QUOTA_SECONDS: Final = 65
_QUOTA_SECONDS_AT_FIRST: Final = 10


class Pace(Struct, kw_only=True):
    """At most `jobs` calls run at once. With `is_adaptive`, fewer do until the endpoint has shown that it keeps up.

    `timeout` may be None if the agent ends its own calls. `max_wait` bounds a rate limit that lets no call through.
    A local agent that finds its pace has `room`: given the time and the calls under way, how many the machine bears.
    """

    jobs: int
    is_adaptive: bool = False
    timeout: float | None = None
    max_wait: float
    room: Callable[[float, int], int] | None = None


def _within_open_files(most: int, agent: Agent) -> int:
    """Some systems allow a process only 256 open files."""
    if sys.platform == "win32":
        return most
    import resource

    open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if open_files == resource.RLIM_INFINITY:
        return most
    return max(1, min(most, open_files // agent.open_files_per_call))


def choose_pace(spec: AgentSpec, agent: Agent, jobs: int | None, max_wait: float) -> Pace:
    """Without `jobs`, an agent finds its own pace. A service gets a modest one, as others may depend on it."""
    timeout = spec.timeout if agent.is_remote else None
    if jobs is None and spec.name.kind is AgentKind.MODEL:
        most = _within_open_files(_MOST_MODEL_CALLS, agent)
        return Pace(jobs=most, is_adaptive=True, timeout=timeout, max_wait=max_wait)
    if jobs is None and not agent.is_remote and spec.name.kind is not AgentKind.BUILTIN:
        from bot.agents.pace.machine import Machine  # The Action's image has no psutil, and runs no local agent.

        most = max(FEW_CALLS, _within_open_files(_MOST_LOCAL_CALLS, agent))
        return Pace(jobs=most, is_adaptive=True, timeout=spec.timeout, max_wait=max_wait, room=Machine().room)
    return Pace(jobs=jobs or FEW_CALLS, timeout=timeout, max_wait=max_wait)


def _now() -> float:
    return asyncio.get_running_loop().time()


class _Refused(Struct):
    """One call's refusals. `strikes` counts those since a later call was answered and since waiting last helped any."""

    first_place: int
    backoff: float = _FIRST_BACKOFF_SECONDS
    strikes: int = 0
    recoveries_seen: int = 0


class Pacer:
    def __init__(self, pace: Pace, warn: Callable[[str], None]) -> None:
        self._pace = pace
        self._timeout = pace.timeout
        self._warn = warn
        self._throttle = Throttle(first_place=0)
        self._line = asyncio.Lock()
        self._changed = asyncio.Event()
        self._running: dict[int, asyncio.Timeout] = {}
        self._sent = 0
        self._replies = 0
        self._recoveries = 0
        self._latest_answered_place = -1
        self._last_refused: _Refused | None = None
        self._refusing_since: float | None = None
        self._announced_until: float | None = None

    @cached_property
    def _window(self) -> Window | None:
        pace = self._pace
        return Window(pace.jobs, pace.timeout, _now()) if pace.is_adaptive and pace.timeout else None

    def _has_room(self, now: float) -> bool:
        return self._window is None or len(self._running) < self._window.size(now)

    async def _wait_for_change(self, seconds: float) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        """Enclose all the attempts at one question."""
        yield

    async def _wait_for_turn(self) -> None:
        async with self._line:
            while True:
                now = _now()
                has_room = self._has_room(now)
                if has_room and now >= self._throttle.next_start:
                    self._throttle.note_start(now)
                    return
                await self._wait_for_change(self._throttle.next_start - now if has_room else RECHECK_SECONDS)

    def _note_reply(self, place: int, started_at: float, replies_before: int) -> None:
        now = _now()
        self._refusing_since = None
        self._latest_answered_place = max(self._latest_answered_place, place)
        if self._throttle.has_only_refusals_before(
            place
        ):  # The endpoint was not ready, which says nothing of its pace.
            self._throttle = Throttle(first_place=self._sent)
        self._replies += 1
        if self._window is None:
            return
        self._window.note_reply(
            now, place=place, latency=now - started_at, replies_meanwhile=self._replies - replies_before
        )
        if self._timeout is None:
            return
        # We chose to send this many calls, so time spent in line behind an earlier one does not count against a call.
        deadline = now + self._timeout
        for later_place, timer in self._running.items():
            if later_place > place and not timer.expired():
                timer.reschedule(deadline)

    def _give_up_if_stalled(self, refusal: RateLimited, place: int) -> None:
        """Raise when no call has got through for too long, or the wait that is asked would be too long."""
        if self._refusing_since is None:
            self._refusing_since = _now()
        # An earlier call that is still under way has been admitted.
        stalled_for = _now() - self._refusing_since if min(self._running, default=place) >= place else 0
        patience = self._pace.max_wait
        if refusal.blames_quota and refusal.wait is None:
            patience = min(patience, _QUOTA_SECONDS if self._replies else _QUOTA_SECONDS_AT_FIRST)
        if stalled_for + (refusal.wait or 0) < patience:
            return
        if refusal.blames_quota:
            raise AgentError(
                f"The endpoint's quota is spent, and no call gets through. Add credit, or raise it. {refusal}"
            )
        raise CallFailed(f"the endpoint would take no call for over {patience:,.0f} s: {refusal}", is_final=True)

    def _give_up_if_singled_out(self, refusal: RateLimited, refused: _Refused) -> None:
        """Raise for a call that never fits the limit, such as a prompt that is larger than a minute's tokens."""
        if refused.recoveries_seen != self._recoveries:
            refused.recoveries_seen, refused.strikes = self._recoveries, 0
        if self._latest_answered_place > refused.first_place:
            refused.strikes += 1
        if refused.strikes >= _REFUSALS_OF_ONE_CALL:
            raise CallFailed(f"the endpoint answers other calls, but keeps refusing this one: {refusal}", is_final=True)

    def _announce(self, refusal: RateLimited, pause: float) -> None:
        now = _now()
        if self._announced_until is None:
            self._warn(f"Slowing down, as the endpoint is busy or at its rate limit. It said: {refusal}")
            self._announced_until = now
        if pause >= _PAUSE_WORTH_MENTIONING and now >= self._announced_until:
            self._warn(f"Waiting {pause:,.0f} s for the endpoint's rate limit.")
            self._announced_until = now + pause

    async def _back_off(self, refusal: RateLimited, refused: _Refused, place: int, sent_at: float) -> None:
        self._give_up_if_stalled(refusal, place)
        self._give_up_if_singled_out(refusal, refused)
        if refused is self._last_refused:  # The same call again says nothing about the others.
            self._throttle.note_repeated_refusal(place)
        else:
            self._throttle.note_refusal(_now(), place=place, sent_at=sent_at, wait=refusal.wait or 0)
        self._last_refused = refused
        pause = refusal.wait or refused.backoff
        refused.backoff = min(2 * refused.backoff, _LONGEST_BACKOFF_SECONDS)
        self._announce(refusal, max(pause, self._throttle.next_start - _now()))
        await asyncio.sleep(pause)

    async def _send(self, call: Callable[[], Awaitable[T]], place: int) -> T:
        started_at, replies_before = _now(), self._replies
        try:
            async with asyncio.timeout(self._timeout) as self._running[place]:
                answer = await call()
        except TimeoutError:
            raise CallFailed(f"timed out after {self._timeout:g} s") from None
        finally:
            del self._running[place]
            self._changed.set()
        self._note_reply(place, started_at, replies_before)
        return answer

    async def run(self, call: Callable[[], Awaitable[T]], *, is_last_attempt: bool = False) -> T:
        """Make a call when its turn comes. A rate limit is waited out, and does not count as a failure."""
        refused: _Refused | None = None
        while True:
            await self._wait_for_turn()
            place, sent_at = self._sent, _now()
            self._sent += 1
            try:
                answer = await self._send(call, place)
            except RateLimited as refusal:
                refused = refused or _Refused(place)
                await self._back_off(refusal, refused, place, sent_at)
            else:
                if refused:
                    self._recoveries += 1
                return answer
