"""These tests run in simulated time, or tell the limit the time."""

import asyncio
from random import Random

import pytest
from support.simulated import SimulatedLoop, TokenBucket, now, simulate

from bot.agents.base import CallFailed, RateLimited
from bot.agents.endpoint.refusals import refusal_error
from bot.agents.pace.limit import Limit, Start
from bot.agents.pace.pacing import Pace, Pacer
from bot.errors import AgentError


@pytest.mark.parametrize("seed", [0, 1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 30))])
def test_a_run_takes_near_the_ideal_time_with_fewer_refusals_than_tasks(seed):
    rng, tasks = Random(seed), 500
    rate, latency = 0.5 * 300 ** rng.random(), rng.uniform(0.3, 3)
    endpoint = TokenBucket(rate, latency, delay=rng.uniform(0, 0.3), burst=rng.choice([0.5, 1, 1, 5]))
    assert max(simulate(tasks, endpoint)) < 1.15 * (tasks / rate + latency)
    assert endpoint.refused < tasks


@pytest.mark.parametrize("wait", [None, 1, 20])
@pytest.mark.parametrize("too_large", [{7}, {7, 40}])
def test_a_prompt_that_is_always_refused_fails_alone_and_slows_no_other(too_large, wait):
    async def endpoint(task):
        await asyncio.sleep(0.05 if task in too_large else 1)
        if task in too_large:
            raise RateLimited("429", wait)

    outcomes = simulate(100, endpoint)
    unhindered = max(simulate(100, lambda _: asyncio.sleep(1)))
    assert all("keeps refusing this one" in str(outcomes[task]) for task in too_large)
    assert max(outcomes[task] for task in set(range(100)) - too_large) < 1.01 * unhindered


def refusing(start, end, status, body):
    async def endpoint(task):
        is_refused = start <= now() < end
        await asyncio.sleep(0.05 if is_refused else 1)
        if is_refused:
            raise refusal_error(status, {}, body)

    return endpoint


def test_a_server_that_is_loading_its_model_is_waited_for():
    assert max(simulate(100, refusing(0, 8, 503, '{"error": {"message": "Loading model"}}'))) < 25


def test_a_limit_that_is_worded_as_a_spent_quota_is_waited_out():
    assert max(simulate(1000, refusing(1.5, 60, 429, '{"error": {"code": "insufficient_quota"}}'))) < 120


def test_a_quota_that_stays_spent_ends_the_run_long_before_the_longest_wait():
    with pytest.raises(AgentError, match="quota is spent"):
        simulate(1000, refusing(1.5, 120, 429, '{"error": {"code": "insufficient_quota"}}'))


def test_a_limit_that_never_lifts_fails_the_calls():
    assert all(isinstance(outcome, CallFailed) for outcome in simulate(20, refusing(0, 1e9, 429, "")))


def test_a_budget_for_calls_in_flight_gets_fewer_at_once():
    running, refused = set(), []
    body = '{"error": {"code": 402, "metadata": {"limit_source": "openrouter_in_flight_budget"}}}'

    async def endpoint(task):
        if len(running) >= 40:
            refused.append(task)
            await asyncio.sleep(0.05)
            raise refusal_error(402, {"retry-after": "1"}, body)
        running.add(task)
        await asyncio.sleep(2)
        running.remove(task)

    assert max(simulate(500, endpoint)) < 1.5 * 500 / 40 * 2
    assert len(refused) < 500


def endpoint_limit(timeout=300):
    return Limit(500, timeout, now=0, is_local=False)


def reply(limit, count, latency):
    """Each reply is one of 16 that come during its call."""
    for _ in range(count):
        limit.note_reply(0, Start(limit.replies, -latency), replies_before=limit.replies - 15)


def test_the_limit_rises_by_the_clock_until_the_first_reply():
    assert endpoint_limit().most_at_once(1) == 256


def test_the_limit_rises_while_replies_keep_their_pace():
    limit = endpoint_limit()
    reply(limit, 100, latency=1)
    assert limit.most_at_once(0) == 500


def test_the_limit_falls_when_replies_only_get_slower():
    limit = endpoint_limit()
    reply(limit, 16, latency=1)
    reply(limit, 1000, latency=20)
    assert limit.most_at_once(0) == 8


def test_the_limit_stays_small_enough_for_the_timeout():
    limit = endpoint_limit(timeout=4)
    reply(limit, 100, latency=1)
    assert limit.most_at_once(0) == 32


def test_replies_of_uneven_length_leave_the_throughput_at_the_rate_limit():
    bucket = TokenBucket(rate=5, latency=0, delay=0.1)

    async def endpoint(task):
        await bucket(task)
        await asyncio.sleep(3 * Random(task).lognormvariate(0, 0.5))

    assert max(simulate(500, endpoint)) < 1.1 * (500 / 5 + 3)


def test_time_in_line_behind_our_own_calls_is_no_timeout():
    async def run_four_calls_on_one_slot():
        pacer, slot = Pacer(Pace(jobs=4, is_adaptive=True, timeout=1, max_wait=600), print), asyncio.Lock()

        async def call():
            async with slot:
                await asyncio.sleep(0.3)
                return "answered"

        return await asyncio.gather(*(pacer.run(call) for _ in range(4)))

    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        assert runner.run(run_four_calls_on_one_slot()) == ["answered"] * 4
