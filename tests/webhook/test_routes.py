"""The bot's HTTP front door. These tests share one running bot."""

import pytest
import requests
from support.github import FakeGitHub
from support.server import Bot, headers, payload
from support.serving import served

from bot.webhook.routes import is_signed

# From GitHub's guide to validating webhook deliveries.
PUBLISHED_SECRET = b"It's a Secret to Everybody"
PUBLISHED_SIGNATURE = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot")
    with served(FakeGitHub()) as github, Bot(github.origin, f"sqlite:///{folder}/bot.sqlite", folder / "log") as bot:
        yield bot


def test_githubs_published_signature_is_accepted():
    assert is_signed(PUBLISHED_SECRET, b"Hello, World!", PUBLISHED_SIGNATURE)


@pytest.mark.parametrize("signature", [PUBLISHED_SIGNATURE, "é", ""])
def test_a_wrong_signature_is_refused(signature):
    assert not is_signed(PUBLISHED_SECRET, b"Hello", signature)


def test_unsigned_and_altered_deliveries_are_refused_and_counted(running):
    url, body = f"{running.url}/webhook", payload("completed")
    assert requests.post(url, body, timeout=5).status_code == 401
    assert requests.post(url, body + b" ", headers=headers("workflow_run", body), timeout=5).status_code == 401
    metrics = requests.get(f"{running.url}/metrics", timeout=5).text
    assert 'paretobot_deliveries_total{outcome="bad_signature"} 2' in metrics


def test_a_streamed_body_over_the_limit_is_refused(running):
    mebibytes = iter([bytes(2**20)] * 26)
    assert requests.post(f"{running.url}/webhook", mebibytes, timeout=5).status_code == 413


def test_an_event_that_the_bot_does_not_use_is_ignored(running):
    assert running.deliver("ping", b"{}") == 200


def test_a_malformed_body_is_refused(running):
    assert running.deliver("workflow_run", b"[") == 400


def test_a_delivery_that_calls_for_work_is_accepted(running):
    assert running.deliver("check_run", payload("rerequested", check_run={"head_sha": "a" * 40})) == 202
