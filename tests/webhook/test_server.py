"""`paretobot serve` as a process: its start, its stop, and an upgrade."""

import json
import sqlite3
from contextlib import ExitStack, closing

import pytest
import requests
from support.github import stamp
from support.outside import ROOT
from support.server import SECRET, Bot, payload, postgres
from support.serving import wait_for

from bot.webhook.database import Database, StoredAcceptances

pytestmark = pytest.mark.slow


def test_missed_deliveries_are_asked_for_at_the_start(bot, loopback):
    loopback.deliveries = [{"id": 5, "guid": "a", "status_code": 0, "delivered_at": stamp()}]
    with bot:
        assert wait_for(lambda: loopback.redelivered) == [5]


def test_it_stops_cleanly_and_its_log_is_json_without_secrets(bot):
    with bot:
        bot.deliver("workflow_run", b"[")
        bot.process.terminate()
        assert bot.process.wait(30) == 0
    log = bot.log.read_text()
    events = [json.loads(line)["event"] for line in log.splitlines()]
    assert events[-1] == "stopped"
    assert SECRET not in log
    assert "PRIVATE" not in log


def test_stored_work_and_acceptances_survive_an_upgrade_and_old_rows_are_pruned(bot, loopback, tmp_path):
    """The sample database holds a finished job from long ago, a job that was under way, and an acceptance."""
    with closing(sqlite3.connect(tmp_path / "bot.sqlite")) as database:
        database.executescript((ROOT / "tests/formats/1/bot.sql").read_text())
    opened = Database(bot.env["PARETOBOT_DATABASE_URL"])
    acceptance = StoredAcceptances(opened, "acme/widgets").find(7, "a" * 40)
    assert acceptance.reason == "worth it"
    assert acceptance.covers == {"agent": ["close", "score"]}
    opened.engine.dispose()
    with bot, closing(sqlite3.connect(tmp_path / "bot.sqlite")) as database:
        wait_for(lambda: "/paretobot help" in "".join(loopback.bodies(7)))
        wait_for(lambda: not database.execute("SELECT 1 FROM workflow_status WHERE created_at = 1").fetchall())


def test_while_the_database_is_down_deliveries_get_503_and_are_counted(loopback, tmp_path):
    with ExitStack() as database:
        url = database.enter_context(postgres())
        with Bot(loopback.origin, url, tmp_path / "bot.log") as bot:
            assert "paretobot_database_up 1" in requests.get(f"{bot.url}/metrics", timeout=10).text
            database.close()
            assert bot.deliver("check_run", payload("rerequested", check_run={"head_sha": "a" * 40})) == 503
            metrics = requests.get(f"{bot.url}/metrics", timeout=10).text
    assert 'paretobot_deliveries_total{outcome="not_stored"} 1' in metrics
    assert "paretobot_database_up 0" in metrics
