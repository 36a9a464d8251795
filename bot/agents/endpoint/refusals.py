"""Reads an endpoint's refusal, in whichever shape its provider writes one."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Final

import msgspec

from bot.agents.base import CallFailed, RateLimited
from bot.errors import AgentError
from bot.masking import mask
from bot.storage.codec import DECODE_ERRORS

_LONGEST_EXPLANATION: Final = 1500
# OpenRouter keeps the real cause under `raw`, and FastAPI servers under `detail` and `msg`.
_EXPLAINING_KEYS: Final = ("error", "message", "detail", "msg", "raw", "error_description")
_CODE_KEYS: Final = ("code", "type", "status", "quotaId")
_SPENT_QUOTA: Final = re.compile(
    r"insufficient_quota|billing_hard_limit|credit balance|insufficient (credits|balance)|RequestsPerDay|TokensPerDay",
    re.IGNORECASE,
)
_RATE_LIMIT: Final = re.compile(
    r"rate.?limit|too many requests|RESOURCE_EXHAUSTED|overloaded|server busy", re.IGNORECASE
)
# OpenAI answers 429 to one prompt that is larger than a whole minute's allowance. Waiting will not help.
_NEVER_FITS: Final = re.compile(r"request too large", re.IGNORECASE)
_WAIT_IN_WORDS: Final = re.compile(
    r'(?:retryDelay\\?":\s*\\?"|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?(?:ms|s|m|h))+)', re.IGNORECASE
)
_SECONDS_IN: Final = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_RATE_LIMIT_STATUSES: Final = (429, 529)
_PASSING_STATUSES: Final = (408, 409, 425)


def _texts_under(keys: tuple[str, ...], value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, str) and key in keys:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts_under(keys, item, key)
    elif isinstance(value, dict):
        for inner_key, item in value.items():
            yield from _texts_under(keys, item, inner_key)


def _read_fields(body: str, keys: tuple[str, ...]) -> str:
    """Return the text under these keys, however deep they stand, or else the body itself."""
    found = ""
    with suppress(*DECODE_ERRORS):
        found = ": ".join(dict.fromkeys(_texts_under(keys, msgspec.json.decode(body))))
    return " ".join((found or body).split())


def providers_words(body: str) -> str:
    return _read_fields(body, _EXPLAINING_KEYS) or "no explanation"


def _seconds(duration: str) -> float:
    """Read a duration such as `1m30s`, `20 ms` or `7 seconds`."""
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|s|m|h)", duration.lower())
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in parts)


def asked_wait(headers: Mapping[str, str], body: str) -> float | None:
    """Return the seconds that the endpoint asks us to wait, if it says."""
    for header, unit in (("retry-after-ms", "ms"), ("retry-after", "s")):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(header, "")):
            return _seconds(headers[header] + unit) or None
    with suppress(KeyError, ValueError, TypeError):
        seconds = (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds()
        return seconds if seconds > 0 else None
    in_words = _WAIT_IN_WORDS.search(body)
    return (_seconds(in_words[1]) or None) if in_words else None


def refusal_error(status: int, headers: Mapping[str, str], body: str) -> Exception:
    """Return what a refusal means: a wait for all calls, the end of the run, or the failure of this one call."""
    said = f"{status}: {mask(providers_words(body))[:_LONGEST_EXPLANATION]}"
    # The rest of the body can quote the prompt, and a PR may well be about rate limits.
    cause = _read_fields(body, _EXPLAINING_KEYS + _CODE_KEYS)
    if status == 402 or _SPENT_QUOTA.search(cause):
        return AgentError(f"The endpoint's quota is spent, so waiting will not help. Add credit, or raise it. {said}")
    wait = asked_wait(headers, body)
    is_limit = status in _RATE_LIMIT_STATUSES or (status == 503 and wait is not None) or _RATE_LIMIT.search(cause)
    if is_limit and not _NEVER_FITS.search(cause):
        return RateLimited(said, wait)
    may_pass = status >= 500 or status in _PASSING_STATUSES
    return CallFailed(f"the endpoint answered {said}", is_final=not may_pass, status=status)
