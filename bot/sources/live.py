"""Reads a repository's history from GitHub into a cache, so that a fetch resumes and a refresh reads what is new."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from typing import Any, Final

from msgspec import Struct

from bot.errors import GitHubError, InputError
from bot.github import queries
from bot.github.client import Client
from bot.github.graphql import GraphQL, PageSize
from bot.github.nodes import Fetched, add_details, to_fetched
from bot.history.timeline import History, Pull
from bot.storage.store import Store

# An update can take a moment to show in a listing.
_LISTING_LAG: Final = timedelta(minutes=5)


class _State(Struct):
    """All updates before `fresh_until` are cached. `cursor` is how far back the first read has come."""

    fresh_until: datetime | None = None
    cursor: str | None = None
    is_whole: bool = False


class _Page(Struct):
    pulls: list[Fetched]
    next_cursor: str | None
    total: int


def _is_merged(fetched: Fetched) -> bool:
    return fetched.pull.merged_at is not None


class LiveHistory:
    def __init__(self, client: Client, repo: str, store: Store, on_progress: Callable[[str, int, int], None]) -> None:
        self._graphql, self._store, self._on_progress = GraphQL(client), store, on_progress
        self._repo = repo
        self._pulls = {fetched.pull.number: fetched for fetched in store.scan("pull/", Fetched)}
        self._state = store.get("state", _State) or _State()
        self._page_size, self._inner_size, self._details_size = PageSize(100), PageSize(100), PageSize(70)

    def _report(self, doing: str, done: int, total: int) -> None:
        left = self._graphql.points_left
        self._on_progress(f"{doing} ({left} points left)" if left else doing, done, total)

    def _more(self, node_id: str, alias: str, cursor: str, size: int) -> Any:
        node = self._graphql.query(queries.more_of(alias), id=node_id, first=size, after=cursor)["node"]
        if node is None:
            raise GitHubError("A pull request was removed while it was being read. Run the command again.")
        return node[alias]

    def _complete(self, node: dict[str, Any] | None) -> dict[str, Any]:
        """Replace each of a node's connections with the whole list of its items."""
        if node is None:
            raise GitHubError("GitHub's reply is incomplete: a pull request is missing. Run the command again.")
        for alias in node.keys() & queries.CONNECTION_NAMES:
            page, node[alias] = node[alias], []
            while page is not None:
                node[alias] += page["nodes"] or ()
                more = partial(self._more, node["id"], alias, page["pageInfo"]["endCursor"])
                page = self._inner_size.run(more) if page["pageInfo"]["hasNextPage"] else None
        return node

    def _page(self, order: str, cursor: str | None, since: datetime | None = None) -> _Page:
        """With `since`, the listing ends before the first PR that was last updated earlier."""
        owner, name = self._repo.split("/")
        ask = partial(self._graphql.query, queries.PULLS, owner=owner, name=name, after=cursor, order=order)
        repository = self._page_size.run(lambda size: ask(first=size))["repository"]
        if repository is None:
            raise InputError(
                f"{self._repo} was not found. Check the spelling; if it is private, use a token that can read it."
            )
        if repository["nameWithOwner"].lower() != self._repo.lower():
            raise InputError(f"{self._repo} was renamed to {repository['nameWithOwner']}. Use that name.")
        self._repo, found = repository["nameWithOwner"], repository["pullRequests"]
        nodes = [n for n in found["nodes"] if not (since and n and datetime.fromisoformat(n["updatedAt"]) < since)]
        has_more = found["pageInfo"]["hasNextPage"] and len(nodes) == len(found["nodes"])
        following = found["pageInfo"]["endCursor"] if has_more else None
        return _Page([to_fetched(self._complete(node)) for node in nodes], following, found["totalCount"])

    def _keep(self, pulls: Iterable[Fetched]) -> None:
        by_number = {fetched.pull.number: fetched for fetched in pulls}
        self._pulls |= by_number
        self._store.put({"state": self._state, **{f"pull/{number}": one for number, one in by_number.items()}})

    def _changed(self, pulls: list[Fetched]) -> Iterator[Fetched]:
        for fetched in pulls:
            known = self._pulls.get(fetched.pull.number)
            if known is None or known.updated_at != fetched.updated_at or not known.has_details:
                yield fetched

    def _captured_at(self) -> datetime:
        assert self._graphql.first_reply_at is not None
        return self._graphql.first_reply_at

    def _refresh(self, fresh_until: datetime) -> None:
        newest = max(
            (fetched.updated_at + timedelta(seconds=1) for fetched in self._pulls.values()), default=fresh_until
        )
        since = self._state.fresh_until = min(fresh_until, newest)
        cursor = None
        while True:
            page = self._page("UPDATED_AT", cursor, since)
            self._keep(self._changed(page.pulls))
            self._report("Refreshing", len(self._pulls), page.total)
            if (cursor := page.next_cursor) is None:
                break
        self._state.fresh_until = self._captured_at() - _LISTING_LAG
        self._keep(())

    def sync(self, most: int | None = None) -> None:
        """Read every PR, or the newest `most`. Authors' records and the list of maintainers need them all."""
        state = self._state
        if state.fresh_until is not None:
            self._refresh(state.fresh_until)
        while not state.is_whole and (most is None or len(self._pulls) < most):
            page = self._page("CREATED_AT", state.cursor)
            state.fresh_until = state.fresh_until or self._captured_at() - _LISTING_LAG
            state.cursor, state.is_whole = page.next_cursor, page.next_cursor is None
            self._keep(self._changed(page.pulls))
            self._report("Reading pull requests", len(self._pulls), min(page.total, most or page.total))

    def history(self, most: int | None = None) -> History:
        numbers = sorted(self._pulls)[-most if most else 0 :]
        return History(self._repo, self._captured_at(), [self._pulls[number].pull for number in numbers])

    def _details(self, wanted: list[Fetched], size: int) -> list[Any]:
        is_merged, alike = next(groupby(wanted[:size], _is_merged))
        return list(self._graphql.query(queries.details(is_merged), ids=[one.node_id for one in alike])["nodes"])

    def fetch_details(self, pulls: Iterable[Pull]) -> bool:
        """Add earlier bodies, commits and force-pushes to these PRs. False if they all had them."""
        known = (self._pulls.get(number) for number in sorted({pull.number for pull in pulls}))
        wanted = sorted((fetched for fetched in known if fetched and not fetched.has_details), key=_is_merged)
        total = len(wanted)
        while wanted:
            nodes = self._details_size.run(partial(self._details, wanted))
            batch, wanted = wanted[: len(nodes)], wanted[len(nodes) :]
            for fetched, node in zip(batch, nodes, strict=True):
                if node is None:  # Removed since it was listed, as spam is.
                    del self._pulls[fetched.pull.number]
                    self._store.put({f"pull/{fetched.pull.number}": None})
                else:
                    add_details(fetched, self._complete(node))
            self._keep(fetched for fetched in batch if fetched.has_details)
            self._report("Reading edits and commits", total - len(wanted), total)
        return total > 0
