"""Reading one repository's PRs and issues through GraphQL, a page at a time."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import groupby, takewhile
from typing import Any, Final

from msgspec import Struct

from bot.errors import GitHubError, InputError
from bot.github.history import queries
from bot.github.history.graphql import GAP, NULL_ITEM, GraphQL, PageSize
from bot.github.history.nodes import Fetched, to_fetched, with_part
from bot.github.history.queries import NodeType, Part
from bot.github.retry import retry_outages
from bot.history.timeline import Label, Pull, merged_at

_BATCH_SIZES: Final[dict[Part, int]] = {"listing": 100, "events": 100, "details": 70, "comments": 50, "reviews": 50}


class Page(Struct):
    """`next_cursor` is None on the last page. `total` counts all that the listing holds.

    `hidden` has a reason for each item of which GitHub gave nothing, not even the number.
    """

    items: list[Fetched]
    hidden: list[str]
    next_cursor: str | None
    total: int

    @property
    def size(self) -> int:
        return len(self.items) + len(self.hidden)


class Batch(Struct):
    """Some PRs or issues: those read in full, those that GitHub has removed, and the reasons for the rest."""

    found: list[Fetched] = []
    removed: list[Fetched] = []
    gaps: dict[int, str] = {}


class Repository(Struct):
    """`name` is spelled as GitHub spells it. `id` outlives a renaming and a transfer."""

    id: int
    name: str
    default_branch: str
    labels: list[Label]
    pull_count: int


def _ask_repository(graphql: GraphQL, repo: str, query: str, **variables: object) -> Any:
    owner, name = repo.split("/")
    repository = graphql.query(query, owner=owner, name=name, **variables)["repository"]
    if repository is None:
        raise InputError(f"{repo} was not found. Check the spelling; if it is private, use a token that can read it.")
    return repository


def read_repository(graphql: GraphQL, repo: str) -> Repository:
    labels = []
    cursor = None
    while True:
        raw = retry_outages(partial(_ask_repository, graphql, repo, queries.REPOSITORY, after=cursor))
        page = raw["labels"]
        labels += [Label(one["name"], one["color"], one["description"] or "") for one in page["nodes"] if one]
        if not page["pageInfo"]["hasNextPage"]:
            break
        cursor = page["pageInfo"]["endCursor"]
    if raw["nameWithOwner"].lower() != repo.lower():
        raise InputError(f"{repo} was renamed to {raw['nameWithOwner']}. Use that name.")
    branch = raw["defaultBranchRef"]["name"] if raw["defaultBranchRef"] else "main"  # An empty repository has none.
    labels.sort(key=lambda label: label.name)
    return Repository(raw["databaseId"], raw["nameWithOwner"], branch, labels, raw["pullRequests"]["totalCount"])


def _query_for(part: Part, fetched: Fetched) -> str:
    kind: NodeType = "PullRequest" if isinstance(fetched.item, Pull) else "Issue"
    return queries.part_of(part, kind, is_merged=merged_at(fetched.item) is not None)


def in_batches(part: Part, waiting: list[Fetched]) -> Iterator[list[Fetched]]:
    """Split the items into lists that one request can ask for."""
    query_for, size = partial(_query_for, part), _BATCH_SIZES[part]
    for _, group in groupby(sorted(waiting, key=query_for), query_for):
        alike = list(group)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _is_hidden(node: dict[str, Any] | None) -> bool:
    return node is None or "id" not in node


def _may_be_updated_since(since: datetime, node: dict[str, Any]) -> bool:
    return _is_hidden(node) or datetime.fromisoformat(node["updatedAt"]) >= since


class ItemReader:
    """Reads either the PRs or the issues."""

    def __init__(self, graphql: GraphQL, repo: str, kind: NodeType) -> None:
        self._graphql = graphql
        self._repo = repo
        self._kind = kind
        self._listing = queries.listing_of(kind)
        self._listing_size = PageSize(100)
        self._connection_size = PageSize(100)
        self._review_batch_size = PageSize(100)
        self._batch_sizes = {part: PageSize(most) for part, most in _BATCH_SIZES.items()}

    def page_by_creation(self, cursor: str | None) -> Page:
        """Return the page after the cursor, with the newest item first."""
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

    def read_batch(self, part: Part, wanted: list[Fetched]) -> Batch:
        """Read this part of one list from `in_batches`."""
        ids = [fetched.node_id for fetched in wanted]
        nodes = self._read_nodes(_query_for(part, wanted[0]), ids, self._batch_sizes[part])
        if part == "reviews":
            self._add_review_comments([node for node in nodes if node and GAP not in node])
        batch = Batch()
        for fetched, node in zip(wanted, nodes, strict=True):
            if node is None:
                batch.removed.append(fetched)
            elif GAP in node:
                batch.gaps[fetched.item.number] = node[GAP]
            else:
                batch.found.append(with_part(fetched, part, node))
        return batch

    def read_by_number(self, number: int) -> Fetched | None:
        """Return one item with its parts, or None if the number is not of this kind."""
        ask = partial(_ask_repository, self._graphql, self._repo, queries.whole_by_number(self._kind), number=number)
        node = retry_outages(ask)["node"]
        return self._in_full(self._with_whole_connections(node), "details", "comments", "reviews") if node else None

    def read_with_comments(self, ids: list[str]) -> list[Pull]:
        """Return those of these PRs that GitHub still has, with their events and their comments."""
        nodes = self._read_nodes(queries.PULLS_WITH_COMMENTS, ids, self._batch_sizes["comments"])
        items = (self._in_full(node, "comments").with_parts(["events", "comments"]) for node in nodes if node)
        return [item for item in items if isinstance(item, Pull)]

    def _in_full(self, node: dict[str, Any], *parts: Part) -> Fetched:
        """Convert a node that has the listing, the events and these parts."""
        if GAP in node:
            more = " For an issue, the token needs `issues: read` too." if self._kind == "Issue" else ""
            raise GitHubError(f"A PR or an issue of {self._repo} could not be read in full. {node[GAP]}{more}")
        fetched = to_fetched(node)
        for part in ("events", *parts):
            fetched = with_part(fetched, part, node)
        return fetched

    def _add_review_comments(self, pulls: list[dict[str, Any]]) -> None:
        reviews = [(pull, review) for pull in pulls for review in pull["reviews"]]
        ids = [review["id"] for _, review in reviews]
        nodes = self._read_nodes(queries.REVIEW_COMMENTS, ids, self._review_batch_size)
        for (pull, review), node in zip(reviews, nodes, strict=True):
            if node and GAP in node:
                pull[GAP] = node[GAP]
            elif node:
                review.update(node)

    def _read_nodes(self, query: str, ids: list[str], page_size: PageSize) -> list[dict[str, Any] | None]:
        """Return a whole node for each id, or None where GitHub has removed it."""
        nodes: list[dict[str, Any] | None] = []

        def ask_for_next(size: int) -> Any:
            return self._graphql.query(query, ids=ids[len(nodes) : len(nodes) + size])["nodes"]

        while len(nodes) < len(ids):
            nodes += page_size.run(ask_for_next)
        return [node and self._with_whole_connections(node) for node in nodes]

    def _list(self, order: str, cursor: str | None) -> Any:
        ask = partial(_ask_repository, self._graphql, self._repo, self._listing, after=cursor, order=order)
        listing = self._listing_size.run(lambda size: ask(first=size))["listing"]
        if listing["nodes"] is None or (listing["pageInfo"]["hasNextPage"] and not listing["nodes"]):
            raise GitHubError("GitHub's reply is incomplete: a page of a listing is missing. Run the command again.")
        return listing

    def _to_page(self, listing: dict[str, Any], wanted: list[dict[str, Any]]) -> Page:
        """The listing ends early if only some of its nodes are wanted."""
        has_more = listing["pageInfo"]["hasNextPage"] and len(wanted) == len(listing["nodes"])
        return Page(
            items=[to_fetched(self._with_whole_connections(node)) for node in wanted if not _is_hidden(node)],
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
        query = queries.more_of(alias, node["__typename"])
        more = self._graphql.query(query, id=node["id"], first=size, after=cursor)["node"] or {}
        if GAP in more:
            node.setdefault(GAP, more[GAP])
        return more.get(alias)
