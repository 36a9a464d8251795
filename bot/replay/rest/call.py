"""What a route's handler works with: the table of routes, and one request with its parameters and its pages."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, Final, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct
from werkzeug.routing import Map, Rule

from bot.replay.messages import Refusal, Request, Response
from bot.replay.rest.shapes import API
from bot.replay.session import WORKFLOW_TOKEN, Session

T = TypeVar("T")
HandlerT = TypeVar("HandlerT", bound=Callable[..., object])

ROUTES: Final = Map(merge_slashes=False, strict_slashes=False)

_PAGE: Final = 30
_LARGEST_PAGE: Final = 100


def route(method: str, *paths: str) -> Callable[[HandlerT], HandlerT]:
    """Register a handler, which returns a `Response`, JSON for a 200, or None for a 204.

    A path that starts with `/repo` is under the replayed repository, and one with `/org` under its owner.
    """

    def register(handler: HandlerT) -> HandlerT:
        for path in paths:
            ROUTES.add(Rule(path, methods=[method], endpoint=handler))
        return handler

    return register


def created(content: object) -> Response:
    return Response.json(content, 201)


class Call(Struct):
    """`headers` are added to the reply."""

    session: Session
    request: Request
    headers: dict[str, str] = {}

    def body(self, shape: type[T]) -> T:
        """Read the body as JSON whatever its content type says, as GitHub does."""
        try:
            return msgspec.json.decode(self.request.body or b"{}", type=shape, strict=False)
        except msgspec.ValidationError as error:
            raise Refusal(422, f"Invalid request. {error}") from error
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Refusal(400, "Problems parsing JSON") from error

    def get(self, name: str, default: str = "") -> str:
        return self.request.query.get(name) or default

    def choice(self, name: str, *choices: str) -> str:
        """The first choice is the default."""
        value = self.get(name, choices[0]).lower()
        if value not in choices:
            raise Refusal(422, f"Validation Failed: {name} must be one of {', '.join(choices)}.")
        return value

    def date(self, name: str) -> datetime | None:
        """Return a date of the request, moved back to the history's time."""
        if not self.get(name):
            return None
        try:
            at = datetime.fromisoformat(self.get(name))
            return at.replace(tzinfo=at.tzinfo or UTC) - self.session.shift
        except (ValueError, OverflowError) as error:
            raise Refusal(422, f"The {name} parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ") from error

    @property
    def is_to_api(self) -> bool:
        """False if this request stands for a download from one of GitHub's other hosts, which have other rules."""
        return self.request.host.startswith("api.")

    @property
    def has_workflow_token(self) -> bool:
        return self.request.headers.get("authorization", "").endswith(WORKFLOW_TOKEN)

    def accepts(self, form: str) -> str | None:
        """Return the media type with which the client asked for a form such as `diff` or `raw`, if it did."""
        found = re.search(rf"application/vnd\.github(\.v3)?\.{form}(\+json)?", self.request.headers.get("accept", ""))
        return found[0] if found else None

    def reply_as(self, form: str, content: bytes) -> Response:
        """The API names the very media type that was asked for, and some clients check that."""
        media_type = self.accepts(form) if self.is_to_api else "text/plain"
        return Response(200, content, {"Content-Type": f"{media_type}; charset=utf-8"})

    def _count(self, name: str, default: int) -> int:
        text = self.get(name)
        return (int(text[:9]) if text.isdecimal() else 0) or default

    def window(self, size: int = _PAGE) -> range:
        """Return the places in a list that the requested page holds. `size` applies unless the client chose one."""
        size = min(self._count("per_page", size), max(size, _LARGEST_PAGE))
        start = (self._count("page", 1) - 1) * size
        return range(start, start + size)

    def page(self, items: Sequence[T], size: int = _PAGE, cursor: str = "") -> Sequence[T]:
        """Return the requested page, and link to the others. The links carry the `cursor`, if there is one."""
        window, page = self.window(size), self._count("page", 1)
        last = -(-len(items) // len(window))
        links = {"prev": page - 1, "first": 1} if page > 1 else {}
        links |= {"next": page + 1, "last": last} if page < last else {}
        if links:
            query: dict[str, Any] = {name: value for name, value in self.request.query.items() if name != "page"}
            query |= {"after": cursor} if cursor else {}
            self.headers["Link"] = ", ".join(
                f'<{API}{self.request.path}?{urlencode(query | {"page": to})}>; rel="{rel}"'
                for rel, to in links.items()
            )
        return items[window.start : window.stop]
