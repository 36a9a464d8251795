"""The GraphQL that reads a history. A request costs a point or two, but its time grows with each item's connections."""

import re
from typing import Final, Literal

NodeType = Literal["PullRequest", "Issue", "PullRequestReview"]
# What is read of a PR or an issue, a batch at a time. Only the listing is read for all of them. It has a PR's
# timeline, on which roles, records and the labels in use depend, however old the PR is. "events" are those that the
# listing lacks: the reviews of a PR that request changes, and the timeline of an issue.
Part = Literal["listing", "events", "details", "comments", "reviews"]

_WHO: Final = "{ __typename ... on Actor { login } ... on User { createdAt } ... on Bot { createdAt } }"
_EVENT: Final = f"createdAt actor {_WHO}"
_TEXT: Final = f"author {_WHO} body lastEditedAt"
_CHANGE_REQUEST: Final = f"submittedAt authorAssociation author {_WHO}"
_PUSH: Final = {"HeadRefForcePushedEvent": "createdAt beforeCommit { oid } afterCommit { oid }"}
_ISSUE_EVENTS: Final = {
    "ClosedEvent": f"{_EVENT} closer {{ ... on Commit {{ oid }} }}",
    "ReopenedEvent": _EVENT,
    "LabeledEvent": f"{_EVENT} label {{ name }}",
    "UnlabeledEvent": f"{_EVENT} label {{ name }}",
    "RenamedTitleEvent": f"{_EVENT} previousTitle",
    "AssignedEvent": f"{_EVENT} assignee {_WHO}",
    "UnassignedEvent": f"{_EVENT} assignee {_WHO}",
    "LockedEvent": _EVENT,
    "UnlockedEvent": _EVENT,
}
_PULL_EVENTS: Final = _ISSUE_EVENTS | {
    "MergedEvent": _EVENT,
    "ReadyForReviewEvent": _EVENT,
    "ConvertToDraftEvent": _EVENT,
    "ReviewDismissedEvent": f"previousReviewState review {{ {_CHANGE_REQUEST} }}",
    "ReviewRequestedEvent": f"{_EVENT} requestedReviewer {_WHO}",
    "BaseRefDeletedEvent": _EVENT,
    "BaseRefChangedEvent": f"{_EVENT} previousRefName",
    "AutomaticBaseChangeSucceededEvent": f"{_EVENT} previousRefName: oldBase",
    "AddedToMergeQueueEvent": _EVENT,
    "AutoMergeEnabledEvent": _EVENT,
    "AutoSquashEnabledEvent": _EVENT,
    "AutoRebaseEnabledEvent": _EVENT,
}


def _timeline(fields_by_type: dict[str, str]) -> tuple[str, str, str]:
    """A timeline is filtered by its types' names in upper snake case, such as CLOSED_EVENT."""
    types = (re.sub(r"\B(?=[A-Z])", "_", name).upper() for name in fields_by_type)
    fragments = (f"... on {name} {{ {fields} }}" for name, fields in fields_by_type.items())
    return "timelineItems", f"itemTypes: [{', '.join(types)}]", f"__typename {' '.join(fragments)}"


# Each inner connection, by its alias: its field, its arguments and what is read of its nodes.
_CONNECTIONS: Final = {
    "changeRequests": ("reviews", "states: [CHANGES_REQUESTED]", _CHANGE_REQUEST),
    "events": _timeline(_PULL_EVENTS),
    "issueEvents": _timeline(_ISSUE_EVENTS),
    "comments": ("comments", "", f"createdAt {_TEXT}"),
    "reviews": (
        "reviews",
        "states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]",
        f"id state submittedAt {_TEXT}",
    ),
    "dismissals": _timeline({"ReviewDismissedEvent": "createdAt previousReviewState review { id }"}),
    "reviewComments": ("comments", "", f"createdAt path {_TEXT}"),
    "edits": ("userContentEdits", "", "editedAt deletedAt diff"),
    "pushes": _timeline(_PUSH),
    "pushesAndCommits": _timeline(_PUSH | {"PullRequestCommit": "commit { oid message }"}),
}
CONNECTION_NAMES: Final = tuple(_CONNECTIONS)


def _connection(alias: str, paging: str = "first: 100") -> str:
    field, arguments, nodes = _CONNECTIONS[alias]
    return f"{alias}: {field}({paging} {arguments}) {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {nodes} }} }}"


_COMMON: Final = f"number createdAt updatedAt closedAt title {_TEXT}"
_LISTED: Final = {
    "Issue": _COMMON,
    "PullRequest": f"""{_COMMON} isDraft isCrossRepository baseRefName headRefName baseRefOid headRefOid
        mergedAt mergedBy {_WHO} mergeCommit {{ oid }} {_connection("events")}""",
}
_UNLISTED_EVENTS: Final = {"Issue": "issueEvents", "PullRequest": "changeRequests"}

REPOSITORY: Final = """
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    databaseId nameWithOwner defaultBranchRef { name } pullRequests { totalCount }
    labels(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { name color description } }
  }
}"""


def listing_of(kind: NodeType) -> str:
    """Return the query for a page of a repository's PRs or issues."""
    field = "issues" if kind == "Issue" else "pullRequests"
    return f"""
query($owner: String!, $name: String!, $first: Int!, $after: String, $order: IssueOrderField!) {{
  repository(owner: $owner, name: $name) {{
    listing: {field}(first: $first, after: $after, orderBy: {{field: $order, direction: DESC}}) {{
      totalCount
      pageInfo {{ hasNextPage endCursor }}
      nodes {{ __typename id {_LISTED[kind]} }}
    }}
  }}
}}"""


def _by_ids(kind: NodeType, fields: str) -> str:
    return f"query($ids: [ID!]!) {{ nodes(ids: $ids) {{ __typename ... on {kind} {{ id {fields} }} }} }}"


# Asked for inside each PR's reviews, these would cost a point for every PR.
REVIEW_COMMENTS: Final = _by_ids("PullRequestReview", _connection("reviewComments"))


def part_of(part: Part, kind: NodeType, *, is_merged: bool) -> str:
    """Return the query for one part of some PRs or issues, by their ids."""
    if part == "listing":
        return _by_ids(kind, _LISTED[kind])
    aliases = {
        "events": [_UNLISTED_EVENTS[kind]],
        "details": ["edits"],
        "comments": ["comments"],
        "reviews": ["reviews", "dismissals"],
    }[part]
    if part == "details" and kind == "PullRequest":
        # Commits matter only for reverts, so only a merged PR's are read. A junk PR can have hundreds.
        aliases.append("pushesAndCommits" if is_merged else "pushes")
    return _by_ids(kind, " ".join(map(_connection, aliases)))


PULLS_WITH_COMMENTS: Final = _by_ids(
    "PullRequest", f"{_LISTED['PullRequest']} {_connection('changeRequests')} {_connection('comments')}"
)


def whole_by_number(kind: NodeType) -> str:
    """Return the query for one PR or issue with all its parts, but for a PR's commits and comments on its diff."""
    field, aliases = "issue", [_UNLISTED_EVENTS[kind], "edits", "comments"]
    if kind == "PullRequest":
        field, aliases = "pullRequest", [*aliases, "pushes", "reviews", "dismissals"]
    return f"""
query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{
    node: {field}(number: $number) {{ __typename id {_LISTED[kind]} {" ".join(map(_connection, aliases))} }}
  }}
}}"""


def more_of(alias: str, kind: NodeType) -> str:
    """Return the query for the next page of one node's connection."""
    page = _connection(alias, "first: $first, after: $after")
    return f"query($id: ID!, $first: Int!, $after: String) {{ node(id: $id) {{ ... on {kind} {{ id {page} }} }} }}"
