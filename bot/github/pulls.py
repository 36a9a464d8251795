"""Reading one repository's pull requests through GraphQL, a page at a time."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import Any

from msgspec import Struct

from bot.errors import GitHubError, InputError
from bot.github import queries
from bot.github.client import Client
from bot.github.graphql import GraphQL, PageSize
from bot.github.nodes import Fetched, add_details, to_fetched


class Page(Struct):
    """`next_cursor` is None on the last page. `total` counts all of the repository's PRs."""

    pulls: list[Fetched]
    next_cursor: str | None
    total: int


class PullReader:
    def __init__(self, client: Client, repo: str) -> None:
        self.repo = repo  # After the first page, it is spelled as GitHub spells it.
        self._graphql = GraphQL(client)
        self._listing_size = PageSize(100)
        self._connection_size = PageSize(100)
        self._details_size = PageSize(70)

    @property
    def captured_at(self) -> datetime:
        """When the first reply came, by GitHub's clock."""
        assert self._graphql.first_reply_at is not None
        return self._graphql.first_reply_at

    @property
    def points_left(self) -> str | None:
        return self._graphql.points_left

    def page_by_creation(self, cursor: str | None) -> Page:
        """Return the page after the cursor, with the newest PR first."""
        listing = self._list("CREATED_AT", cursor)
        return self._to_page(listing, listing["nodes"])

    def pages_updated_since(self, since: datetime) -> Iterator[Page]:
        """Yield at least one page, with the latest update first."""
        cursor = None
        while True:
            listing = self._list("UPDATED_AT", cursor)
            recent = [node for node in listing["nodes"] if datetime.fromisoformat(node["updatedAt"]) >= since]
            page = self._to_page(listing, recent)
            yield page
            cursor = page.next_cursor
            if cursor is None:
                return

    def add_next_details(self, waiting: list[Fetched]) -> tuple[list[Fetched], list[Fetched]]:
        """Add details to as many PRs from the start of the list as one request allows.

        Return those that were found, and those that GitHub has removed since they were listed.
        """
        nodes = self._details_size.run(partial(self._ask_for_details, waiting))
        found, removed = [], []
        for fetched, node in zip(waiting[: len(nodes)], nodes, strict=True):
            if node is None:
                removed.append(fetched)
            else:
                add_details(fetched, self._with_whole_connections(node))
                found.append(fetched)
        return found, removed

    def _ask_for_details(self, waiting: list[Fetched], size: int) -> list[Any]:
        """Merged PRs have a query of their own, so a batch ends where the kind of PR changes."""
        is_merged = waiting[0].pull.merged_at is not None
        batch = takewhile(lambda fetched: (fetched.pull.merged_at is not None) == is_merged, waiting[:size])
        data = self._graphql.query(queries.details(is_merged), ids=[fetched.node_id for fetched in batch])
        return list(data["nodes"])

    def _list(self, order: str, cursor: str | None) -> Any:
        owner, name = self.repo.split("/")
        ask = partial(self._graphql.query, queries.PULLS, owner=owner, name=name, after=cursor, order=order)
        repository = self._listing_size.run(lambda size: ask(first=size))["repository"]
        if repository is None:
            raise InputError(
                f"{self.repo} was not found. Check the spelling; if it is private, use a token that can read it."
            )
        if repository["nameWithOwner"].lower() != self.repo.lower():
            raise InputError(f"{self.repo} was renamed to {repository['nameWithOwner']}. Use that name.")
        self.repo = repository["nameWithOwner"]
        listing = repository["pullRequests"]
        if None in listing["nodes"] or (listing["pageInfo"]["hasNextPage"] and not listing["nodes"]):
            raise GitHubError("GitHub's reply is incomplete: a pull request is missing. Run the command again.")
        return listing

    def _to_page(self, listing: dict[str, Any], wanted: list[dict[str, Any]]) -> Page:
        """The listing ends early if only some of its nodes are wanted."""
        has_more = listing["pageInfo"]["hasNextPage"] and len(wanted) == len(listing["nodes"])
        return Page(
            pulls=[to_fetched(self._with_whole_connections(node)) for node in wanted],
            next_cursor=listing["pageInfo"]["endCursor"] if has_more else None,
            total=listing["totalCount"],
        )

    def _with_whole_connections(self, node: dict[str, Any]) -> dict[str, Any]:
        """Replace the first page of each of the node's connections with the list of all its items."""
        for alias in node.keys() & queries.CONNECTION_NAMES:
            page = node[alias]
            items = list(page["nodes"] or ())
            while page["pageInfo"]["hasNextPage"]:
                ask = partial(self._next_of_connection, node["id"], alias, page["pageInfo"]["endCursor"])
                page = self._connection_size.run(ask)
                items += page["nodes"] or ()
            node[alias] = items
        return node

    def _next_of_connection(self, node_id: str, alias: str, cursor: str, size: int) -> Any:
        node = self._graphql.query(queries.more_of(alias), id=node_id, first=size, after=cursor)["node"]
        if node is None:
            raise GitHubError("A pull request was removed while it was being read. Run the command again.")
        return node[alias]
