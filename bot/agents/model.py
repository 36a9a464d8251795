"""An agent that is a prompt and a model behind any OpenAI-compatible endpoint."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Final

import msgspec

from bot.agents.base import Agent, CallFailed, Reply, parse_reply
from bot.errors import AgentError, InputError, MissingKeyError
from bot.formats.base import ACTIONS
from bot.storage.disk import read_text
from bot.templating.sandbox import Sandbox, builtin_template

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types.chat import ChatCompletion

DEFAULT_PROMPT: Final = "prompt.md.j2"
_INSTRUCTION: Final = (
    'Reply with one JSON object and nothing else. It has two keys. "reason" is one sentence of yours. '
    f'"action" is one of {", ".join(ACTIONS)} or abstain.'
)
_SCHEMA: Final = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "action": {"type": "string", "enum": [*ACTIONS, "abstain"]}},
    "required": ["reason", "action"],
    "additionalProperties": False,
}
_STRUCTURED: Final = {"type": "json_schema", "json_schema": {"name": "triage", "strict": True, "schema": _SCHEMA}}


class ModelAgent(Agent):
    def __init__(
        self, model: str, prompt: Path | None, settings: Mapping[str, object], env: Mapping[str, str], timeout: float
    ) -> None:
        if not model:
            raise InputError("Name the model, as in openai:MODEL.")
        self._model, self._settings, self._timeout = model, dict(settings), timeout
        self._key, self._base_url = env.get("OPENAI_API_KEY"), env.get("OPENAI_BASE_URL") or None
        self._source = read_text(prompt) if prompt else builtin_template(DEFAULT_PROMPT)
        self._sandbox = Sandbox(())
        self._template = self._sandbox.add(str(prompt or DEFAULT_PROMPT), self._source)
        self._is_structured = True
        self._lock = Lock()

    @cached_property
    def _client(self) -> "OpenAI":
        from openai import OpenAI  # Slow to import, and a run that is answered from the cache never needs it.

        # The client backs off on 429 and 5xx, and obeys Retry-After.
        base_url = self._base_url or "https://api.openai.com/v1"
        return OpenAI(api_key=self._key or "none", base_url=base_url, timeout=self._timeout, max_retries=3)

    def _complete(self, prompt: str) -> "ChatCompletion":
        import openai

        with self._lock:
            client, is_structured = self._client, self._is_structured
        try:
            return client.chat.completions.create(
                model=self._model,
                messages=[{"role": "system", "content": _INSTRUCTION}, {"role": "user", "content": prompt}],
                extra_body={**({"response_format": _STRUCTURED} if is_structured else {}), **self._settings},
            )
        except (openai.AuthenticationError, openai.PermissionDeniedError, openai.NotFoundError) as error:
            if not self._key and not isinstance(error, openai.NotFoundError):
                raise MissingKeyError("The model's endpoint wants a key. Set OPENAI_API_KEY.") from None
            raise AgentError(
                f"The model's endpoint answered {error.status_code}. Check OPENAI_API_KEY, OPENAI_BASE_URL "
                f"and the model's name, {self._model!r}."
            ) from None
        except (openai.OpenAIError, ValueError) as error:
            is_refusal = isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)
            if is_structured and is_refusal and re.search("response.format|schema|structured", str(error), re.I):
                self._is_structured = False
                return self._complete(prompt)
            raise CallFailed(str(error).replace(self._key or "\0", "***")[:1500]) from None

    def ask(self, task: Mapping[str, Any]) -> Reply:
        if not self._key and not self._base_url:
            raise MissingKeyError(
                "openai: agents need OPENAI_API_KEY, or OPENAI_BASE_URL for a server that has no key."
            )
        variables = {"change": None, **task}
        completion = self._complete(self._sandbox.render(self._template, {**variables, "task": variables}))
        try:
            content: Any = completion.choices[0].message.content or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        except (AttributeError, IndexError, TypeError):
            raise CallFailed("the endpoint's reply holds no completion") from None
        # Without structured output, a model may think aloud first and fence its answer.
        text = text.rpartition("</think>")[2]
        braced = text[text.find("{") : text.rfind("}") + 1] or text
        reply = parse_reply(braced.encode(errors="replace"), task["number"])
        cost = getattr(completion.usage, "cost", None)
        tokens = getattr(completion.usage, "total_tokens", None)
        return msgspec.structs.replace(reply, tokens=tokens, cost=cost if isinstance(cost, int | float) else None)

    def definition(self) -> object:
        return [self._model, self._base_url, self._source, self._settings, _INSTRUCTION, _SCHEMA]
