"""Reads the tokens and the cost of a chat completion, in the forms that providers report them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Final

from bot.agents.meter import Tokens, charge, note_split, plausible

_XAI_TICKS_PER_USD: Final = 10**10


def _detail(usage: Mapping[str, Any], table: str, key: str) -> float:
    details = usage.get(table)
    return (plausible(details.get(key)) if isinstance(details, dict) else None) or 0


def _reported_cost(usage: Mapping[str, Any], headers: Mapping[str, str]) -> float | None:
    if (cost := plausible(usage.get("cost"))) is not None:
        # With the user's own provider key, OpenRouter's `cost` is only its fee.
        return cost + (_detail(usage, "cost_details", "upstream_inference_cost") if usage.get("is_byok") else 0)
    if isinstance(ticks := usage.get("cost_in_usd_ticks"), int) and ticks.bit_length() < 64:
        return ticks / _XAI_TICKS_PER_USD
    with suppress(ValueError):
        # LiteLLM also says 0 for a model whose price it does not know.
        return float(headers.get("x-litellm-response-cost", "")) or None
    return None


def charge_usage(usage: Mapping[str, Any], headers: Mapping[str, str]) -> None:
    charge(usage.get("total_tokens"), _reported_cost(usage, headers))
    prompt, completion = plausible(usage.get("prompt_tokens")), plausible(usage.get("completion_tokens"))
    if prompt and completion is not None:
        # Some providers count reasoning in the total alone, and bill it as output.
        output = max(completion, (plausible(usage.get("total_tokens")) or 0) - prompt)
        note_split(Tokens(prompt, min(prompt, _detail(usage, "prompt_tokens_details", "cached_tokens")), output))
