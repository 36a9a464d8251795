"""Reads an endpoint's refusal, in whichever shape its provider writes one."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Final

import msgspec

from bot.agents.base import CallFailed, RateLimited
from bot.masking import mask
from bot.storage.codec import DECODE_ERRORS

_LONGEST_EXPLANATION: Final = 1500
# OpenRouter keeps the real cause under `raw`, and FastAPI servers under `detail` and `msg`.
_EXPLAINING_KEYS: Final = ("error", "message", "detail", "msg", "raw", "error_description")
_CODE_KEYS: Final = ("code", "type", "status", "quotaId", "error_code", "limit_source")
_QUOTA_CODE: Final = re.compile(r"insufficient_quota|billing_hard_limit|spend_limit|(Requests|Tokens)PerDay")
_LIMIT_CODE: Final = re.compile(r"rate_limit|too_many_requests|RESOURCE_EXHAUSTED|overloaded|in_flight", re.IGNORECASE)
# Anthropic gives these a 400 with no code of their own. They must open the message, which can go on to quote a PR.
_QUOTA_MESSAGE: Final = re.compile(r"Your credit balance is too low|You have reached your specified .*usage limits")
# OpenAI answers 429 to one prompt that is larger than a whole minute's allowance. Waiting will not help.
_NEVER_FITS: Final = re.compile(r"request too large", re.IGNORECASE)
_DURATION: Final = r"(\d+(?:\.\d+)?) ?(ms|millis|s|m|h)(?:ec(?:ond)?|in(?:ute)?|(?:ou)?r)?s?(?![a-z])"
_WAIT_IN_WORDS: Final = re.compile(
    rf'(?:retryDelay\\?":\s*\\?"|(?:try again|retry) (?:in|after) )((?:{_DURATION},? ?(?:and )?)+)', re.IGNORECASE
)
_SECONDS_IN: Final = {"ms": 0.001, "millis": 0.001, "s": 1, "m": 60, "h": 3600}
# A server that is overloaded, or is still loading its model, answers 503.
_BUSY_STATUSES: Final = (429, 503, 529)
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
    """Return the text under these keys, however deep they stand."""
    found = ""
    with suppress(*DECODE_ERRORS):
        found = ": ".join(dict.fromkeys(_texts_under(keys, msgspec.json.decode(body))))
    return " ".join(found.split())


def providers_words(body: str) -> str:
    return _read_fields(body, _EXPLAINING_KEYS) or " ".join(body.split()) or "no explanation"


def _seconds(duration: str) -> float:
    """Read a duration such as `1m30s`, `20 ms` or `7 seconds`."""
    parts = re.findall(_DURATION, duration.lower())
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


def refusal_error(status: int, headers: Mapping[str, str], body: str) -> CallFailed | RateLimited:
    """Return a wait or this call's failure, by the status and the error's code. Only the pacer ends a run."""
    words = providers_words(body)
    said = f"{status}: {mask(words)[:_LONGEST_EXPLANATION]}"
    codes = _read_fields(body, _CODE_KEYS)
    is_limit = status in _BUSY_STATUSES or _LIMIT_CODE.search(codes)
    blames_quota = bool(
        _QUOTA_CODE.search(codes) or (status == 402 and not is_limit) or (status == 400 and _QUOTA_MESSAGE.match(words))
    )
    if (is_limit or blames_quota) and not _NEVER_FITS.match(words):
        return RateLimited(said, asked_wait(headers, body), blames_quota=blames_quota)
    may_pass = status >= 500 or status in _PASSING_STATUSES
    return CallFailed(f"the endpoint answered {said}", is_final=not may_pass, status=status)
