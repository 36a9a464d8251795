"""One connection to GitHub through PyGithub, with retries that are bounded and never repeat a create.

PyGithub's own sleeps and retries are off: they pause between requests, and resend POSTs that may have landed.
A client is not thread-safe; give each thread its own.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, Final, NoReturn, TypeVar
from urllib.parse import parse_qsl, urlsplit

import msgspec
import requests
from github import Auth, Github
from github.Requester import HTTPRequestsConnectionClass, HTTPSRequestsConnectionClass
from msgspec import Struct
from tenacity import RetryCallState, Retrying, retry_if_result

from bot import __version__
from bot.errors import InputError, OutageError, RateLimitError
from bot.github.refusals import rest_failure
from bot.github.retry import retry_outages
from bot.github.session import NetworkError, open_session

T = TypeVar("T")

DEFAULT_API_URL: Final = "https://api.github.com"
MAX_WAIT_SECONDS: Final = 120
_MAX_RATE_LIMIT_WAITS: Final = 5
_TIMEOUT_SECONDS: Final = 30


class Reply(Struct):
    status: int
    headers: dict[str, str]
    text: str

    def parse(self, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.text, type=kind)
        except msgspec.DecodeError as error:
            raise OutageError(f"GitHub's reply cannot be read: {error}. Check the API's URL, or try again.") from None

    def next_url(self) -> str | None:
        """Return the address of a list's next page, if there is one."""
        for link in requests.utils.parse_header_links(self.headers.get("link", "")):
            if link.get("rel") == "next":
                return str(link["url"])
        return None

    def date(self) -> datetime:
        """Now, by GitHub's clock."""
        return parsedate_to_datetime(self.headers["date"]) if "date" in self.headers else datetime.now(UTC)


def _is_rate_limited(reply: Reply) -> bool:
    if reply.status == 200:  # GraphQL reports its limit inside a success.
        return '"errors"' in reply.text and bool(re.search(r'"type"\s*:\s*"RATE_LIMIT(ED)?"', reply.text))
    is_named = "retry-after" in reply.headers or "rate limit" in reply.text.lower()
    is_spent = reply.headers.get("x-ratelimit-remaining") == "0"
    return reply.status == 429 or (reply.status == 403 and (is_named or is_spent))


def _asked_wait(state: RetryCallState) -> float:
    """Return the seconds to wait after a rate-limited reply, by the rules in GitHub's documentation."""
    assert state.outcome is not None
    reply: Reply = state.outcome.result()
    if reply.headers.get("retry-after", "").isdigit():
        return max(1, int(reply.headers["retry-after"]))
    if reply.headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in reply.headers:
        return max(0, float(reply.headers["x-ratelimit-reset"]) - reply.date().timestamp()) + 1
    return 60.0 * 2.0 ** (state.attempt_number - 1)


def _connection_to(api_url: str) -> HTTPRequestsConnectionClass | HTTPSRequestsConnectionClass:
    """Return PyGithub's connection, with our session in place of its own."""
    parts = urlsplit(api_url)
    kind = HTTPSRequestsConnectionClass if parts.scheme == "https" else HTTPRequestsConnectionClass
    connection = kind(parts.hostname or "", parts.port, timeout=_TIMEOUT_SECONDS)
    connection.session = open_session()
    return connection


class Client:
    def __init__(
        self,
        auth: Auth.Auth | str,
        api_url: str = DEFAULT_API_URL,
        max_wait: float = MAX_WAIT_SECONDS,
        on_wait: Callable[[str], None] | None = None,
    ) -> None:
        if not re.fullmatch(r"https?://[\w.\[\]:-]+(/[\w./-]*)?", api_url):
            raise InputError(f"{api_url!r} is not an API's URL. Write it like https://HOST/api/v3.")
        self._requester = Github(
            auth=Auth.Token(auth) if isinstance(auth, str) else auth,
            base_url=api_url.rstrip("/"),
            user_agent=f"paretobot/{__version__}",
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester
        self._connection = _connection_to(api_url)
        self.api_url = api_url
        self._max_wait = max_wait
        self._on_wait = on_wait
        self.graphql_url = self._requester.graphql_url

    def for_another_thread(self) -> "Client":
        """Return a client with the same settings and a connection of its own."""
        assert self._requester.auth is not None
        return Client(self._requester.auth, self._requester.base_url, self._max_wait, self._on_wait)

    def _exchange(self, verb: str, path: str, params: Mapping[str, object] | None, body: object) -> Reply:
        try:
            return Reply(*self._requester.requestJson(verb, path, dict(params or {}), input=body, cnx=self._connection))
        except NetworkError as error:
            raise OutageError(str(error)) from None
        except (requests.RequestException, RuntimeError) as error:
            raise OutageError(f"GitHub did not answer {verb} {path} ({type(error).__name__}). Try again.") from None

    def _has_waited_enough(self, state: RetryCallState) -> bool:
        return state.idle_for + state.upcoming_sleep > self._max_wait or state.attempt_number > _MAX_RATE_LIMIT_WAITS

    def _announce_wait(self, state: RetryCallState) -> None:
        if self._on_wait:
            self._on_wait(f"Waiting {state.upcoming_sleep:,.0f} s for GitHub's rate limit.")

    def _refuse_wait(self, state: RetryCallState) -> NoReturn:
        raise RateLimitError(
            f"GitHub's rate limit asks for a wait of {state.upcoming_sleep:,.0f} s, and paretobot waits at most "
            f"{self._max_wait:,.0f} s for a request. Try again after that.",
            state.upcoming_sleep,
        )

    def _send_once(self, verb: str, path: str, params: Mapping[str, object] | None, body: object) -> Reply:
        """A request that hit a rate limit was not carried out, so even a create may be sent again."""
        within_rate_limit = Retrying(
            retry=retry_if_result(_is_rate_limited),
            wait=_asked_wait,
            stop=self._has_waited_enough,
            before_sleep=self._announce_wait,
            retry_error_callback=self._refuse_wait,
        )
        reply = within_rate_limit(self._exchange, verb, path, params, body)
        if reply.status >= 400:
            failure = rest_failure(verb, path, reply.status, reply.text)
            failure.status = reply.status
            raise failure
        return reply

    def send(
        self,
        verb: str,
        path: str,
        params: Mapping[str, object] | None = None,
        body: object = None,
        *,
        retry: bool = True,
    ) -> Reply:
        """Pass `retry=False` for a request that must not happen twice."""
        request = partial(self._send_once, verb, path, params, body)
        return retry_outages(request) if retry else request()

    def get(self, path: str, kind: type[T], **params: object) -> T:
        return self.send("GET", path, params).parse(kind)

    def pages(self, path: str, kind: type[T], key: str | None = None, **params: object) -> Iterator[T]:
        """Every item of a list, fetched as it is needed. `key` names the list where the reply is an object."""
        query: dict[str, object] = {"per_page": 100, **params}
        list_type: Any = list[kind]  # type: ignore[valid-type]
        page_type: Any = msgspec.defstruct("Page", [(key, list_type)]) if key else list_type
        while True:
            reply = self.send("GET", path, query)
            page = reply.parse(page_type)
            yield from getattr(page, key) if key else page
            next_url = reply.next_url()
            if next_url is None:
                return
            query.update(parse_qsl(urlsplit(next_url).query))
