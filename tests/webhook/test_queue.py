"""No delivery is lost, whether GitHub stalls, jobs fail or the bot is killed."""

import sqlite3
from contextlib import closing, contextmanager
from random import Random
from threading import Event

import pytest
from support.comments import own_comments, verdict_of
from support.github import REPO, fork
from support.server import Bot, commented, finished, payload, postgres
from support.serving import wait_for
from support.workflows import BAD, GOOD, QUIET, Runner

pytestmark = pytest.mark.slow

PULLS, DELIVERIES = 20, 400


@contextmanager
def stalled(fake):
    """GitHub answers nothing within the block. The event tells that a request is waiting."""
    asked, released = Event(), Event()

    def stall(request):
        asked.set()
        released.wait(120)

    fake.interceptors.append(stall)
    try:
        yield asked
    finally:
        released.set()


def test_while_github_stalls_deliveries_are_acknowledged_and_leave_one_comment(bot, loopback, tmp_path):
    delivery = finished(Runner(loopback, tmp_path).pull_request(7, GOOD, **QUIET).run)
    with bot:
        with stalled(loopback):
            assert [bot.deliver(*delivery) for _ in range(3)] == [202] * 3
            assert loopback.comments == []
        bot.settle()
    assert len(loopback.comments) == 1
    assert len(loopback.checks) == 1


def test_failing_jobs_hold_up_no_other_and_become_visible(bot, loopback, tmp_path):
    healthy = finished(Runner(loopback, tmp_path).pull_request(7, GOOD, **QUIET).run)
    loopback.fail("GET", "/pulls/1..$", 429, headers={"Retry-After": "3600"})
    with bot:
        for number in range(100, 140):
            event, body = commented(loopback, number, "/paretobot rerun")
            bot.deliver(event, body.replace(b'"installation": {"id": 9}', b'"installation": {"id": 10}'))
        bot.deliver(*commented(loopback, 404, "/paretobot rerun"))
        bot.deliver(*healthy)
        wait_for(lambda: loopback.checks and bot.jobs()["failed"])
        wait_for(lambda: bot.jobs()["queued"] == 40)
        assert bot.jobs()["failed"] == 1


def test_rate_limited_jobs_are_delayed_for_as_long_as_github_asks(bot, loopback, tmp_path):
    loopback.fail("GET", "/pulls/7$", 429, headers={"Retry-After": "3600"})
    query = "SELECT delay_until_epoch_ms - created_at FROM workflow_status WHERE status = 'DELAYED'"
    with bot, closing(sqlite3.connect(tmp_path / "bot.sqlite")) as database:
        bot.deliver("pull_request", payload("opened", pull_request=loopback.open_pull(7)))
        wait_for(lambda: database.execute(query).fetchall())
        bot.deliver("pull_request", payload("opened", pull_request=loopback.open_pull(8)))
        wait_for(lambda: len(database.execute(query).fetchall()) == 2)
        assert min(database.execute(query).fetchall()) > (3_000_000,)
    assert len(loopback.rest_calls()) == 1


def storm(fake, tmp_path):
    """Shuffled deliveries, most of them repeated, and the verdict that each PR should end with."""
    rng, runner = Random(1), Runner(fake, tmp_path)
    deliveries, expected = [finished(runner.push(GOOD).run)], {}
    for number in range(1, PULLS + 1):
        fake.open_pull(number, fork(number) if number % 2 else REPO)
        for answers in rng.sample([GOOD, BAD], 2):
            fake.push_to(number)
            deliveries.append(("pull_request", payload("synchronize", pull_request=fake.pulls[number])))
            deliveries.append(finished(runner.pull_request(number, answers, **QUIET).run))
            expected[number] = "regressed" if answers is BAD else "unchanged"
        deliveries.append(commented(fake, number, "/paretobot rerun"))
    deliveries += rng.choices(deliveries, k=DELIVERIES - len(deliveries))
    rng.shuffle(deliveries)
    failed = set()

    def sometimes_fail(request):
        """No request fails twice, as a job with a run of bad luck would wait for many minutes."""
        chance = 0.2 if request.verb == "POST" and "/repos" in request.path else 0.005
        if rng.random() < chance and (key := (request.verb, request.path, repr(request.body))) not in failed:
            failed.add(key)
            if rng.random() < 0.5:
                with fake.lock:
                    fake.dispatch(request)
            return 502, {}
        return None

    fake.interceptors.append(sometimes_fail)
    return deliveries, expected


def assert_final_verdicts(fake, bot, expected):
    bot.settle(600)
    assert bot.jobs()["failed"] == 0
    for number, verdict in expected.items():
        head = fake.pulls[number]["head"]["sha"]
        (body,) = own_comments(fake, number)
        assert head in body
        assert verdict_of(body) == verdict
        assert fake.check_on(head).conclusion == ("failure" if verdict == "regressed" else "success")


def test_no_delivery_is_lost_on_sqlite(bot, loopback, tmp_path):
    deliveries, expected = storm(loopback, tmp_path)
    with bot:
        for index, delivery in enumerate(deliveries, 1):
            assert bot.deliver(*delivery) == 202
            if index % (DELIVERIES // 5) == 0:
                bot.restart()
        assert_final_verdicts(loopback, bot, expected)
    with closing(sqlite3.connect(tmp_path / "bot.sqlite")) as database:
        query = "SELECT count(*) FROM workflow_status WHERE status = 'SUCCESS' AND parent_workflow_id IS NULL"
        assert database.execute(query).fetchone() == (DELIVERIES,)


def test_no_delivery_is_lost_on_postgresql_when_a_replica_never_comes_back(loopback, tmp_path):
    with postgres() as url:
        deliveries, expected = storm(loopback, tmp_path)
        half = DELIVERIES // 2
        survivor, doomed = (Bot(loopback.origin, url, tmp_path / f"{name}.log") for name in "ab")
        with survivor, doomed:
            for index, delivery in enumerate(deliveries[:half]):
                assert (doomed if index % 2 else survivor).deliver(*delivery) == 202
            with stalled(loopback) as asked:  # Whichever replica has this job dies with it unfinished.
                assert doomed.deliver(*commented(loopback, 1, "/paretobot rerun")) == 202
                assert asked.wait(60)
                doomed.process.kill()
                survivor.process.kill()
            survivor.restart()
            for index, delivery in enumerate(deliveries[half:], 1):
                assert survivor.deliver(*delivery) == 202
                if index == half // 2:
                    survivor.restart()
            assert_final_verdicts(loopback, survivor, expected)
            wait_for(lambda: "taking over" in survivor.log.read_text())
