"""Reads the tokens, the cost and the served model from a reply in Anthropic's, OpenAI's or Gemini's protocol."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Final

from msgspec import Struct

from bot.formats.proposals import plausible, plausible_model

_XAI_TICKS_PER_USD: Final = 10**10
# The names that a reply may give each count, in the order of OpenAI's chat, its responses, Anthropic and Gemini.
# Where one protocol has several, it counts those parts separately, so they add up.
_INPUT: Final = (
    *("prompt_tokens", "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    *("promptTokenCount", "toolUsePromptTokenCount"),
)
_OUTPUT: Final = ("completion_tokens", "output_tokens", "candidatesTokenCount", "thoughtsTokenCount")
_CACHE_READS: Final = (
    *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens"),
    *("cache_read_input_tokens", "cachedContentTokenCount"),
)
_CACHE_WRITES: Final = (
    *("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens"),
    "cache_creation_input_tokens",
)


class Tokens(Struct, kw_only=True):
    """A reply's tokens by what they cost, under genai-prices' names. Those of the cache are among the input."""

    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int
    output_tokens: int
    web_searches: int


class Usage:
    """What one reply from `url` says that it used. `model` is the one that was asked for, until the reply names one."""

    def __init__(self, url: str, headers: Mapping[str, str], model: str = "") -> None:
        self.url, self.model = url, model
        self.served_model = ""
        self._headers = headers
        self._figures: dict[str, Any] = {}

    def read(self, document: Mapping[str, Any]) -> None:
        """Take in a whole reply, or the next event of a stream. A stream's counts are running totals."""
        for part in (document, document.get("message"), document.get("response")):
            if not isinstance(part, dict):
                continue
            if name := plausible_model(part.get("model") or part.get("modelVersion")):
                self.model = self.served_model = name
            figures = part.get("usage") or part.get("usageMetadata")
            if isinstance(figures, dict):
                # A later event may give null or 0 for a count that it does not repeat.
                self._figures |= {key: value for key, value in figures.items() if value or key not in self._figures}

    def _figure(self, path: str) -> float | None:
        value: Any = self._figures
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return plausible(value)

    def _counts(self, *paths: str) -> list[int]:
        return [int(count) for count in map(self._figure, paths) if count is not None]

    @property
    def tokens(self) -> Tokens | None:
        """Return the counts, unless the reply has too few of them to be priced."""
        # A gateway may repeat Anthropic's counts beside OpenAI's, which already include them.
        inputs = self._counts("prompt_tokens") or self._counts(*_INPUT)
        outputs = self._counts("completion_tokens") or self._counts(*_OUTPUT)
        totals = self._counts("total_tokens", "totalTokenCount")
        if not (given := sum(inputs)) or not (outputs or totals):
            return None
        reads = min(given, max(self._counts(*_CACHE_READS), default=0))
        writes = min(given - reads, max(self._counts(*_CACHE_WRITES), default=0))
        return Tokens(
            input_tokens=given,
            cache_read_tokens=reads,
            cache_write_tokens=writes,
            cache_write_1h_tokens=min(writes, sum(self._counts("cache_creation.ephemeral_1h_input_tokens"))),
            # Some providers count reasoning in the total alone, and bill it as output.
            output_tokens=max(sum(outputs), max(totals, default=0) - given),
            web_searches=sum(self._counts("server_tool_use.web_search_requests")),
        )

    @property
    def total_tokens(self) -> int | None:
        if tokens := self.tokens:
            return tokens.input_tokens + tokens.output_tokens
        return max(self._counts("total_tokens"), default=None)

    @property
    def reported_cost(self) -> float | None:
        """Return the cost in USD that OpenRouter, xAI or LiteLLM put in the reply."""
        if (cost := self._figure("cost")) is not None:
            # With the user's own provider key, OpenRouter's `cost` is only its fee.
            upstream = self._figure("cost_details.upstream_inference_cost") if self._figures.get("is_byok") else None
            return cost + (upstream or 0)
        if isinstance(ticks := self._figures.get("cost_in_usd_ticks"), int) and ticks.bit_length() < 64:
            return plausible(ticks / _XAI_TICKS_PER_USD)
        with suppress(ValueError):
            # LiteLLM also says 0 for a model whose price it does not know.
            return plausible(float(self._headers.get("x-litellm-response-cost", ""))) or None
        return None
