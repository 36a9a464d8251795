"""The runner asks synthetic agents on a synthetic machine, in simulated time."""

import asyncio
from collections import Counter
from math import inf
from random import Random
from types import SimpleNamespace

import pytest
from support.simulated import SimulatedLoop, TokenBucket, now

from bot.agents.base import Agent, CallFailed, RateLimited
from bot.agents.budget import Budget
from bot.agents.pace.machine import Limits, Machine, Reading
from bot.agents.pace.pacing import Pace
from bot.agents.prices import Prices
from bot.agents.runner import Runner
from bot.errors import AgentError
from bot.formats.price import Price
from bot.formats.proposals import Proposal

MB = 2**20
TIMEOUT = 300


class Simulation(Agent):
    """`work` is one call. It may `compute`, on cores that it shares with `other_load`, and `allocate`."""

    def __init__(self, cores=2, memory=8000 * MB, other_load=0, disk_per_call=0):
        self.cores, self.memory, self.other_load, self.disk_per_call = cores, memory, other_load, disk_per_call
        self.held, self.attempts = {}, Counter()
        self.computing = self.cpu_seconds = self.most_calls = self.most_memory = 0
        self.failed = {}

    def reading(self):
        held = list(self.held.values())
        limits = Limits(self.cores, self.memory - sum(held), inf)
        return Reading(held, self.computing, self.cpu_seconds, 0, 1000 - self.disk_per_call * len(held), limits)

    async def compute(self, seconds):
        self.computing += 1
        for _ in range(4):
            await asyncio.sleep(seconds / 4 * max(1, (self.computing + self.other_load) / self.cores))
            self.cpu_seconds += seconds / 4
        self.computing -= 1

    def allocate(self, task, size):
        self.held[task] = size
        self.most_memory = max(self.most_memory, sum(self.held.values()))

    async def ask(self, task):
        number = task["workUnitId"]
        self.attempts[number] += 1
        self.allocate(number, 10 * MB)
        self.most_calls = max(self.most_calls, len(self.held))
        try:
            async with asyncio.timeout(TIMEOUT):
                await self.work(number)
        except TimeoutError:
            raise CallFailed("timed out") from None
        finally:
            del self.held[number]
        return Proposal(number, "merge")

    def take(self, question, proposal, reply):
        if proposal.answer == "failed":
            self.failed[proposal.work_unit_id] = self.attempts.total()

    def run(self, tasks, work, jobs=None):
        """Return the seconds that the run took."""
        self.work = work
        pace = Pace(jobs=256, is_adaptive=True, is_local=True, timeout=TIMEOUT, max_wait=600, room=Machine().room)
        if jobs:
            pace = Pace(jobs=jobs, is_local=True, timeout=TIMEOUT, max_wait=600)
        questions = [SimpleNamespace(task={"workUnitId": number}) for number in range(tasks)]
        with pytest.MonkeyPatch.context() as patch, asyncio.Runner(loop_factory=SimulatedLoop) as runner:
            patch.setattr("bot.agents.pace.machine.take_reading", self.reading)
            patch.setattr("bot.agents.pace.machine.thread_time", lambda: 0)
            patch.setattr("bot.agents.pace.pacing.RECHECK_SECONDS", 0.25)  # Fewer looks make the simulation quicker.
            patch.setattr(runner.get_loop(), "shutdown_default_executor", lambda *_: asyncio.sleep(0))
            runner.run(Runner(self, pace, Budget(Prices(Price()), None), print)._ask(questions, self.take))
            return runner.get_loop().time()


def waiting(seconds, seed=0):
    rng = Random(seed)
    return lambda _=None: asyncio.sleep(seconds * rng.uniform(0.8, 1.2))


@pytest.mark.parametrize("other_load", [0, 4])
def test_500_calls_that_wait_20_s_take_under_5_minutes(other_load):
    agent, wait = Simulation(other_load=other_load), waiting(20)

    async def work(_):
        await agent.compute(0.1)
        await wait()

    assert agent.run(500, work) < 300


@pytest.mark.parametrize(("cores", "other_load", "most"), [(2, 0, 4), (2, 8, 4), (16, 0, 14), (16, 50, 14)])
def test_an_agent_that_computes_gets_no_more_calls_than_the_cores_bear(cores, other_load, most):
    agent = Simulation(cores, other_load=other_load)
    seconds = agent.run(100, lambda _: agent.compute(1))
    assert agent.most_calls <= most
    assert seconds <= 1.02 * 100 / 4 * max(1, (4 + other_load) / cores)


@pytest.mark.parametrize("allocates_after", [0, 18])
def test_the_calls_fit_in_memory(allocates_after):
    agent, wait = Simulation(), waiting(2)

    async def work(task):
        await asyncio.sleep(allocates_after)
        agent.allocate(task, 500 * MB)
        await wait()

    agent.run(100, work)
    assert 4000 * MB < agent.most_memory <= 6000 * MB


def test_the_calls_leave_room_on_the_disk():
    agent = Simulation(disk_per_call=20)
    agent.run(200, waiting(5))
    assert 20 < agent.most_calls < 32


@pytest.mark.parametrize("refusal_takes", [0.1, 10])
@pytest.mark.parametrize("limit", [5, 40])
def test_a_provider_that_refuses_above_a_number_of_calls_fails_no_task(limit, refusal_takes):
    agent, wait, admitted = Simulation(), waiting(5, seed=limit), set()

    async def work(task):
        if len(admitted) >= limit:
            await asyncio.sleep(refusal_takes)
            raise CallFailed("429")
        admitted.add(task)
        await wait()
        admitted.remove(task)

    seconds = agent.run(300, work)
    assert not agent.failed
    assert seconds < min(1.1 * 300 * 5 / 4, 2 * 300 * 5 / limit + 65)
    assert agent.attempts.total() < 1.3 * 300


@pytest.mark.parametrize("limit", [pytest.param(20, marks=pytest.mark.slow), 60, 150])
def test_a_provider_with_a_limit_by_the_minute_fails_no_task(limit):
    agent, wait, used = Simulation(), waiting(20, seed=limit), Counter()

    async def work(_):
        used[now() // 60] += 1
        if used[now() // 60] > limit:
            await asyncio.sleep(0.1)
            raise CallFailed("429")
        await wait()

    seconds = agent.run(300, work)
    assert not agent.failed
    assert seconds < 300 * 20 / 4


@pytest.mark.parametrize("seconds", [0.5, 20, pytest.param(60, marks=pytest.mark.slow)])
def test_an_agent_that_serialises_on_a_local_model_never_times_out(seconds):
    agent, wait, model = Simulation(), waiting(seconds), asyncio.Lock()

    async def work(_):
        async with model:
            await wait()

    assert agent.run(30, work) < 1.05 * 30 * seconds
    assert agent.attempts.total() == 30


def test_a_few_tasks_that_always_fail_have_three_attempts_and_leave_the_run_fast():
    agent, wait = Simulation(), waiting(20)

    async def work(task):
        await wait()
        if task % 100 == 30:
            raise CallFailed("a bug")

    assert agent.run(500, work) < 300
    assert {task: agent.attempts[task] for task in agent.failed} == dict.fromkeys(range(30, 500, 100), 3)


def test_a_broken_agent_is_found_out_on_its_first_questions():
    async def work(_):
        await asyncio.sleep(1)
        raise CallFailed("a bug")

    agent = Simulation()
    agent.run(100, work)
    assert sorted(agent.failed.values())[10] < 50


@pytest.mark.parametrize("jobs", [None, 50])
@pytest.mark.parametrize(("limit", "refusal_takes"), [(2, 1), (5, 0.1), (5, 10), (40, 1)])
def test_rate_limits_drawn_by_our_own_concurrency_slow_the_run_and_fail_no_task(limit, refusal_takes, jobs):
    agent, wait, admitted = Simulation(), waiting(5), set()

    async def work(task):
        if len(admitted) >= limit:
            await asyncio.sleep(refusal_takes)
            raise RateLimited("429", None)
        admitted.add(task)
        await wait()
        admitted.remove(task)

    seconds = agent.run(200, work, jobs)
    assert not agent.failed
    assert seconds < 1.5 * 200 * 5 / limit + 30
    assert 200 < agent.attempts.total() < 2 * 200


def test_a_local_agent_runs_near_its_models_rate_limit():
    agent = Simulation()
    assert agent.run(200, TokenBucket(rate=0.5, latency=5, delay=1, burst=5)) < 1.15 * 200 / 0.5
    assert not agent.failed


def test_a_limit_by_the_minute_is_waited_out_while_other_tasks_need_no_model():
    async def work(task):
        await asyncio.sleep(1)
        if task == 3 and now() < 60:
            raise RateLimited("429", None)

    agent = Simulation()
    agent.run(50, work)
    assert not agent.failed


def test_a_task_that_the_model_always_refuses_fails_alone():
    async def work(task):
        await asyncio.sleep(1)
        if task == 3:
            raise RateLimited("429", None)

    agent = Simulation()
    assert agent.run(50, work) < 300
    assert list(agent.failed) == [3]


def always_refused(blames_quota):
    async def work(_):
        await asyncio.sleep(2)
        raise RateLimited("429", None, blames_quota=blames_quota)

    return work


def test_a_local_agents_spent_quota_ends_the_run():
    agent = Simulation()
    with pytest.raises(AgentError, match="quota is spent"):
        agent.run(100, always_refused(blames_quota=True))
    assert agent.attempts.total() < 20


def test_a_local_agents_limit_that_never_lifts_fails_its_tasks_after_the_longest_wait():
    agent = Simulation()
    assert 600 < agent.run(4, always_refused(blames_quota=False)) < 750
    assert len(agent.failed) == 4


def test_a_runner_can_be_asked_twice():
    agent, answers = Simulation(), []
    agent.work = waiting(0.001)
    pace = Pace(jobs=256, is_adaptive=True, is_local=True, timeout=TIMEOUT, max_wait=600, room=lambda *_: 4)
    runner = Runner(agent, pace, Budget(Prices(Price()), None), print)
    questions = [SimpleNamespace(task={"workUnitId": number}) for number in range(10)]
    for _ in range(2):
        runner.ask(questions, lambda question, proposal, reply: answers.append(proposal.answer))
    assert answers == ["merge"] * 20
