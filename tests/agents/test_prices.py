"""The usage in each protocol's replies, and what it costs."""

import socket

import pytest

from bot.agents.prices import Prices
from bot.agents.usage import Usage
from bot.formats.price import Price

CLAUDE, GPT, GEMINI = "claude-sonnet-4-5-20250929", "gpt-4o-2024-08-06", "gemini-2.5-flash"
ANTHROPIC = {"input_tokens": 100, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 200}
CHAT = {"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 400}}
RESPONSES = {"input_tokens": 1000, "output_tokens": 50, "input_tokens_details": {"cached_tokens": 400}}
GOOGLE = {"promptTokenCount": 1000, "candidatesTokenCount": 20, "thoughtsTokenCount": 30}
# These follow from the makers' list prices, in USD per million tokens.
MICRO_USD = {
    CLAUDE: 100 * 3 + 1000 * 0.3 + 200 * 3.75 + 50 * 15,
    GPT: 600 * 2.5 + 400 * 1.25 + 50 * 10,
    GEMINI: 1000 * 0.3 + 50 * 2.5,
}


def usage_of(*documents):
    usage = Usage("https://gateway.test/v1", {})
    for document in documents:
        usage.read(document)
    return usage


@pytest.mark.parametrize(
    ("model", "documents"),
    [
        (CLAUDE, [{"model": CLAUDE, "usage": ANTHROPIC | {"output_tokens": 50}}]),
        (
            CLAUDE,
            [
                {"message": {"model": CLAUDE, "usage": ANTHROPIC | {"output_tokens": 1}}},
                {"usage": {"input_tokens": None, "output_tokens": 50}},
            ],
        ),
        (GPT, [{"model": GPT, "usage": None}, {"model": GPT, "usage": CHAT}]),
        (GPT, [{"model": GPT, "usage": RESPONSES}]),
        (GPT, [{"response": {"model": GPT, "usage": None}}, {"response": {"model": GPT, "usage": RESPONSES}}]),
        (GEMINI, [{"usageMetadata": {"promptTokenCount": 1000}}, {"modelVersion": GEMINI, "usageMetadata": GOOGLE}]),
    ],
)
def test_a_reply_costs_its_models_list_price_without_the_network(monkeypatch, model, documents):
    monkeypatch.delattr(socket, "getaddrinfo")
    usage = usage_of(*documents)
    assert usage.served_model == model
    assert Prices(Price()).cost_of(usage) == pytest.approx(MICRO_USD[model] / 1e6)


def test_a_price_for_the_agent_overrides_the_list():
    assert Prices(Price(input=1, output=0)).cost_of(usage_of({"model": GPT, "usage": CHAT})) == 0.001


def test_a_price_for_the_model_overrides_the_agents():
    prices = Prices(Price(input=1, output=0), {GPT: Price(input=2, output=0)}.get)
    assert prices.cost_of(usage_of({"model": GPT, "usage": CHAT})) == 0.002


@pytest.mark.parametrize("figures", [None, [], {"prompt_tokens": "9", "completion_tokens": 1}, {"input_tokens": -1}])
def test_unreadable_usage_has_no_cost(figures):
    assert Prices(Price()).cost_of(usage_of({"model": GPT, "usage": figures})) is None
