"""Requests that go out side by side, for work that someone is waiting on."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice
from threading import local
from typing import Any, Final, TypeVar
from urllib.parse import parse_qsl, urlsplit

from bot.github.client import Client, Reply
from bot.github.history.graphql import GraphQL

T = TypeVar("T")

# GitHub allows 100 requests at once. The few tasks that wait for other tasks must leave threads for those.
_THREADS: Final = 24
_PAGES_AT_ONCE: Final = 9
# GitHub refuses to give a later page by its number alone.
_LAST_NUMBERED_PAGE: Final = 99
PAGE_SIZE: Final = 100


class Parallel:
    """Any thread may use it."""

    def __init__(self, client: Client, pool: ThreadPoolExecutor) -> None:
        self._first_client = client
        self._thread = local()
        self.pool = pool
        self.graphql = GraphQL(client)

    @property
    def client(self) -> Client:
        """The calling thread's own client."""
        if not hasattr(self._thread, "client"):
            self._thread.client = self._first_client.for_another_thread()
        client: Client = self._thread.client
        return client

    def pages(self, path: str, kind: type[T], most_pages: int | None = None, **params: object) -> list[T]:
        """Return a REST list. After its first page, several are asked for at once, some perhaps past the end.

        Where page numbers end, the rest is read one page at a time, with the cursor in each page's link to the next.
        """

        def ask(page: int) -> Reply:
            return self.client.send("GET", path, {**params, "per_page": PAGE_SIZE, "page": page})

        list_type: Any = list[kind]  # type: ignore[valid-type]
        numbers = islice(range(1, _LAST_NUMBERED_PAGE + 1), most_pages)
        replies = [ask(next(numbers))]
        while replies[-1].next_url() and (wave := list(islice(numbers, _PAGES_AT_ONCE))):
            replies += self.pool.map(ask, wave)
        while len(replies) != most_pages and (url := replies[-1].next_url()):
            replies.append(self.client.send("GET", path, dict(parse_qsl(urlsplit(url).query))))
        return [item for reply in replies for item in reply.parse(list_type)]


@contextmanager
def open_parallel(client: Client) -> Iterator[Parallel]:
    with ThreadPoolExecutor(_THREADS) as pool:
        parallel = Parallel(client, pool)
        with closing(parallel.graphql):
            yield parallel
