"""Runs the pacer against a synthetic endpoint in simulated time, so that an hour takes a moment."""

import asyncio
from random import Random
from selectors import DefaultSelector

from bot.agents.base import CallFailed, RateLimited
from bot.agents.pace.pacing import Pace, Pacer


class SkippingSelector(DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout + 1e-6
        return []


class SimulatedLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.clock = SkippingSelector()
        super().__init__(self.clock)

    def time(self):
        return self.clock.now


def now():
    return asyncio.get_running_loop().time()


def simulate(tasks, endpoint):
    """Return the second at which each task was answered, or else its failure."""

    async def ask_all():
        pacer = Pacer(Pace(jobs=500, is_adaptive=True, timeout=300, max_wait=600), lambda _: None)
        outcomes, remaining = [None] * tasks, iter(range(tasks))

        async def work():
            for task in remaining:
                try:
                    await pacer.run(lambda task=task: endpoint(task))
                    outcomes[task] = now()
                except CallFailed as failure:
                    outcomes[task] = failure

        await asyncio.gather(*(work() for _ in range(500)))
        return outcomes

    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        return runner.run(ask_all())


class TokenBucket:
    """It holds `burst` seconds' worth of calls, and charges a tenth of a call for a refusal, which takes `delay`."""

    def __init__(self, rate, latency, delay, burst=1, names_wait=True):
        self.rate, self.latency, self.delay, self.names_wait = rate, latency, delay, names_wait
        self.level = self.size = max(1, rate * burst)
        self.checked = self.refused = 0
        self.jitter = Random(0)

    async def __call__(self, task):
        self.level, self.checked = min(self.size, self.level + (now() - self.checked) * self.rate), now()
        if self.level >= 1:
            self.level -= 1
            await asyncio.sleep(self.latency)
            return
        self.level = max(-self.size, self.level - 0.1)
        self.refused += 1
        wait = (1 - self.level) / self.rate + 0.001
        await asyncio.sleep(self.delay * self.jitter.uniform(0.9, 1.1))
        raise RateLimited("429", wait if self.names_wait else None)
