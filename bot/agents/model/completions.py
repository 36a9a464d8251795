"""Takes a model's text out of a chat completion, or says why the reply holds none."""

from collections.abc import Collection
from typing import Any, Final

import msgspec
from msgspec import Struct

from bot.agents.base import CallFailed
from bot.agents.budget import current_budget
from bot.agents.endpoint.refusals import providers_words, refusal_error
from bot.agents.usage import Usage
from bot.storage.codec import DECODE_ERRORS

_CUT_SHORT: Final = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_TOKEN_LIMITS: Final = ("max_completion_tokens", "max_tokens")


class _Part(Struct):
    type: str = "text"
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Reply(Struct):
    choices: list[_Choice] | None = None
    usage: Any = None
    model: Any = None
    error: Any = None


def _text_of(message: _Message) -> str:
    if isinstance(message.content, list):
        return "".join(part.text for part in message.content if part.type == "text")
    return message.content or ""


def _error_inside_a_success(error: Any) -> Exception:
    """Some routers answer 200 at once, and put the provider's refusal in the body."""
    code = error.get("code") if isinstance(error, dict) else None
    status = code if isinstance(code, int) and 400 <= code < 600 else 500
    return refusal_error(status, {}, msgspec.json.encode({"error": error}).decode())


def _how_to_raise_the_limit(settings: Collection[str]) -> str:
    """Name the limit that the user set. Without one, name that which reasoning models take too."""
    limits = " and ".join(name for name in _TOKEN_LIMITS if name in settings)
    return f"Raise the setting {limits}" if limits else "Raise it, as with --setting max_completion_tokens=16000"


def _check_finished(choice: _Choice, message: _Message, text: str, settings: Collection[str]) -> None:
    has_only_reasoning = not text.strip() and (message.reasoning or message.reasoning_content)
    where = " Only its reasoning field holds text." if has_only_reasoning else ""
    if (choice.finish_reason or "").lower() in _CUT_SHORT:
        advice = _how_to_raise_the_limit(settings)
        raise CallFailed(f"a token limit cut the reply short.{where} {advice}, or use a larger context.")
    if message.refusal:
        raise CallFailed(f"the model refused: {message.refusal}", is_final=True)
    if choice.finish_reason == "content_filter":
        raise CallFailed("the provider's content filter stopped the reply", is_final=True)
    if not text.strip():
        raise CallFailed(f"the reply holds no answer (finish reason: {choice.finish_reason}).{where}")


def read_completion(body: bytes, usage: Usage, settings: Collection[str] = ()) -> str:
    """Charge what the endpoint reports before anything else, as a reply without an answer is paid for too."""
    try:
        reply = msgspec.json.decode(body, type=_Reply)
    except DECODE_ERRORS:
        reply = _Reply()
    usage.read({"usage": reply.usage, "model": reply.model})
    if reply.usage or usage.reported_cost or (reply.choices and not reply.error):
        current_budget().charge_reply(usage)
    choice = reply.choices[0] if reply.choices else None
    if error := reply.error or (choice and choice.error):
        raise _error_inside_a_success(error)
    if choice is None:
        raise CallFailed(f"the endpoint's reply holds no completion: {providers_words(body.decode(errors='replace'))}")
    message = choice.message or _Message()
    text = _text_of(message)
    _check_finished(choice, message, text, settings)
    return text
