"""`paretobot serve` as a process: stalls, kills, replicas, and an emulator that we did not write."""

import json
import sqlite3
import subprocess
from contextlib import closing
from random import Random
from threading import Event

import pytest
import requests
from support.github import APP_ID, fork, stamp
from support.outside import ROOT, program, tool_file
from support.server import SECRET, Bot, commented, finished, headers, payload, postgres, private_key
from support.serving import free_port, wait_for
from support.workflows import BAD, GOOD, Runner

from bot.github.app import App
from bot.github.comments import CommentThread
from bot.webhook.database import Database

QUIET = {"fail_on": "never", "comment": "never"}


@pytest.fixture
def bot(loopback, tmp_path):
    return Bot(loopback.origin, f"sqlite:///{tmp_path}/bot.sqlite", tmp_path / "bot.log")


def test_it_does_not_start_without_a_secret_or_a_usable_key(cli, bot):
    for name, value in (("WEBHOOK_SECRET", ""), ("PRIVATE_KEY", "mangled"), ("PRIVATE_KEY", "-----BEGIN mangled")):
        said = cli("serve", code=2, env=bot.env | {f"PARETOBOT_{name}": value}).stderr
        assert f"PARETOBOT_{name}" in said and "mangled" not in said
    said = cli("serve", "--port", "0", code=2, env=bot.env | {"PARETOBOT_DATABASE_URL": "mysql://a:hidden@b/c"}).stderr
    assert "PARETOBOT_DATABASE_URL" in said and "hidden" not in said


def test_the_front_door_and_a_clean_stop(bot, loopback):
    loopback.deliveries = [{"id": 5, "guid": "a", "status_code": 0, "delivered_at": stamp()}]
    with bot:
        url, body = f"{bot.url}/webhook", payload("completed")
        assert requests.post(url, body, timeout=5).status_code == 401
        assert requests.post(url, body + b" ", headers=headers("workflow_run", body), timeout=5).status_code == 401
        assert requests.post(url, iter([bytes(2**20)] * 26), timeout=5).status_code == 413
        assert (bot.deliver("ping", b"{}"), bot.deliver("workflow_run", b"[")) == (200, 400)
        assert (
            'paretobot_deliveries_total{outcome="bad_signature"} 2'
            in requests.get(f"{bot.url}/metrics", timeout=5).text
        )
        assert wait_for(lambda: loopback.redelivered) == [5]
        bot.process.terminate()
        assert bot.process.wait(30) == 0
    log = bot.log.read_text()
    assert [json.loads(line)["event"] for line in log.splitlines()][-1] == "stopped"
    assert SECRET not in log and "PRIVATE" not in log


def test_while_github_stalls_deliveries_are_acknowledged_and_leave_one_comment(bot, loopback, tmp_path):
    delivery, released = finished(Runner(loopback, tmp_path).pull_request(7, GOOD, **QUIET).run), Event()
    loopback.interceptors.append(lambda request: released.wait(60) and None)
    with bot:
        assert [bot.deliver(*delivery) for _ in range(3)] == [202] * 3
        assert loopback.comments == []
        released.set()
        bot.settle()
    assert (len(loopback.comments), len(loopback.checks)) == (1, 1)


def test_stored_work_and_acceptances_survive_an_upgrade_and_old_rows_are_pruned(bot, loopback, tmp_path):
    """The sample database holds a finished job from long ago, a job that was under way, and an acceptance."""
    with closing(sqlite3.connect(tmp_path / "bot.sqlite")) as database:
        database.executescript((ROOT / "tests/formats/1/bot.sql").read_text())
    opened = Database(bot.env["PARETOBOT_DATABASE_URL"])
    assert opened.acceptance("acme/widgets", 7, "a" * 40).reason == "worth it"
    opened.engine.dispose()
    with bot, closing(sqlite3.connect(tmp_path / "bot.sqlite")) as database:
        wait_for(lambda: "/paretobot help" in "".join(loopback.bodies(7)))
        wait_for(lambda: not database.execute("SELECT 1 FROM workflow_status WHERE created_at = 1").fetchall())


def storm(fake, tmp_path):
    """1,000 shuffled deliveries for 40 PRs, and the verdict that each PR should end with."""
    rng, runner = Random(1), Runner(fake, tmp_path)
    deliveries, expected = [finished(runner.push(GOOD).run)], {}
    for number in range(1, 41):
        fake.open_pull(number, *[fork(number)] * (number % 2))
        for answers in rng.sample([GOOD, BAD], 2):
            fake.push_to(number)
            deliveries.append(("pull_request", payload("synchronize", pull_request=fake.pulls[number])))
            deliveries.append(finished(runner.pull_request(number, answers, **QUIET).run))
            expected[number] = "regressed" if answers is BAD else "unchanged"
        deliveries.append(commented(fake, number, "/paretobot rerun"))
    deliveries += rng.choices(deliveries, k=1000 - len(deliveries))
    rng.shuffle(deliveries)

    def sometimes_fail(request):
        if rng.random() < (0.2 if request.verb == "POST" and "/repos" in request.path else 0.005):
            if rng.random() < 0.5:
                with fake.lock:
                    fake.dispatch(request)
            return 502, {}
        return None

    fake.interceptors.append(sometimes_fail)
    return deliveries, expected


def assert_right(fake, bot, expected):
    bot.settle(600)
    assert bot.jobs()["failed"] == 0
    for number, verdict in expected.items():
        head = fake.pulls[number]["head"]["sha"]
        (body,) = (body for body in fake.bodies(number) if body.startswith("<!--"))
        (check,) = (check for check in fake.checks if check["head_sha"] == head)
        assert (head in body, f"paretobot: {verdict}" in body, check["output"]["title"]) == (True, True, verdict)


@pytest.mark.slow
def test_no_delivery_is_lost_on_sqlite(bot, loopback, tmp_path):
    deliveries, expected = storm(loopback, tmp_path)
    with bot:
        for index, delivery in enumerate(deliveries, 1):
            assert bot.deliver(*delivery) == 202
            if index % 200 == 0:
                bot.restart()
        assert_right(loopback, bot, expected)
    with closing(sqlite3.connect(tmp_path / "bot.sqlite")) as database:
        query = "SELECT count(*) FROM workflow_status WHERE status = 'SUCCESS' AND parent_workflow_id IS NULL"
        assert database.execute(query).fetchone() == (1000,)


@pytest.mark.slow
def test_no_delivery_is_lost_on_postgresql_when_a_replica_never_comes_back(loopback, tmp_path):
    with postgres() as url:
        deliveries, expected = storm(loopback, tmp_path)
        survivor, doomed = (Bot(loopback.origin, url, tmp_path / f"{name}.log") for name in "ab")
        with survivor, doomed:
            for index, delivery in enumerate(deliveries, 1):
                assert (doomed if index % 2 and index < 600 else survivor).deliver(*delivery) == 202
                if index == 600:
                    doomed.process.kill()
                elif index % 200 == 0:
                    survivor.restart()
            assert_right(loopback, survivor, expected)
        assert "taking over" in survivor.log.read_text()


def test_app_tokens_comments_and_checks_against_an_independent_emulator(tmp_path):
    permissions = json.loads((ROOT / "examples/app-manifest.json").read_text())["default_permissions"]
    installation = {"installation_id": 9, "account": "acme", "repository_selection": "all"}
    seed = {
        "tokens": {"owner": {"login": "acme", "scopes": ["repo"]}},
        "github": {
            "users": [{"login": "acme"}],
            "repos": [{"owner": "acme", "name": "widgets", "auto_init": True}],
            "apps": [
                {"app_id": APP_ID, "slug": "paretobot", "name": "paretobot", "private_key": private_key()}
                | {"permissions": permissions, "installations": [installation]}
            ],
        },
    }
    (tmp_path / "seed.json").write_text(json.dumps(seed))
    port = free_port()
    command = [program("node"), tool_file("node_modules/.bin/emulate"), "start", "--service", "github"]
    with subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", str(port), "--seed", tmp_path / "seed.json"]
    ) as server:
        try:
            api, owner = f"http://127.0.0.1:{port}", requests.Session()
            owner.headers["Authorization"], base = "Bearer owner", f"{api}/repos/acme/widgets"
            sha = wait_for(lambda: owner.get(f"{base}/branches/main").json()["commit"]["sha"])
            owner.post(f"{base}/git/refs", json={"ref": "refs/heads/topic", "sha": sha}).raise_for_status()
            number = owner.post(f"{base}/pulls", json={"title": "Title", "head": "topic", "base": "main"}).json()[
                "number"
            ]

            app = App(APP_ID, private_key(), api)
            repo = app.repository(9, "acme/widgets")
            for word, conclusion in (("regressed", "failure"), ("improved", "success")):
                CommentThread(repo, number).upsert_comment("agent", sha, word)
                app.set_check(repo, sha, conclusion, word, word)

            (comment,) = owner.get(f"{base}/issues/{number}/comments").json()
            (check,) = owner.get(f"{base}/commits/{sha}/check-runs", params={"filter": "all"}).json()["check_runs"]
            assert (comment["body"].endswith("improved"), check["conclusion"]) == (True, "success")
        finally:
            server.kill()


def test_failing_jobs_hold_up_no_other_and_become_visible(bot, loopback, tmp_path):
    healthy = finished(Runner(loopback, tmp_path).pull_request(7, GOOD, **QUIET).run)
    loopback.fail("GET", "/pulls/1..$", 429, headers={"Retry-After": "3600"})
    with bot:
        for number in (*range(100, 140), 404):
            bot.deliver(*commented(loopback, number, "/paretobot rerun"))
        bot.deliver(*healthy)
        wait_for(lambda: loopback.checks and bot.jobs()["failed"])
        wait_for(lambda: bot.jobs()["queued"] == 40)
        assert bot.jobs()["failed"] == 1
