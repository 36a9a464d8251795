"""Chooses and runs the probes, which are the extra calls that show which files a replayed agent uses."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Final

from bot.agents.base import CallFailed, RateLimited
from bot.agents.budget import current_budget
from bot.agents.meter import Meter, metering, note_reply, note_trace
from bot.history.rewind import revision_at
from bot.replay.own.observed import Probe
from bot.replay.repositories import FrozenPull, Repositories
from bot.replay.session import Session

# The second probe is the first of this many PRs that starts the agent and does not fail.
_MOST_PRS_TRIED: Final = 8


def _changed_paths(session: Session) -> set[str]:
    revision = revision_at(session.pull(session.number), session.at)
    return {file.path for file in revision.files} if revision else set()


class Prober:
    """Probes the PR that is being asked about and, at the same time, one other.

    `call` runs the agent on a PR with today's files, traces it into the probe, and raises if the call failed.
    """

    def __init__(self, repositories: Repositories, call: Callable[[FrozenPull, Probe], Awaitable[Session]]) -> None:
        self._repositories, self._call = repositories, call
        self._other: asyncio.Task[list[Probe]] | None = None

    async def _probe_one(self, pr: FrozenPull) -> tuple[Session, Probe]:
        """What the probe printed and did is passed on to the running meters, but what it cost is not."""
        probe, meter = Probe(), Meter()
        try:
            with current_budget().pay_for_probe() as meter:
                session = await self._call(pr, probe)
        finally:
            if meter.trace:
                note_reply(meter.reply or "")
                note_trace(meter.trace)
        probe.served, probe.changed = session.files_read, _changed_paths(session)
        return session, probe

    async def _probe_another(self, first: FrozenPull) -> list[Probe]:
        for pr in self._repositories.others_than(first)[:_MOST_PRS_TRIED]:
            # With a meter of its own, this PR's trace and output are not taken for those of the first.
            with suppress(CallFailed, RateLimited), metering(is_alone=True):
                session, probe = await self._probe_one(pr)
                if not session.trace.not_started:
                    return [probe]
        return []

    async def probe(self, pr: FrozenPull) -> tuple[Session, list[Probe]]:
        """Return this PR's session and the probes. There are none if the PR does not start the agent.

        If this PR's probe fails, so does its call, since the agent may not have opened all of its files.
        """
        if self._other is None:
            self._other = asyncio.create_task(self._probe_another(pr))
        session, probe = await self._probe_one(pr)
        return session, [] if session.trace.not_started else [probe, *await asyncio.shield(self._other)]

    async def close(self) -> None:
        if self._other:
            self._other.cancel()
            await asyncio.gather(self._other, return_exceptions=True)
