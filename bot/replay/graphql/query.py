"""The root of every query, and the repository."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Final

from graphql import GraphQLResolveInfo

from bot.history.timeline import Label
from bot.label_names import labels_except
from bot.replay.files import files_of
from bot.replay.graphql.accounts import Organization, User, actor, owner_view
from bot.replay.graphql.code import Commit, Ref, git_object
from bot.replay.graphql.comments import IssueComment, PullRequestReview, label_fields
from bot.replay.graphql.events import read_date
from bot.replay.graphql.items import Issue, Item, PullRequest, assignable, in_order, item_view
from bot.replay.graphql.views import Fields, Listing, View
from bot.replay.ids import node_id, read_node_id
from bot.replay.limits import MOST_SEARCH_RESULTS
from bot.replay.messages import Refusal, Unserved
from bot.replay.rest.shapes import REPOSITORY_ID
from bot.replay.search.elsewhere import count_elsewhere
from bot.replay.session import AGENT, Order, Qualifiers, Session

_ORDERS: Final[dict[str, Order]] = {"CREATED_AT": "created", "UPDATED_AT": "updated", "COMMENTS": "comments"}
_STATES: Final[dict[str, Qualifiers]] = {
    "OPEN": [("is", "open")],
    "CLOSED": [("is", "closed"), ("is", "unmerged")],
    "MERGED": [("is", "merged")],
}
_FILTERS: Final = {"assignee": "assignee", "createdBy": "author", "mentioned": "mentions"}


class Repository(View):
    FIXED = {"viewerPermission": "WRITE", "viewerCanAdminister": False, "hasIssuesEnabled": True}
    NEUTRAL = (
        dict.fromkeys(["description", "homepageUrl", "parent", "licenseInfo", "primaryLanguage", "latestRelease"])
        | dict.fromkeys(["isPrivate", "isFork", "isArchived", "isTemplate", "isEmpty", "isMirror", "isLocked"], False)
        | dict.fromkeys(["hasWikiEnabled", "hasProjectsEnabled", "hasDiscussionsEnabled", "deleteBranchOnMerge"], False)
        | dict.fromkeys(["mergeCommitAllowed", "rebaseMergeAllowed", "squashMergeAllowed", "autoMergeAllowed"], True)
        | {name: [] for name in ("milestones", "releases", "projects", "projectsV2", "repositoryTopics", "issueTypes")}
        | {"visibility": "PUBLIC", "stargazerCount": 0, "forkCount": 0}
    )

    def id(self) -> str:
        return node_id("Repository", self.session.repo)

    def database_id(self) -> int:
        return REPOSITORY_ID

    def name(self) -> str:
        return self.session.repo.partition("/")[2]

    def name_with_owner(self) -> str:
        return self.session.repo

    def owner(self) -> User:
        return owner_view(self.session)

    def url(self) -> str:
        return f"https://github.com/{self.session.repo}"

    def ssh_url(self) -> str:
        return f"git@github.com:{self.session.repo}.git"

    def default_branch_ref(self) -> Ref:
        return Ref(self.session, self.session.replayed.history.default_branch)

    def ref(self, qualified_name: str) -> Ref | None:
        branch = qualified_name.removeprefix("refs/heads/")
        return Ref(self.session, branch) if self.object(branch) else None

    def object(self, expression: str = "", oid: str = "") -> Commit | Fields | None:
        ref, has_path, path = (oid or expression).partition(":")
        if re.search(r"^(refs/)?tags/|[~^]|@\{", ref):
            raise Unserved("a tag, or a revision that is relative to another")
        files = files_of(self.session) if has_path else self.session.code
        try:
            sha = files.resolve(self.session, None if ref in ("", "HEAD") else ref)
            return git_object(self.session, sha, path.strip("/")) if has_path else Commit(self.session, sha)
        except Refusal:
            return None

    def label(self, name: str) -> Fields | None:
        label = self.session.label_by_name(name)
        return label_fields(self.session, label) if label else None

    def labels(self, info: "GraphQLResolveInfo[Session]", order_by: Fields, query: str = "") -> list[Fields]:
        found = [one for one in self.session.labels() if query.lower() in f"{one.name}\n{one.description}".lower()]
        # gh uses this query only to turn the names that it was given into ids, and shows none of it.
        if info.operation.name and info.operation.name.value == "RepositoryLabelList":
            found += map(Label, labels_except(self.session.replayed.own_labels, (one.name for one in found)))
        return in_order([label_fields(self.session, label) for label in found], order_by)

    def assignable_users(self, query: str = "") -> list[User]:
        return assignable(self.session, query)

    def suggested_actors(self, capabilities: Sequence[str], query: str = "") -> list[User]:
        return assignable(self.session, query)

    def _numbered(self, number: int, kind: type[Item], what: str) -> Item:
        with suppress(Refusal):
            if isinstance(view := item_view(self.session, number), kind):
                return view
        raise Refusal(404, f"Could not resolve to {what} with the number of {number}.")

    def pull_request(self, number: int) -> Item:
        return self._numbered(number, PullRequest, "a PullRequest")

    def issue(self, number: int) -> Item:
        return self._numbered(number, Issue, "an Issue")

    def issue_or_pull_request(self, number: int) -> Item:
        return self._numbered(number, Item, "an issue or pull request")

    def _find(self, required: Qualifiers, choices: list[list[Qualifiers]], order: Fields | None) -> list[int]:
        """An item must meet one of the alternatives of each choice that has any."""
        order = order or {"field": "CREATED_AT", "direction": "ASC"}
        find = partial(self.session.replayed.index.find, self.session, descending=order["direction"] == "DESC")
        required = [*required, *(one for choice in choices if len(choice) == 1 for one in choice[0])]
        numbers = find(required, _ORDERS[order["field"]])
        for choice in choices:
            if len(choice) > 1:
                allowed = {number for one in choice for number in find([*required, *one], "created")}
                numbers = [number for number in numbers if number in allowed]
        return numbers

    def pull_requests(
        self,
        states: Sequence[str] = (),
        labels: Sequence[str] = (),
        base_ref_name: str = "",
        head_ref_name: str = "",
        order_by: Fields | None = None,
    ) -> Listing:
        required = [one for one in [("is", "pr"), ("base", base_ref_name), ("head", head_ref_name)] if one[1]]
        choices: list[list[Qualifiers]] = [[_STATES[one] for one in states], [[("label", one)] for one in labels]]
        return Listing(self._find(required, choices, order_by), partial(item_view, self.session))

    def issues(
        self,
        states: Sequence[str] = (),
        labels: Sequence[str] = (),
        filter_by: Fields | None = None,
        order_by: Fields | None = None,
    ) -> Listing:
        filters = {name: value for name, value in (filter_by or {}).items() if value}
        states, labels, since = filters.pop("states", states), filters.pop("labels", labels), filters.pop("since", "")
        if unknown := filters.keys() - _FILTERS:
            raise Unserved(f"the GraphQL filter IssueFilters.{min(unknown)}")
        required = [("is", "issue"), *((_FILTERS[name], value) for name, value in filters.items())]
        choices: list[list[Qualifiers]] = [[[("is", one.lower())] for one in states]]
        numbers = self._find(required, [*choices, [[("label", one)] for one in labels]], order_by)
        if since:
            earliest = read_date(self.session, since)
            numbers = [one for one in numbers if self.session.updated_at(self.session.item(one)) >= earliest]
        return Listing(numbers, partial(item_view, self.session))


def _look_up(session: Session, kind: str, key: str) -> View | Fields | None:
    match kind:
        case "PullRequest" | "Issue" if key.isdecimal():
            return item_view(session, int(key))
        case "IssueComment" if key.isdecimal():
            item, comment = session.comment(int(key))
            return IssueComment(session, item, int(key), comment)
        case "PullRequestReview" if key.isdecimal():
            pull, review = session.review(int(key))
            return PullRequestReview(session, pull, int(key), review)
        case "Label":
            return Repository(session).label(key)
        case "User" | "Bot":
            return actor(session, key)
        case "Repository" if key == session.repo:
            return Repository(session)
        case "Commit":
            return Repository(session).object(key)
        case "Organization" if key == session.owner:
            return owner_view(session)
        case "" | "PullRequest" | "Issue" | "IssueComment":  # Replay gave out no such id.
            return None
    raise Unserved(f"a {kind} by its GraphQL id")


def find_node(session: Session, id: str) -> View | Fields:
    try:
        node = _look_up(session, *read_node_id(id))
    except Refusal:
        node = None
    if node is None:
        raise Refusal(404, f"Could not resolve to a node with the global id of '{id}'.")
    return node


class Query(View):
    def repository(self, owner: str, name: str, follow_renames: bool = True) -> Repository:
        if f"{owner}/{name}".lower() != self.session.repo.lower():
            raise Unserved(f"the repository {owner}/{name}")
        return Repository(self.session)

    def viewer(self) -> User:
        return User(self.session, AGENT)

    def user(self, login: str) -> User:
        return User(self.session, login)

    def repository_owner(self, login: str) -> User:
        return owner_view(self.session) if login.lower() == self.session.owner.lower() else self.user(login)

    def organization(self, login: str) -> User:
        owner = owner_view(self.session)
        if login.lower() != owner.account.lower():
            raise Unserved(f"the organization {login}")
        if not isinstance(owner, Organization):
            raise Refusal(404, f"Could not resolve to an Organization with the login of '{login}'.")
        return owner

    def node(self, id: str) -> View | Fields:
        return find_node(self.session, id)

    def nodes(self, ids: list[str]) -> list[View | Fields]:
        return [self.node(id) for id in ids]

    def rate_limit(self) -> Fields:
        reset = self.session.show(self.session.written_at)
        return {"limit": 5000, "remaining": 5000, "used": 0, "cost": 1, "nodeCount": 0, "resetAt": reset}

    def search(self, query: str, type: str) -> Listing:
        if type not in ("ISSUE", "ISSUE_ADVANCED"):
            raise Unserved(f"a GraphQL search of the type {type}")
        numbers = self.session.replayed.index.search(self.session, query)
        count = len(numbers) + count_elsewhere(self.session, query)
        return Listing(numbers[:MOST_SEARCH_RESULTS], partial(item_view, self.session), {"issueCount": count})
