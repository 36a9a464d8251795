"""Recognizes a request for a model's completion, and judges and bills its reply as that passes the proxy."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any, Final

import aiohttp
import msgspec

from bot.agents.base import CallFailed
from bot.agents.budget import current_budget
from bot.agents.endpoint.refusals import refusal_error
from bot.agents.usage import Usage
from bot.errors import AgentError, InputError
from bot.replay.model_calls import ModelCalls
from bot.storage.codec import DECODE_ERRORS

_COMPLETION_PATH: Final = re.compile(
    r"""
      /v1/messages                                                          # Anthropic
    | /completions | /responses                                             # OpenAI, and those that imitate it
    | (?<!count-tokens) : (stream)? (generateContent | rawPredict)          # Gemini and Vertex AI
    | /model/.+/ (invoke(-with-response-stream)? | converse(-stream)?)      # Bedrock
    | /api/(chat | generate) | /v[12]/chat                                  # Ollama and Cohere
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LINE_BY_LINE: Final = ("text/event-stream", "application/x-ndjson")
_BEDROCK_STREAM: Final = "application/vnd.amazon.eventstream"
# A header of Bedrock's binary stream: its name, the type of its value, two bytes of length, and the value.
_BEDROCK_EXCEPTION: Final = re.compile(rb":exception-type\x07..([A-Za-z]+Exception)", re.DOTALL)
_BEDROCK_STATUSES: Final = {"throttlingException": 429, "serviceUnavailableException": 503, "validationException": 400}
_SERVER_ERROR: Final = 500


def asks_for_completion(method: str, path: str, *, is_websocket: bool) -> bool:
    """A model's host has other routes too, such as for telemetry and for counting tokens. They never count."""
    found = _COMPLETION_PATH.finditer(path)
    return (method == "POST" or is_websocket) and any(not path[match.end() :].strip("/") for match in found)


def _documents_in(data: bytes) -> list[dict[str, Any]]:
    """Read one JSON object, a list of them, or one from each line of a stream."""
    with suppress(*DECODE_ERRORS):
        found = msgspec.json.decode(data.removeprefix(b"data:"))
        return [one for one in (found if isinstance(found, list) else [found]) if isinstance(one, dict)]
    lines = data.splitlines()
    return [document for line in lines for document in _documents_in(line)] if len(lines) > 1 else []


def _error_in(document: dict[str, Any]) -> tuple[int, str] | None:
    """Return the status and the body of the refusal that a reply holds, if it holds one in spite of its 200."""
    response = document.get("response")
    error = document.get("error") or (isinstance(response, dict) and response.get("error"))
    if not error and document.get("type") not in ("error", "response.failed"):
        return None
    codes = (document.get("status"), error.get("code") if isinstance(error, dict) else None)
    status = next((code for code in codes if isinstance(code, int) and 400 <= code < 600), _SERVER_ERROR)
    return status, msgspec.json.encode({"error": error or document}).decode()


class Completion:
    """Follows one HTTP request or one websocket, and tells `calls` of each reply and error.

    It also asks the run's budget before each request, and charges it for each reply.
    """

    def __init__(self, calls: ModelCalls, route: str) -> None:
        self._calls, self._route = calls, route
        self._budget = current_budget()
        self._usage: Usage | None = None
        self._status = 200
        self._headers: Mapping[str, str] = {}
        self._unread = bytearray()
        self._has_content = False
        self._has_failed = False

    def ask(self) -> bool:
        """Say whether a request may be sent, and if so note that it is on its way. A websocket carries many."""
        self.charge()
        try:
            self._budget.check_request()
        except (AgentError, InputError) as stop:
            self._calls.stop = stop
            return False
        self._has_failed = False
        self._calls.note_request(self._route)
        return True

    def _open_usage(self) -> Usage:
        self._usage = self._usage or Usage(f"https://{self._route}", self._headers)
        return self._usage

    def charge(self, *, is_whole: bool = False) -> None:
        """Charge for what has come of a reply. One that was refused or cut off before it gave any usage is left out."""
        usage, self._usage = self._usage, None
        if usage and (usage.total_tokens or usage.reported_cost or (is_whole and not self._has_failed)):
            self._budget.charge_reply(usage)

    def fail(self, cause: str, *, is_final: bool = False) -> None:
        self._has_failed = True
        self._calls.note_error(self._route, CallFailed(cause, is_final=is_final))

    def refuse(self, status: int, body: str) -> None:
        self._has_failed = True
        self._calls.note_error(self._route, refusal_error(status, self._headers, body))

    def follow(self, reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        """Return the chunks of an HTTP reply, each of which is read here on its way to the agent."""
        self._status, self._headers = reply.status, {name.lower(): value for name, value in reply.headers.items()}
        if reply.status >= 300:  # The agent may hang up without reading why.
            self.refuse(reply.status, "")
        return self._read_body(reply.content)

    async def _read_body(self, body: aiohttp.StreamReader) -> AsyncIterator[bytes]:
        try:
            async for chunk in body.iter_any():
                self._read_chunk(chunk)
                if body.at_eof():  # The agent may hang up as soon as it has this chunk.
                    self._read_end()
                    yield chunk
                    return
                yield chunk
        except aiohttp.ClientError:
            self.fail("the reply broke off")
            raise
        self._read_end()

    def _read_chunk(self, chunk: bytes) -> None:
        """A stream is judged as it comes, because a client may act on its last event without waiting for its end."""
        self._unread += chunk
        if self._status < 300 and self._has_type(*_LINE_BY_LINE) and not self._is_compressed:
            lines, _, self._unread = self._unread.rpartition(b"\n")
            self.read_message(bytes(lines))

    def read_message(self, data: bytes) -> None:
        for document in _documents_in(data):
            self._has_content = True
            self._open_usage().read(document)
            if self._has_failed:  # The events that close a stream do not undo its error.
                continue
            if error := _error_in(document):
                self.refuse(*error)
            else:
                self._calls.note_reply()

    def _read_end(self) -> None:
        """Judge what is left of an HTTP reply that has come whole."""
        body = b"" if self._is_compressed else bytes(self._unread)
        if self._status >= 300:
            self.refuse(self._status, body.decode(errors="replace"))
        elif self._has_type(_BEDROCK_STREAM) and (exception := _BEDROCK_EXCEPTION.search(body)):
            name = exception[1].decode()
            self.refuse(_BEDROCK_STATUSES.get(name, _SERVER_ERROR), name)
        elif self._has_type(_BEDROCK_STREAM) or self._is_compressed:
            self._open_usage()
            self._calls.note_reply()
        else:
            self.read_message(body)
            if not self._has_content:
                self.fail("the reply held no JSON, so the address may not be a model's")
        self.charge(is_whole=True)

    def _has_type(self, *types: str) -> bool:
        return self._headers.get("content-type", "").lower().startswith(types)

    @property
    def _is_compressed(self) -> bool:
        return self._headers.get("content-encoding", "identity") != "identity"
