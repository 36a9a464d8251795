"""Runs the bot's jobs in the test's own thread, so that most tests need no server."""

import pytest
from support.github import APP_ID
from support.server import Bot, finished, private_key
from support.workflows import QUIET

from bot.github.app import App
from bot.webhook.database import Database
from bot.webhook.handlers import handle
from bot.webhook.jobs import route


@pytest.fixture
def app(github):
    return App(APP_ID, private_key(), github.origin)


@pytest.fixture
def deliver(app, tmp_path):
    """Does the job that a delivery calls for, and all that follow from it."""
    database = Database(f"sqlite:///{tmp_path}/bot.sqlite")

    def work(event, body):
        first = route(event, body)
        jobs = [first] if first else []
        while jobs:
            jobs += handle(jobs.pop(0), app, database)

    yield work
    database.engine.dispose()


@pytest.fixture
def propose(runner, deliver):
    """Runs the read-only workflow on a PR, and tells the bot."""

    def run(number, answers):
        step = runner.pull_request(number, answers, **QUIET)
        deliver(*finished(step.run))
        return step.run

    return run


@pytest.fixture
def bot(loopback, tmp_path):
    """The bot as a process, which `with bot:` starts."""
    return Bot(loopback.origin, f"sqlite:///{tmp_path}/bot.sqlite", tmp_path / "bot.log")
