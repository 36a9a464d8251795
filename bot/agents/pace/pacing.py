"""Starts each call when the adaptive limit allows it, and backs off and asks again when a call is refused."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from math import inf
from typing import Final, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from bot.agents.base import Agent, CallFailed, RateLimited
from bot.agents.pace.limit import FEW_CALLS, Limit, Start
from bot.agents.spec import AgentSpec
from bot.errors import AgentError
from bot.formats.agent import AgentKind

T = TypeVar("T")

_MOST_MODEL_CALLS: Final = 500
_MOST_LOCAL_CALLS: Final = 256
# The limit can rise with time alone, so a call that waits for room looks again this often.
RECHECK_SECONDS: Final = 0.05
_PAUSE_WORTH_MENTIONING: Final = 5
_FIRST_BACKOFF_SECONDS: Final = 0.25
_LONGEST_BACKOFF_SECONDS: Final = 30.0
_REFUSALS_OF_ONE_CALL: Final = 5
# This outlasts a provider's limit by the minute.
_COOLDOWN_SECONDS: Final = 65
# A quota counts as spent once it has outlasted a limit by the minute, or sooner if the run has had no answer at all.
_QUOTA_SECONDS: Final = 65
_QUOTA_SECONDS_AT_FIRST: Final = 10


class Pace(Struct, kw_only=True):
    """At most `jobs` calls run at once. With `is_adaptive`, fewer do until the agent has shown that it keeps up.

    A local agent enforces `timeout` itself. `max_wait` bounds a rate limit that lets no call through.
    `room` is given the time and the calls under way, and returns the concurrency that this machine bears.
    """

    jobs: int
    is_adaptive: bool = False
    is_local: bool = False
    timeout: float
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
    pace = Pace(jobs=jobs or FEW_CALLS, is_local=not agent.is_remote, timeout=spec.timeout, max_wait=max_wait)
    if jobs is None and spec.name.kind is AgentKind.MODEL:
        return replace(pace, jobs=_within_open_files(_MOST_MODEL_CALLS, agent), is_adaptive=True)
    if jobs is None and pace.is_local and spec.name.kind is not AgentKind.BUILTIN:
        from bot.agents.pace.machine import Machine  # The Action's image has no psutil, and runs no local agent.

        most = max(FEW_CALLS, _within_open_files(_MOST_LOCAL_CALLS, agent))
        return replace(pace, jobs=most, is_adaptive=True, room=Machine().room)
    return pace


def _now() -> float:
    return asyncio.get_running_loop().time()


class _Refused(Struct):
    """The refusals of one call. `strikes` counts those that suggest a fault of this call rather than of our pace."""

    first: Start
    backoff: float = _FIRST_BACKOFF_SECONDS
    strikes: int = 0
    recoveries_seen: int = 0


class Pacer:
    """Paces the calls of any kind of agent. It belongs to the event loop in which it is made.

    A local agent does not say why it failed, and our own concurrency may be the cause. So its last attempt at a
    question waits for a calm: a time when no more than a few calls have run at once for a while.
    """

    def __init__(self, pace: Pace, warn: Callable[[str], None]) -> None:
        self._pace, self._warn = pace, warn
        self._began_at = _now()
        self._limit = Limit(pace.jobs, pace.timeout, self._began_at, is_local=pace.is_local)
        self._entrance, self._line, self._changed = asyncio.Lock(), asyncio.Lock(), asyncio.Event()
        self._running: dict[Start, asyncio.Timeout] = {}
        self._admitted = self._sent = self._recoveries = 0
        self._calm_after = -inf
        self._awaiting_calm = self._needing_calm = 0
        self._latest_answered_place = -1
        self._last_refused: _Refused | None = None
        self._refusing_since: float | None = None
        self._announced_until: float | None = None

    def _concurrency(self) -> int:
        if not self._pace.is_adaptive:
            return self._pace.jobs
        concurrency = self._limit.most_at_once(_now())
        if self._pace.room:
            return max(FEW_CALLS, min(concurrency, self._pace.room(_now(), len(self._running))))
        return concurrency

    def _is_calm(self) -> bool:
        return len(self._running) < FEW_CALLS and _now() > self._calm_after

    def _has_room(self) -> bool:
        """Say whether an ordinary attempt may start. Last attempts go first, and enough of them bring on a calm."""
        if self._awaiting_calm and self._is_calm():
            return False
        keeps_calm = self._needing_calm > self._awaiting_calm or self._awaiting_calm >= FEW_CALLS
        return len(self._running) < (FEW_CALLS if keeps_calm else self._concurrency())

    async def _wait_for_change(self, seconds: float) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        """Hold a question's place through all its attempts, so a broken local agent is found out in a few calls."""
        async with self._entrance:
            while self._pace.is_local and self._admitted - self._awaiting_calm >= self._concurrency():
                await self._wait_for_change(RECHECK_SECONDS)
            self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1
            self._changed.set()

    async def _wait_for_turn(self) -> None:
        async with self._line:
            while not (has_room := self._has_room()) or _now() < self._limit.next_start:
                await self._wait_for_change(self._limit.next_start - _now() if has_room else RECHECK_SECONDS)

    async def _wait_for_calm(self) -> None:
        self._awaiting_calm += 1
        try:
            while not self._is_calm() or _now() < self._limit.next_start:
                await self._wait_for_change(1)
        finally:
            self._awaiting_calm -= 1

    def _postpone_calm(self) -> None:
        """Start a cooldown, as a call has ended in a crowd. It never costs more time than concurrency has saved."""
        seconds_with_few_calls = (self._limit.replies + len(self._running) + 1) * self._limit.mean_latency / FEW_CALLS
        saved = seconds_with_few_calls - (_now() - self._began_at)
        self._calm_after = _now() + min(max(0, saved), _COOLDOWN_SECONDS)

    def _note_reply(self, start: Start, replies_before: int) -> None:
        self._refusing_since = None
        self._latest_answered_place = max(self._latest_answered_place, start.place)
        self._limit.note_reply(_now(), start, replies_before)
        if self._pace.is_adaptive and not self._pace.is_local:
            # We chose to send this many calls, so time spent queued behind an earlier one does not count as a timeout.
            for other, timer in self._running.items():
                if other > start and not timer.expired():
                    timer.reschedule(_now() + self._pace.timeout)

    def _note_failure_in_a_crowd(self) -> None:
        self._announce("a call failed while many ran at once. It will be tried again.")
        self._limit.note_overload(len(self._running))
        if not self._running:  # No call gets through, as when a limit by the minute is spent.
            self._limit.next_start = max(self._limit.next_start, self._calm_after)

    def _give_up_if_stalled(self, refusal: RateLimited, start: Start) -> None:
        """Raise when no call has got through for too long, or the wait that is asked would be too long."""
        if self._refusing_since is None:
            self._refusing_since = _now()
        # An earlier call that is still under way has been accepted, so the endpoint has not stalled.
        stalled_for = _now() - self._refusing_since if min(self._running, default=start) >= start else 0
        patience = self._pace.max_wait
        if refusal.blames_quota and refusal.wait is None:
            patience = min(patience, _QUOTA_SECONDS if self._limit.replies else _QUOTA_SECONDS_AT_FIRST)
        if stalled_for + (refusal.wait or 0) < patience:
            return
        if refusal.blames_quota:
            raise AgentError(
                f"The endpoint's quota is spent, and no call gets through. Add credit, or raise it. {refusal}"
            )
        raise CallFailed(f"the endpoint would take no call for over {patience:,.0f} s: {refusal}", is_final=True)

    def _give_up_if_singled_out(self, refusal: RateLimited, refused: _Refused) -> None:
        """Raise for a call that never fits the limit, such as a prompt that is larger than a minute's tokens.

        Its sign is that later calls are answered, while waiting helps no refused call. A local agent may answer some
        questions without its model, so there the sign counts only once a limit by the minute would have lifted.
        """
        if refused.recoveries_seen != self._recoveries:
            refused.recoveries_seen, refused.strikes = self._recoveries, 0
        is_too_early = self._pace.is_local and _now() - refused.first.at < _COOLDOWN_SECONDS
        if self._latest_answered_place > refused.first.place and not is_too_early:
            refused.strikes += 1
        if refused.strikes >= _REFUSALS_OF_ONE_CALL:
            raise CallFailed(f"the endpoint answers other calls, but keeps refusing this one: {refusal}", is_final=True)

    def _announce(self, cause: str, pause: float = 0) -> None:
        if self._announced_until is None:
            self._warn(f"Slowing down, as {cause}")
            self._announced_until = _now()
        if pause >= _PAUSE_WORTH_MENTIONING and _now() >= self._announced_until:
            self._warn(f"Waiting {pause:,.0f} s for the endpoint's rate limit.")
            self._announced_until = _now() + pause

    async def _back_off(self, refusal: RateLimited, refused: _Refused, start: Start) -> None:
        self._give_up_if_stalled(refusal, start)
        self._give_up_if_singled_out(refusal, refused)
        self._limit.note_refusal(_now(), start, refusal.wait or 0, is_repeat=refused is self._last_refused)
        self._last_refused = refused
        pause = refusal.wait or refused.backoff
        refused.backoff = min(2 * refused.backoff, _LONGEST_BACKOFF_SECONDS)
        cause = f"the endpoint is busy or at its rate limit. It said: {refusal}"
        self._announce(cause, max(pause, self._limit.next_start - _now()))
        await asyncio.sleep(pause)

    async def _send(self, call: Callable[[], Awaitable[T]], start: Start) -> T:
        replies_before = self._limit.replies
        self._sent += 1
        self._limit.note_start(start.at)
        try:
            async with asyncio.timeout(None if self._pace.is_local else self._pace.timeout) as self._running[start]:
                answer = await call()
        except TimeoutError:
            raise CallFailed(f"timed out after {self._pace.timeout:g} s") from None
        finally:
            del self._running[start]
            if self._pace.room and len(self._running) >= FEW_CALLS:
                self._postpone_calm()
            self._changed.set()
        self._note_reply(start, replies_before)
        return answer

    async def run(self, call: Callable[[], Awaitable[T]], *, is_last_attempt: bool = False) -> T:
        """Make a call when its turn comes. A rate limit is waited out, and does not count as a failure."""
        needs_calm = is_last_attempt and self._pace.room is not None
        refused: _Refused | None = None
        self._needing_calm += needs_calm
        try:
            while True:
                await (self._wait_for_calm() if needs_calm else self._wait_for_turn())
                start = Start(self._sent, _now())
                try:
                    answer = await self._send(call, start)
                except RateLimited as refusal:
                    refused = refused or _Refused(start)
                    await self._back_off(refusal, refused, start)
                except CallFailed:
                    if start.at <= self._calm_after:
                        self._note_failure_in_a_crowd()
                    raise
                else:
                    self._recoveries += refused is not None
                    return answer
        finally:
            self._needing_calm -= needs_calm
