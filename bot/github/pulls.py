"""Reading one repository's pull requests through GraphQL, a page at a time."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import Any, Final

from msgspec import Struct

from bot.errors import GitHubError, InputError
from bot.github import queries
from bot.github.client import Client
from bot.github.graphql import GAP, NULL_ITEM, GraphQL, PageSize
from bot.github.nodes import Fetched, to_fetched, with_part
from bot.github.queries import Part

_BATCH_SIZES: Final[dict[Part, int]] = {"listing": 100, "details": 70, "comments": 50, "reviewers": 100}


class Page(Struct):
    """`next_cursor` is None on the last page. `total` counts all of the repository's PRs.

    `hidden` has a reason for each PR of which GitHub gave nothing, not even the number.
    """

    pulls: list[Fetched]
    hidden: list[str]
    next_cursor: str | None
    total: int

    @property
    def size(self) -> int:
        return len(self.pulls) + len(self.hidden)


class Batch(Struct):
    """The PRs of one request: those read in full, those that GitHub has removed, and the reasons for the rest."""

    found: list[Fetched] = []
    removed: list[Fetched] = []
    gaps: dict[int, str] = {}

    @property
    def size(self) -> int:
        return len(self.found) + len(self.removed) + len(self.gaps)


def _is_hidden(node: dict[str, Any] | None) -> bool:
    return node is None or "id" not in node


def _may_be_updated_since(since: datetime, node: dict[str, Any]) -> bool:
    return _is_hidden(node) or datetime.fromisoformat(node["updatedAt"]) >= since


class PullReader:
    def __init__(self, client: Client, repo: str) -> None:
        self.repo = repo  # After the first page, it is spelled as GitHub spells it.
        self._graphql = GraphQL(client)
        self._listing_size = PageSize(100)
        self._connection_size = PageSize(100)
        self._batch_sizes = {part: PageSize(most) for part, most in _BATCH_SIZES.items()}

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
            recent = list(takewhile(partial(_may_be_updated_since, since), listing["nodes"]))
            page = self._to_page(listing, recent)
            yield page
            cursor = page.next_cursor
            if cursor is None:
                return

    def read_next_batch(self, part: Part, waiting: list[Fetched]) -> Batch:
        """Read this part of as many PRs from the start of the list as one request allows."""
        nodes = self._batch_sizes[part].run(partial(self._ask_for_part, part, waiting))
        batch = Batch()
        for fetched, node in zip(waiting[: len(nodes)], nodes, strict=True):
            if node is None:
                batch.removed.append(fetched)
                continue
            whole = self._with_whole_connections(node)
            if GAP in whole:
                batch.gaps[fetched.pull.number] = whole[GAP]
            else:
                batch.found.append(with_part(fetched, part, whole))
        return batch

    def _ask_for_part(self, part: Part, waiting: list[Fetched], size: int) -> list[Any]:
        """Merged PRs can have a query of their own, so a batch ends where the kind of PR changes."""
        is_merged = waiting[0].pull.merged_at is not None
        batch = takewhile(lambda fetched: (fetched.pull.merged_at is not None) == is_merged, waiting[:size])
        data = self._graphql.query(queries.part_of(part, is_merged), ids=[fetched.node_id for fetched in batch])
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
        if listing["nodes"] is None or (listing["pageInfo"]["hasNextPage"] and not listing["nodes"]):
            raise GitHubError("GitHub's reply is incomplete: a page of PRs is missing. Run the command again.")
        return listing

    def _to_page(self, listing: dict[str, Any], wanted: list[dict[str, Any]]) -> Page:
        """The listing ends early if only some of its nodes are wanted."""
        has_more = listing["pageInfo"]["hasNextPage"] and len(wanted) == len(listing["nodes"])
        return Page(
            pulls=[to_fetched(self._with_whole_connections(node)) for node in wanted if not _is_hidden(node)],
            hidden=[node[GAP] if node else NULL_ITEM for node in wanted if _is_hidden(node)],
            next_cursor=listing["pageInfo"]["endCursor"] if has_more else None,
            total=listing["totalCount"],
        )

    def _with_whole_connections(self, node: dict[str, Any]) -> dict[str, Any]:
        """Replace the first page of each of the node's connections with the list of all its items.

        Where an item or a page is missing, the node gets a `GAP`.
        """
        for alias in node.keys() & queries.CONNECTION_NAMES:
            page = node[alias]
            items = []
            while page is not None and page["nodes"] is not None:
                items += page["nodes"]
                if not page["pageInfo"]["hasNextPage"]:
                    break
                ask = partial(self._next_of_connection, node, alias, page["pageInfo"]["endCursor"])
                page = self._connection_size.run(ask)
            if page is None or page["nodes"] is None or None in items:
                node.setdefault(GAP, NULL_ITEM)
            node[alias] = [item for item in items if item is not None]
        return node

    def _next_of_connection(self, node: dict[str, Any], alias: str, cursor: str, size: int) -> Any:
        more = self._graphql.query(queries.more_of(alias), id=node["id"], first=size, after=cursor)["node"] or {}
        if GAP in more:
            node.setdefault(GAP, more[GAP])
        return more.get(alias)
