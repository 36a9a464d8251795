"""Gives each call its turn: within the window, at the throttle's pace, and under the timeout."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import Final, TypeVar

from msgspec import Struct

from bot.agents.base import Agent, CallFailed, RateLimited
from bot.agents.endpoint.throttle import Throttle
from bot.agents.endpoint.window import Window
from bot.agents.spec import AgentSpec
from bot.formats.agent import AgentKind

T = TypeVar("T")

_MOST_MODEL_CALLS: Final = 500
_JOBS_FOR_USERS_CODE: Final = 4
# The window can open with time alone, so a call that waits for room looks again this often.
_RECHECK_SECONDS: Final = 0.05
_PAUSE_WORTH_MENTIONING: Final = 5


class Pace(Struct, kw_only=True):
    """At most `jobs` calls run at once. With `is_adaptive`, fewer do until the endpoint has shown that it keeps up.

    `timeout` is None for an agent that ends its own calls. `max_wait` bounds a rate limit that lets no call through.
    """

    jobs: int
    is_adaptive: bool = False
    timeout: float | None = None
    max_wait: float


def _most_connections() -> int:
    """Each call holds a socket, and some systems allow a process only 256 open files."""
    if sys.platform == "win32":
        return _MOST_MODEL_CALLS
    import resource

    open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if open_files == resource.RLIM_INFINITY:
        return _MOST_MODEL_CALLS
    return max(1, min(_MOST_MODEL_CALLS, open_files // 2))


def choose_pace(spec: AgentSpec, agent: Agent, jobs: int | None, max_wait: float) -> Pace:
    """Without `jobs`, a model finds its own pace. Users' code gets a modest one, as we cannot know what it bears."""
    timeout = spec.timeout if agent.is_remote else None
    if jobs is None and spec.name.kind is AgentKind.MODEL:
        return Pace(jobs=_most_connections(), is_adaptive=True, timeout=timeout, max_wait=max_wait)
    return Pace(jobs=jobs or _JOBS_FOR_USERS_CODE, timeout=timeout, max_wait=max_wait)


class Pacer:
    def __init__(self, pace: Pace, warn: Callable[[str], None]) -> None:
        now = monotonic()
        self._pace = pace
        self._warn = warn
        self._window = Window(pace.jobs, pace.timeout, now) if pace.is_adaptive and pace.timeout else None
        self._throttle = Throttle(now)
        self._line = asyncio.Lock()
        self._changed = asyncio.Event()
        self._running: dict[int, asyncio.Timeout] = {}
        self._sent = 0
        self._replies = 0
        self._last_reply_at = now
        self._announced_until: float | None = None

    async def _wait_for_turn(self) -> None:
        async with self._line:
            while True:
                now = monotonic()
                has_room = self._window is None or len(self._running) < self._window.size(now)
                if has_room and now >= self._throttle.next_start:
                    self._throttle.note_start(now)
                    return
                self._changed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._throttle.next_start - now if has_room else _RECHECK_SECONDS):
                        await self._changed.wait()

    def _note_reply(self, place: int, started_at: float, replies_before: int) -> None:
        now = self._last_reply_at = monotonic()
        self._replies += 1
        if self._window is None or self._pace.timeout is None:
            return
        self._window.note_reply(
            now, place=place, latency=now - started_at, replies_meanwhile=self._replies - replies_before
        )
        # We chose to send this many calls, so time spent in line behind an earlier one does not count against a call.
        deadline = asyncio.get_running_loop().time() + self._pace.timeout
        for later_place, timer in self._running.items():
            if later_place > place and not timer.expired():
                timer.reschedule(deadline)

    def _note_refusal(self, refusal: RateLimited, started_at: float) -> None:
        now = monotonic()
        if now + (refusal.wait or 0) - self._last_reply_at > self._pace.max_wait:
            raise CallFailed(
                f"the rate limit would hold up all calls for over {self._pace.max_wait:,.0f} s: {refusal}",
                is_final=True,
            )
        pause = self._throttle.note_refusal(now, started_at=started_at, asked_wait=refusal.wait)
        if self._announced_until is None:
            self._warn(f"Slowing down to the endpoint's rate limit. It said: {refusal}")
            self._announced_until = now
        if pause >= _PAUSE_WORTH_MENTIONING and now >= self._announced_until:
            self._warn(f"Waiting {pause:,.0f} s for the endpoint's rate limit.")
            self._announced_until = now + pause

    async def run(self, call: Callable[[], Awaitable[T]]) -> T:
        """Make a call when its turn comes. A rate limit is waited out, and does not count as a failure."""
        while True:
            await self._wait_for_turn()
            place, started_at, replies_before = self._sent, monotonic(), self._replies
            self._sent += 1
            try:
                async with asyncio.timeout(self._pace.timeout) as self._running[place]:
                    answer = await call()
            except TimeoutError:
                raise CallFailed(f"timed out after {self._pace.timeout:g} s") from None
            except RateLimited as refusal:
                self._note_refusal(refusal, started_at)
            else:
                self._note_reply(place, started_at, replies_before)
                return answer
            finally:
                del self._running[place]
                self._changed.set()
