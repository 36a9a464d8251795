"""The window and the throttle are told the time, so these tests count calls and never wait for them."""

import asyncio

import pytest

from bot.agents.endpoint.pacing import Pace, Pacer
from bot.agents.endpoint.throttle import Throttle
from bot.agents.endpoint.window import FIRST_SIZE, Window


def send_through_a_bucket(calls, rate):
    """Return the simulated seconds that the calls take, and how many were refused. A refusal is charged in full."""
    throttle, size = Throttle(0), max(1, rate)
    now, level, refused = 0, size, 0
    while calls:
        start = max(now, throttle.next_start)
        level, now = min(size, level + (start - now) * rate), start
        throttle.note_start(now)
        if level >= 1:
            calls -= 1
        else:
            refused += 1
            throttle.note_refusal(now, started_at=now, asked_wait=(2 - level) / rate + 0.001)
        level -= 1
    return now, refused


@pytest.mark.parametrize("rate", [0.5, 7, 300])
def test_the_throttle_settles_near_the_endpoints_rate(rate):
    simulated_seconds, refused = send_through_a_bucket(2000, rate)
    assert simulated_seconds < 1.2 * 2000 / rate
    assert refused < 300


def test_a_limit_that_names_no_wait_gets_ever_longer_pauses():
    throttle, pauses = Throttle(0), []
    for _ in range(5):
        now = throttle.next_start
        throttle.note_start(now)
        pauses.append(throttle.note_refusal(now, started_at=now, asked_wait=None))
    assert pauses == [0.5, 0.5, 1, 2, 4]


def reply(window, count, latency):
    for place in range(count):
        window.note_reply(0, place=place if latency == 1 else FIRST_SIZE, latency=latency, replies_meanwhile=16)


def test_the_window_opens_by_the_clock_until_the_first_reply():
    assert Window(500, timeout=300, now=0).size(1) == 256


def test_the_window_opens_while_replies_keep_their_pace():
    window = Window(500, timeout=300, now=0)
    reply(window, 100, latency=1)
    assert window.size(0) == 500


def test_the_window_closes_when_replies_only_get_slower():
    window = Window(500, timeout=300, now=0)
    reply(window, FIRST_SIZE, latency=1)
    reply(window, 1000, latency=20)
    assert window.size(0) == 8


def test_the_window_stays_small_enough_for_the_timeout():
    window = Window(500, timeout=4, now=0)
    reply(window, 100, latency=1)
    assert window.size(0) == 32


def test_time_in_line_behind_our_own_calls_is_no_timeout():
    async def run_four_calls_on_one_slot():
        pacer, slot = Pacer(Pace(jobs=4, is_adaptive=True, timeout=1, max_wait=600), print), asyncio.Lock()

        async def call():
            async with slot:
                await asyncio.sleep(0.3)
                return "answered"

        return await asyncio.gather(*(pacer.run(call) for _ in range(4)))

    assert asyncio.run(run_four_calls_on_one_slot()) == ["answered"] * 4
