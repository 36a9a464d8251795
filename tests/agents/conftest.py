import re

import pytest
from support.model import FakeModel
from support.serving import served
from tenacity import wait_none

from bot.agents import runner as agent_runner


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(agent_runner, "_BACKOFF", wait_none())


@pytest.fixture
def run(cli, synthetic):
    """Run an agent into p.jsonl, and return what was printed."""

    def invoke(agent, *options, code=0):
        return cli("run", synthetic, "--agent", agent, "--out", "p.jsonl", *options, code=code).stderr

    return invoke


@pytest.fixture
def calls(run):
    """Run an agent on a tenth of the tasks, and return how many calls it took."""

    def count(agent, *options):
        return int(re.search(r"(\d+) calls?,", run(agent, "--shard", "1/10", *options))[1])

    return count


@pytest.fixture
def model(monkeypatch):
    with served(FakeModel()) as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.origin + "/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "synthetic-key")
        yield fake
