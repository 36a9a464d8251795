"""The expected cost and time that `eval --sample` and `init` give."""

from pathlib import Path

import pytest
from support.model import FakeModel
from support.serving import served

from bot.formats.agent import AgentKind
from bot.formats.price import Rate
from bot.runs.forecast import Forecast
from bot.storage.benchmark import read_snapshot

INIT = ("init", "--uses", "acme/paretobot@v1")


@pytest.fixture
def tasks(synthetic):
    return len(read_snapshot(synthetic.rename(".paretobot")).tasks)


@pytest.fixture
def model(monkeypatch):
    with served(FakeModel()) as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.origin)
        yield fake


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"kind": AgentKind.SERVICE}, "830 calls, about 24.90 USD, and 69 minutes at 4 at once."),
        ({"jobs": 10, "shards": 2, "repeats": 3}, "2,490 calls, about 74.70 USD, and 42 minutes at 20 at once."),
        ({}, "69 minutes at 4 at once, or 3 minutes at 100 at once if the agent bears that."),
    ],
)
def test_a_check_follows_from_the_rate_and_the_pace(options, expected):
    forecast = Forecast(rate=Rate(0.03, 20), tasks=830, **{"kind": AgentKind.MODEL} | options)
    assert forecast.describe_check().endswith(expected)


def test_a_sample_foretells_what_the_full_check_spends(cli, model, tasks):
    said = cli("eval", "--agent", "openai:small", "--sample", 5, "--repeats", 2).stderr
    assert f"A full check: {2 * tasks} calls, about {tasks / 500:.2f} USD" in said
    assert f"This run spent {tasks / 500:.4f} USD" in cli("eval", "--fresh").stderr


def test_init_gives_a_month_from_the_sample_without_a_call(cli, model, tasks):
    cli("eval", "--agent", "openai:small", "--sample", 5)
    calls = 25 * tasks + 4 * min(100, tasks)
    assert f"That month: {calls:,} calls, about {calls / 1000:.2f} USD" in cli(*INIT).stderr
    assert len(model.calls) == 5


def test_init_takes_no_rate_of_another_agent(cli, model, tasks):
    cli("eval", "--agent", "openai:small", "--sample", 5)
    assert "The price is unknown" in cli(*INIT, "--agent", "openai:large").stderr


def test_a_price_per_call_needs_no_sample(cli, tasks):
    Path("paretobot.toml").write_text('[prices."openai:large"]\ncall = 1')
    assert f"One check costs about {tasks}.00 USD" in cli(*INIT, "--agent", "openai:large").stderr


@pytest.mark.parametrize(("shards", "line"), [(1, "max-cost: 20.0\n"), (3, "--max-cost 6.66666 ")])
def test_init_divides_the_cap_among_the_shards(cli, shards, line):
    cli(*INIT, "--agent", "openai:small", "--max-cost", 20, "--shards", shards)
    assert line in Path(".github/workflows/paretobot.yml").read_text()
