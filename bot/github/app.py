"""Acting as a GitHub App: its installations' clients, its check run, and its missed deliveries."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import takewhile
from threading import local
from typing import Final, Literal

import jwt
from github import Auth
from msgspec import Struct

from bot.errors import InputError
from bot.github.client import Client
from bot.github.login import server_url
from bot.github.repository import Repository

CHECK_NAME: Final = "paretobot"
TOKEN_PERMISSIONS: Final = {"actions": "read", "checks": "write", "contents": "read", "pull_requests": "write"}
# For a longer rate limit the job goes back in the queue, and frees its worker.
_MAX_WAIT_SECONDS: Final = 10
_REDELIVERABLE: Final = timedelta(days=3)

Conclusion = Literal["success", "neutral", "failure"]


class _Id(Struct):
    id: int


class _CheckRun(Struct):
    id: int
    app: _Id | None = None


class _Delivery(Struct):
    id: int
    guid: str
    delivered_at: datetime
    status_code: int


class App:
    def __init__(self, app_id: int, private_key: str, api_url: str) -> None:
        self._id, self._api_url = app_id, api_url
        self._thread = local()
        try:
            # Parsed once: checking an RSA key takes long enough to delay acknowledgements.
            key = jwt.get_algorithm_by_name("RS256").prepare_key(private_key)
            self._auth = Auth.AppAuth(str(app_id), sign_func=lambda claims: jwt.encode(claims, key, "RS256"))
            self._auth.create_jwt()
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise InputError("PARETOBOT_PRIVATE_KEY is not the App's private key. Give the PEM, or its path.") from None

    def _connect(self, installation: int) -> Client:
        return Client(
            self._auth.get_installation_auth(installation, TOKEN_PERMISSIONS), self._api_url, _MAX_WAIT_SECONDS
        )

    def repository(self, installation: int, name: str) -> Repository:
        """PyGithub is not thread-safe, so each thread has its own clients. They renew their tokens themselves."""
        if not hasattr(self._thread, "connect"):
            self._thread.connect = lru_cache(maxsize=32)(self._connect)
        connect: Callable[[int], Client] = self._thread.connect
        return Repository(connect(installation), name, server_url(self._api_url))

    def set_check(self, repo: Repository, sha: str, conclusion: Conclusion, title: str, summary: str) -> None:
        """Keep one check run on the commit. A create is never resent: the caller's retry looks again first."""
        body = {"status": "completed", "conclusion": conclusion, "output": {"title": title, "summary": summary}}
        path = f"{repo.path}/commits/{sha}/check-runs"
        listed = repo.client.pages(path, _CheckRun, "check_runs", check_name=CHECK_NAME, filter="all")
        ours = [check.id for check in listed if check.app is None or check.app.id == self._id]
        if ours:
            repo.client.send("PATCH", f"{repo.path}/check-runs/{max(ours)}", body=body)
        else:
            body |= {"name": CHECK_NAME, "head_sha": sha}
            repo.client.send("POST", f"{repo.path}/check-runs", body=body, retry=False)

    def redeliver_failures(self) -> int:
        """Ask again for each delivery that never succeeded. GitHub lists them newest first, and does not retry."""
        client = Client(self._auth, self._api_url)
        oldest = datetime.now(UTC) - _REDELIVERABLE
        listed = client.pages("/app/hook/deliveries", _Delivery)
        recent = list(takewhile(lambda attempt: attempt.delivered_at > oldest, listed))
        succeeded = {attempt.guid for attempt in recent if 200 <= attempt.status_code < 300}
        # The attempts at one delivery share a guid. The newest of them is the one to repeat.
        failed = {attempt.guid: attempt.id for attempt in reversed(recent) if attempt.guid not in succeeded}
        for delivery in failed.values():
            client.send("POST", f"/app/hook/deliveries/{delivery}/attempts")
        return len(failed)
