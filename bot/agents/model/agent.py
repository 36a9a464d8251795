"""An agent that is a prompt and a model behind any OpenAI-compatible endpoint."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final
from urllib.parse import urlsplit

from bot.agents.base import Agent, CallFailed, TaskData
from bot.agents.cache.version import Setup, Version
from bot.agents.meter import note_reply
from bot.agents.model.completions import read_completion
from bot.agents.model.prompt import INSTRUCTION, Prompt
from bot.agents.replies import read_model_reply
from bot.agents.usage import Usage
from bot.errors import InputError, MissingKeyError
from bot.formats.base import ACTIONS
from bot.formats.proposals import MAX_LABELS, Proposal

if TYPE_CHECKING:
    from bot.agents.endpoint.http import JsonEndpoint

_DEFAULT_BASE_URL: Final = "https://api.openai.com/v1"

_ACCOUNT_HEADERS: Final = {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}
_BAD_REQUEST_STATUSES: Final = (400, 404, 415, 422, 501)
_NAMES_THE_SCHEMA: Final = re.compile("response.?format|schema|structured|grammar", re.IGNORECASE)


def _response_format(*, asks_for_labels: bool) -> dict[str, object]:
    """Bound the labels, as a small model that has begun a list can repeat an item until its context is full."""
    names = {"type": ["array", "null"], "items": {"type": "string"}, "maxItems": MAX_LABELS}
    properties = {
        "reason": {"type": "string"},
        "action": {"type": "string", "enum": [*ACTIONS, "abstain"]},
        "labels": names if asks_for_labels else {"type": "null"},
        "confidence": {"type": ["number", "null"]},
    }
    # Strict mode has no optional keys, only null.
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "triage", "strict": True, "schema": schema}}


def _chat_url(base_url: str) -> str:
    """Add the path to the base URL, and keep its query, where Azure takes its `api-version`."""
    parts = urlsplit(base_url)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise InputError("OPENAI_BASE_URL is not a URL. Write it like http://localhost:11434/v1.")
    return parts._replace(path=f"{parts.path.rstrip('/')}/chat/completions").geturl()


class ModelAgent(Agent):
    """Asks for structured output, unless the endpoint turns out to refuse it."""

    is_remote = True

    def __init__(self, model: str, prompt: Path | None, settings: Mapping[str, object], env: Mapping[str, str]) -> None:
        if not model:
            raise InputError("Name the model, as in openai:MODEL.")
        if settings.get("stream"):
            raise InputError("paretobot reads each reply whole. Leave out the setting `stream`.")
        self._model, self._prompt, self._settings = model, Prompt(prompt), dict(settings)
        self._base_url = env.get("OPENAI_BASE_URL", "").strip() or None
        self._url = _chat_url(self._base_url or _DEFAULT_BASE_URL)
        self._key = env.get("OPENAI_API_KEY", "").strip()
        self._headers = {header: env[name] for name, header in _ACCOUNT_HEADERS.items() if env.get(name)}
        self._headers["Accept"] = "application/json"
        if self._key:
            self._headers["Authorization"] = f"Bearer {self._key}"
        self._takes_structure: bool | None = None

    def prepare(self, tasks: Sequence[TaskData], benchmark: Sequence[Path]) -> None:
        self._prompt.prepare(tasks, benchmark)

    def version(self, setup: Setup) -> Version:
        """A model sees only its request, so no file or variable counts. The prompt is each task's input."""
        request = [self._model, self._base_url, self._settings, INSTRUCTION, _response_format(asks_for_labels=True)]
        return Version(Setup(name=setup.name, cache_key=setup.cache_key), request)

    def own_settings(self) -> object:
        return [self._settings, self._prompt.source]

    def own_paths(self, setup: Setup) -> list[Path]:
        return self._prompt.unlisted_includes()

    def prompt_for(self, task: TaskData) -> str:
        return self._prompt.text_for(task)

    def input_for(self, task: TaskData) -> object:
        # With the id, two PRs with the same prompt each get an answer.
        return [task["workUnitId"], self.prompt_for(task), self._prompt.asks_for_labels]

    @cached_property
    def _endpoint(self) -> "JsonEndpoint":
        from bot.agents.endpoint.http import JsonEndpoint  # A run that is answered from the cache never needs aiohttp.

        return JsonEndpoint(self._url, self._headers)

    async def _request(self, prompt: str, *, is_structured: bool) -> str:
        request: dict[str, object] = {
            "model": self._model,
            "messages": [{"role": "system", "content": INSTRUCTION}, {"role": "user", "content": prompt}],
            "stream": False,  # Some servers stream unless they are told not to.
        }
        if is_structured:
            request["response_format"] = _response_format(asks_for_labels=self._prompt.asks_for_labels)
        body, headers = await self._endpoint.post(request | self._settings)
        return read_completion(body, Usage(self._url, headers, self._model), self._settings)

    async def _request_in_the_form_it_takes(self, prompt: str) -> str:
        """Providers word their refusal of a schema in many ways, so the test is whether the call works without it."""
        if self._takes_structure is False:
            return await self._request(prompt, is_structured=False)
        try:
            completion = await self._request(prompt, is_structured=True)
        except CallFailed as failure:
            may_be_the_schema = failure.status in _BAD_REQUEST_STATUSES or _NAMES_THE_SCHEMA.search(str(failure))
            if self._takes_structure or not may_be_the_schema:
                raise
            completion = await self._request(prompt, is_structured=False)
            if self._takes_structure is None:  # Another call may have succeeded with the schema meanwhile.
                self._takes_structure = False
        else:
            self._takes_structure = True
        return completion

    async def _complete(self, prompt: str) -> str:
        if not self._key and not self._base_url:
            raise MissingKeyError("openai: agents need OPENAI_API_KEY, or OPENAI_BASE_URL for a server without a key.")
        try:
            return await self._request_in_the_form_it_takes(prompt)
        except CallFailed as failure:
            # Gemini answers a missing key with 400, and a 403 alone can be one prompt's refusal.
            wants_a_key = failure.status == 401 or (
                failure.status in (400, 403) and re.search("key|auth", str(failure), re.I)
            )
            if wants_a_key and not self._key and self._takes_structure is None:
                raise MissingKeyError(f"Set OPENAI_API_KEY, because {failure}") from None
            if failure.status in (401, 404):
                hint = "Check OPENAI_API_KEY, OPENAI_BASE_URL and the model's name."
                raise CallFailed(f"{failure} {hint}", is_final=True) from None
            raise

    async def ask(self, task: TaskData) -> Proposal:
        reply = await self._complete(self.prompt_for(task))
        note_reply(reply)
        proposal = read_model_reply(reply, task)
        if not self._prompt.asks_for_labels:  # Labels that a model made up unasked would be scored and gated.
            proposal.labels = ()
        return proposal

    async def close(self) -> None:
        await self._endpoint.close()
