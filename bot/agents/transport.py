"""Sends a prompt to an OpenAI-compatible endpoint, and returns what the model wrote."""

import re
from collections.abc import Mapping
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, Final

from msgspec import Struct

from bot.agents.base import CallFailed
from bot.agents.prompt import INSTRUCTION, REPLY_SCHEMA
from bot.errors import AgentError, MissingKeyError

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types.chat import ChatCompletion

_STRUCTURED: Final = {"type": "json_schema", "json_schema": {"name": "triage", "strict": True, "schema": REPLY_SCHEMA}}


class Completion(Struct):
    """`tokens` and `cost` are whatever the endpoint sent, unchecked."""

    text: str
    tokens: object
    cost: object


class ChatTransport:
    """Asks for structured output until the endpoint refuses it."""

    def __init__(self, model: str, settings: Mapping[str, object], env: Mapping[str, str], timeout: float) -> None:
        self.model = model
        self.settings = dict(settings)
        self.base_url = env.get("OPENAI_BASE_URL") or None
        self._key = env.get("OPENAI_API_KEY")
        self._timeout = timeout
        self._is_structured = True
        self._lock = Lock()

    @cached_property
    def _client(self) -> "OpenAI":
        from openai import OpenAI  # Slow to import, and a run that is answered from the cache never needs it.

        # The client backs off on 429 and 5xx, and obeys Retry-After.
        base_url = self.base_url or "https://api.openai.com/v1"
        return OpenAI(api_key=self._key or "none", base_url=base_url, timeout=self._timeout, max_retries=3)

    def _request(self, prompt: str) -> "ChatCompletion":
        import openai

        with self._lock:
            client, is_structured = self._client, self._is_structured
        try:
            return client.chat.completions.create(
                model=self.model,
                messages=[{"role": "system", "content": INSTRUCTION}, {"role": "user", "content": prompt}],
                extra_body={**({"response_format": _STRUCTURED} if is_structured else {}), **self.settings},
            )
        except (openai.AuthenticationError, openai.PermissionDeniedError, openai.NotFoundError) as error:
            if not self._key and not isinstance(error, openai.NotFoundError):
                raise MissingKeyError("The model's endpoint wants a key. Set OPENAI_API_KEY.") from None
            raise AgentError(
                f"The model's endpoint answered {error.status_code}. Check OPENAI_API_KEY, OPENAI_BASE_URL "
                f"and the model's name, {self.model!r}."
            ) from None
        except (openai.OpenAIError, ValueError) as error:
            is_refusal = isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)
            if is_structured and is_refusal and re.search("response.format|schema|structured", str(error), re.I):
                self._is_structured = False
                return self._request(prompt)
            message = str(error).replace(self._key, "***") if self._key else str(error)
            raise CallFailed(message[:1500]) from None

    def complete(self, prompt: str) -> Completion:
        if not self._key and not self.base_url:
            raise MissingKeyError(
                "openai: agents need OPENAI_API_KEY, or OPENAI_BASE_URL for a server that has no key."
            )
        response = self._request(prompt)
        try:
            content: Any = response.choices[0].message.content or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        except (AttributeError, IndexError, TypeError):
            raise CallFailed("the endpoint's reply holds no completion") from None
        return Completion(text, getattr(response.usage, "total_tokens", None), getattr(response.usage, "cost", None))
