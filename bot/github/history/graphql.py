"""GraphQL requests that give all that was asked for, mark the nodes of which a part was refused, or fail."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from datetime import datetime
from threading import local
from typing import Any, Final, TypeVar

from msgspec import Struct

from bot.errors import GitHubError, OutageError
from bot.github.client import Client, Reply
from bot.github.refusals import lacks_permission
from bot.github.retry import retry_outages

T = TypeVar("T")

# Errors that a smaller query may avoid. A timeout has no type.
_TOO_HEAVY: Final = (None, "RESOURCE_LIMITS_EXCEEDED", "MAX_NODE_LIMIT_EXCEEDED", "SERVICE_UNAVAILABLE", "INTERNAL")
# With smaller pages throughout, a long listing would use up the hour's points.
_SMALLEST_LASTING_PAGE: Final = 20
# A node that lacks something has the reason under this key, which no GraphQL field can have.
GAP: Final = "paretobot:gap"
NULL_ITEM: Final = (
    "GitHub gave an empty item and no reason. Check that the token has `contents: read` and `pull-requests: read`."
)


class ForbiddenError(GitHubError):
    """The token lacks the permission for a whole query."""


class _Error(Struct):
    message: str = ""
    type: str | None = None
    path: list[str | int] = []


class _Body(Struct):
    data: dict[str, Any] | None = None
    errors: list[_Error] = []


def _is_missing_root(error: _Error) -> bool:
    """Whether the error says only that the repository, or a node asked for by its id, does not exist."""
    return error.type == "NOT_FOUND" and len(error.path) <= 2


def _is_hidden_team(error: _Error) -> bool:
    """A workflow's token cannot see the team whose review was requested, and only accounts are kept."""
    return error.path[-1:] == ["requestedReviewer"]


def _describe_gap(error: _Error) -> str:
    words = " ".join(error.message[:200].split()).rstrip(".")
    if not lacks_permission(words):
        return f"GitHub said: {words}. Resolve what it names."
    is_about_code = any("commit" in str(step).lower() or step == "closer" for step in error.path)
    permission = "contents: read" if is_about_code else "pull-requests: read"
    return f"GitHub said: {words}. The token needs `{permission}`."


def _mark_gap(data: dict[str, Any] | None, error: _Error) -> bool:
    """If the error concerns only one node, record it in that node and return True.

    A node that was refused whole is replaced with one that holds nothing but the reason.
    """
    if error.type not in ("FORBIDDEN", "NOT_FOUND"):
        return False
    parent: Any = data
    for step in error.path:
        if parent is None:
            return False
        if step == "node" or isinstance(step, int):
            parent[step] = parent[step] or {}
            parent[step].setdefault(GAP, _describe_gap(error))
            return True
        parent = parent.get(step)
    return False


def _mark_unexplained_nulls(nodes: list[Any], errors: list[_Error]) -> None:
    """A node that was asked for by its id counts as removed only if GitHub says so."""
    removed = [error.path for error in errors if _is_missing_root(error)]
    for index, node in enumerate(nodes):
        if node is None and ["nodes", index] not in removed:
            nodes[index] = {GAP: NULL_ITEM}


class GraphQL:
    """Several threads may share it. Once it is closed, their next queries are cancelled."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._thread = local()
        self._is_closed = False
        self.first_reply_at: datetime | None = None
        self.points_left: str | None = None

    def close(self) -> None:
        self._is_closed = True

    def query(self, text: str, **variables: object) -> dict[str, Any]:
        """A repository or node that does not exist is null in the data. A node with a refused part has a `GAP`."""
        if self._is_closed:
            raise CancelledError
        if not hasattr(self._thread, "client"):
            self._thread.client = self._client.for_another_thread()
        body = {"query": text, "variables": variables}
        reply: Reply = self._thread.client.send("POST", self._client.graphql_url, body=body, retry=False)
        self.first_reply_at = self.first_reply_at or reply.date()
        self.points_left = reply.headers.get("x-ratelimit-remaining")
        parsed = reply.parse(_Body)
        errors = [error for error in parsed.errors if not _is_missing_root(error) and not _is_hidden_team(error)]
        errors = [error for error in errors if not _mark_gap(parsed.data, error)]
        if errors or parsed.data is None:
            first = (errors or parsed.errors or [_Error("no data")])[0]
            kind: type[GitHubError] = OutageError if first.type in _TOO_HEAVY else GitHubError
            said = f"GitHub's GraphQL API failed: {first.message[:600].rstrip('.')}."
            if lacks_permission(first.message):
                kind = ForbiddenError
                said += " The token needs `contents: read` and `pull-requests: read`."
            raise kind(f"{said} What was read is kept for the next run.")
        _mark_unexplained_nulls(parsed.data.get("nodes") or [], parsed.errors)
        return parsed.data


class PageSize:
    """Halves when a query is too heavy, and does not grow back, as each timeout costs ten seconds and extra points.

    Only a page below `_SMALLEST_LASTING_PAGE` is not kept: it serves to get past a few heavy items, or an outage.
    """

    def __init__(self, most: int) -> None:
        self._size = most

    def run(self, request: Callable[[int], T]) -> T:
        """Call `request` with the page size, and again with a smaller one after each outage."""
        size = self._size

        def halve() -> None:
            nonlocal size
            size = max(1, size // 2)
            self._size = min(self._size, max(size, _SMALLEST_LASTING_PAGE))

        return retry_outages(lambda: request(size), quick_retries=size.bit_length() - 1, before_retry=halve)
