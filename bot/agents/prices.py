"""Finds what a model's reply cost: by its own word, by the user's `[prices]`, or by the list in genai-prices."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Final

from msgspec.structs import asdict

from bot.agents.usage import Tokens, Usage
from bot.formats.base import CONFIG_FILE
from bot.formats.price import Price

HOW_TO_GIVE_A_PRICE: Final = (
    f'In {CONFIG_FILE}, add a table [prices."NAME"] with the name of the agent or of its model. Give `input` and '
    "`output` in USD per million tokens, or for an agent `call` in USD per call."
)


def _given_cost(tokens: Tokens, price: Price) -> float | None:
    if price.input is None or price.output is None:
        return None
    cached_price = price.input if price.cached_input is None else price.cached_input
    cached, uncached = tokens.cache_read_tokens, tokens.input_tokens - tokens.cache_read_tokens
    return (uncached * price.input + cached * cached_price + tokens.output_tokens * price.output) / 1e6


def _listed_cost(tokens: Tokens, model: str, url: str) -> float | None:
    """Take the price of the provider at `url`. For any other address, such as a gateway's, take the model's maker's.

    This reads only the list that is in the package. The package fetches nothing unless its updater is started.
    """
    import genai_prices  # Loading it takes most of a second.

    counts = genai_prices.Usage(**{name: count for name, count in asdict(tokens).items() if count})
    for provider_url in (url, None):
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(counts, model, provider_api_url=provider_url).total_price)
    return None


class Prices:
    """`of_agent` is the price that the user gave under the agent's name.

    `of_model` finds the one under a model's name, which comes first.
    """

    def __init__(self, of_agent: Price, of_model: Callable[[str], Price] = lambda _: Price()) -> None:
        self.of_agent = of_agent
        self._of_model = cache(of_model)

    def cost_of(self, usage: Usage) -> float | None:
        """Return None if the cost is unknown, or if the agent's price for a whole call applies instead."""
        cost, tokens = usage.reported_cost, usage.tokens
        if cost is not None or tokens is None:
            return cost
        for price in (self._of_model(usage.model), self.of_agent):
            if (cost := _given_cost(tokens, price)) is not None:
                return cost
        return _listed_cost(tokens, usage.model, usage.url) if self.of_agent.call is None else None
