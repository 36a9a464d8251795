"""Acting as a GitHub App: its installations' clients, its check run, and its missed deliveries."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import takewhile
from threading import local
from time import monotonic
from typing import Final, Literal

import jwt
from github import Auth
from msgspec import Struct

from bot.errors import GitHubError, InputError, OutageError, RateLimitError
from bot.github.client import Client, Reply
from bot.github.login import server_url
from bot.github.repository import Repository

CHECK_NAME: Final = "paretobot"
TOKEN_PERMISSIONS: Final = {"actions": "read", "checks": "write", "contents": "read", "pull_requests": "write"}
_REDELIVERABLE: Final = timedelta(days=3)
_TOKEN_MARGIN: Final = timedelta(minutes=1)
_TRY_LATER_STATUSES: Final = (408, 429)

Conclusion = Literal["success", "neutral", "failure"]


class _Id(Struct):
    id: int


class _Token(Struct):
    token: str
    expires_at: datetime


class _CheckRun(Struct):
    id: int
    app: _Id | None = None


class _Delivery(Struct):
    id: int
    guid: str
    delivered_at: datetime
    status_code: int

    @property
    def is_refused_for_good(self) -> bool:
        return 400 <= self.status_code < 500 and self.status_code not in _TRY_LATER_STATUSES


class HeldError(RateLimitError):
    """Nothing was sent, because an earlier request met a rate limit."""

    def __init__(self, message: str = "", wait_seconds: float = 0) -> None:
        super().__init__(message or f"GitHub's rate limit lasts another {wait_seconds:,.0f} s.", wait_seconds)


class _Hold:
    """When a rate limit ends. The clients that count against one limit share one of these."""

    until = 0.0


class _HoldingClient(Client):
    """Never sleeps through a rate limit, so that its worker is freed, and sends nothing while one lasts."""

    def __init__(self, auth: Auth.Auth, api_url: str, hold: _Hold) -> None:
        super().__init__(auth, api_url, max_wait=0)
        self._hold = hold

    def _send_once(self, verb: str, path: str, params: Mapping[str, object] | None, body: object) -> Reply:
        seconds_left = self._hold.until - monotonic()
        if seconds_left > 0:
            raise HeldError(wait_seconds=seconds_left)
        try:
            return super()._send_once(verb, path, params, body)
        except RateLimitError as error:
            self._hold.until = max(self._hold.until, monotonic() + error.wait_seconds)
            raise


class _InstallationAuth(Auth.Auth):
    """Renews its token through our client. PyGithub's own class would connect by other rules than `bot.network`'s."""

    def __init__(self, app_client: Client, installation: int) -> None:
        self._client = app_client
        self._path = f"/app/installations/{installation}/access_tokens"
        self._token: _Token | None = None

    @property
    def token_type(self) -> str:
        return "token"

    @property
    def token(self) -> str:
        if self._token is None or self._token.expires_at - _TOKEN_MARGIN < datetime.now(UTC):
            reply = self._client.send("POST", self._path, body={"permissions": TOKEN_PERMISSIONS}, retry=False)
            self._token = reply.parse(_Token)
        return self._token.token


class App:
    def __init__(self, app_id: int, private_key: str, api_url: str) -> None:
        self._id, self._api_url = app_id, api_url
        self._thread = local()
        self._installation_holds: dict[int, _Hold] = {}
        self._own_hold = _Hold()
        try:
            # Parsed once: checking an RSA key takes long enough to delay acknowledgements.
            key = jwt.Key.load(private_key, "RS256")
            self._auth = Auth.AppAuth(str(app_id), sign_func=lambda claims: jwt.encode(claims, key))
            self._auth.create_jwt()
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise InputError("PARETOBOT_PRIVATE_KEY is not the App's private key. Give the PEM, or its path.") from None

    def _connect(self, installation: int) -> Client:
        auth = _InstallationAuth(Client(self._auth, self._api_url, max_wait=0), installation)
        return _HoldingClient(auth, self._api_url, self._installation_holds.setdefault(installation, _Hold()))

    def repository(self, installation: int, name: str) -> Repository:
        """PyGithub is not thread-safe, so each thread has its own clients. They renew their tokens themselves."""
        if not hasattr(self._thread, "connect"):
            self._thread.connect = lru_cache(maxsize=32)(self._connect)
        connect: Callable[[int], Client] = self._thread.connect
        return Repository(connect(installation), name, server_url(self._api_url))

    def set_check(
        self, repo: Repository, sha: str, conclusion: Conclusion, title: str, summary: str, *, create: bool = True
    ) -> None:
        """Keep one check run on the commit. A create is never resent: the caller's retry looks again first."""
        body = {"status": "completed", "conclusion": conclusion, "output": {"title": title, "summary": summary}}
        path = f"{repo.path}/commits/{sha}/check-runs"
        listed = repo.client.pages(path, _CheckRun, "check_runs", check_name=CHECK_NAME, filter="all")
        ours = [check.id for check in listed if check.app is None or check.app.id == self._id]
        if ours:
            repo.client.send("PATCH", f"{repo.path}/check-runs/{max(ours)}", body=body)
        elif create:
            body |= {"name": CHECK_NAME, "head_sha": sha}
            repo.client.send("POST", f"{repo.path}/check-runs", body=body, retry=False)

    def redeliver_failures(self, since: datetime | None = None) -> int:
        """Ask again for each delivery that never succeeded. GitHub lists them newest first, and does not retry.

        With `since`, older deliveries are left out, and so are those that the bot refused for good. Without it, they
        are asked for too, as a restart may have fixed the cause, such as a wrong secret.
        """
        client = _HoldingClient(self._auth, self._api_url, self._own_hold)
        limit = datetime.now(UTC) - _REDELIVERABLE
        oldest = max(since, limit) if since else limit
        listed = client.pages("/app/hook/deliveries", _Delivery)
        recent = list(takewhile(lambda attempt: attempt.delivered_at > oldest, listed))
        succeeded = {attempt.guid for attempt in recent if 200 <= attempt.status_code < 300}
        # The attempts at one delivery share a guid. The newest of them is the one to repeat.
        failed = {attempt.guid: attempt for attempt in reversed(recent) if attempt.guid not in succeeded}
        asked = 0
        for delivery in failed.values():
            if since and delivery.is_refused_for_good:
                continue
            try:
                client.send("POST", f"/app/hook/deliveries/{delivery.id}/attempts")
            except (OutageError, RateLimitError):
                raise
            except GitHubError:  # A delivery that GitHub will not repeat must not hold up the rest.
                continue
            asked += 1
        return asked
