"""One HTTP exchange with the replayed GitHub, apart from any server."""

from collections.abc import Mapping, Sequence
from typing import Self

import msgspec
from msgspec import Struct


class Request(Struct):
    """`path` is still percent-encoded. The names in `headers` are in lower case."""

    method: str
    host: str
    path: str
    query: Mapping[str, str] = {}
    headers: Mapping[str, str] = {}
    body: bytes = b""


class Response(Struct):
    status: int
    body: bytes = b""
    headers: dict[str, str] = {}

    @classmethod
    def json(cls, content: object, status: int = 200) -> Self:
        return cls(status, msgspec.json.encode(content), {"Content-Type": "application/json; charset=utf-8"})


class Refusal(Exception):
    """GitHub itself would have answered with this error, such as 404 for a PR that did not exist yet."""

    def __init__(self, status: int, message: str, errors: Sequence[Mapping[str, str]] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.errors = errors

    def as_response(self) -> Response:
        details = {"errors": self.errors} if self.errors else {}
        return Response.json({"message": str(self), **details, "status": str(self.status)}, self.status)


class Unserved(Exception):
    """GitHub has this route, field or qualifier, and replay does not. The run names it."""
