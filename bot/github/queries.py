"""The GraphQL that reads a history. A page of 100 PRs costs 2 points, and a batch of any other part costs 1."""

from typing import Final, Literal

# What is read of a PR, a batch at a time. Only the listing is read for every PR.
Part = Literal["listing", "details", "comments", "reviewers"]

_WHO: Final = "{ __typename login }"
_EVENT: Final = f"createdAt actor {_WHO}"
_REVIEW: Final = f"submittedAt authorAssociation author {_WHO}"
_PUSH: Final = "... on HeadRefForcePushedEvent { createdAt beforeCommit { oid } }"

# Each inner connection, by its alias: its field, its arguments and what is read of its nodes.
_CONNECTIONS: Final = {
    "reviews": ("reviews", "states: [CHANGES_REQUESTED]", _REVIEW),
    "events": (
        "timelineItems",
        """itemTypes: [CLOSED_EVENT, REOPENED_EVENT, MERGED_EVENT, LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT,
            READY_FOR_REVIEW_EVENT, CONVERT_TO_DRAFT_EVENT, REVIEW_DISMISSED_EVENT, ADDED_TO_MERGE_QUEUE_EVENT,
            AUTO_MERGE_ENABLED_EVENT, AUTO_SQUASH_ENABLED_EVENT, AUTO_REBASE_ENABLED_EVENT,
            REVIEW_REQUESTED_EVENT, BASE_REF_DELETED_EVENT]""",
        f"""__typename
        ... on ClosedEvent {{ {_EVENT} closer {{ ... on Commit {{ oid }} }} }}
        ... on ReopenedEvent {{ {_EVENT} }}
        ... on MergedEvent {{ {_EVENT} }}
        ... on LabeledEvent {{ {_EVENT} label {{ name }} }}
        ... on UnlabeledEvent {{ {_EVENT} label {{ name }} }}
        ... on RenamedTitleEvent {{ {_EVENT} previousTitle }}
        ... on ReadyForReviewEvent {{ {_EVENT} }}
        ... on ConvertToDraftEvent {{ {_EVENT} }}
        ... on ReviewDismissedEvent {{ previousReviewState review {{ {_REVIEW} }} }}
        ... on ReviewRequestedEvent {{ {_EVENT} }}
        ... on BaseRefDeletedEvent {{ {_EVENT} }}
        ... on AddedToMergeQueueEvent {{ {_EVENT} }}
        ... on AutoMergeEnabledEvent {{ {_EVENT} }}
        ... on AutoSquashEnabledEvent {{ {_EVENT} }}
        ... on AutoRebaseEnabledEvent {{ {_EVENT} }}""",
    ),
    "comments": ("comments", "", f"createdAt author {_WHO} body"),
    "reviewers": ("reviews", "states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]", f"state {_REVIEW}"),
    "edits": ("userContentEdits", "", "editedAt deletedAt diff"),
    "pushes": ("timelineItems", "itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]", _PUSH),
    "pushesAndCommits": (
        "timelineItems",
        "itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT, PULL_REQUEST_COMMIT]",
        f"{_PUSH} ... on PullRequestCommit {{ commit {{ oid message }} }}",
    ),
}
CONNECTION_NAMES: Final = tuple(_CONNECTIONS)


def _connection(alias: str, paging: str = "first: 100") -> str:
    field, arguments, nodes = _CONNECTIONS[alias]
    return f"{alias}: {field}({paging} {arguments}) {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {nodes} }} }}"


_LISTED: Final = f"""number createdAt updatedAt closedAt mergedAt lastEditedAt title body isDraft baseRefOid headRefOid
    author {_WHO} mergedBy {_WHO} mergeCommit {{ oid }}
    {_connection("reviews")}
    {_connection("events")}"""

PULLS: Final = f"""
query($owner: String!, $name: String!, $first: Int!, $after: String, $order: IssueOrderField!) {{
  repository(owner: $owner, name: $name) {{
    nameWithOwner
    pullRequests(first: $first, after: $after, orderBy: {{field: $order, direction: DESC}}) {{
      totalCount
      pageInfo {{ hasNextPage endCursor }}
      nodes {{ id {_LISTED} }}
    }}
  }}
}}"""


def part_of(part: Part, is_merged: bool) -> str:
    """Return the query for one part of some PRs, by their ids."""
    if part == "listing":
        fields = _LISTED
    elif part == "details":
        # Commits matter only for reverts, so only a merged PR's are read. A junk PR can have hundreds.
        fields = f"{_connection('edits')} {_connection('pushesAndCommits' if is_merged else 'pushes')}"
    else:
        fields = _connection(part)
    return f"query($ids: [ID!]!) {{ nodes(ids: $ids) {{ ... on PullRequest {{ id {fields} }} }} }}"


def more_of(alias: str) -> str:
    """The next page of one PR's connection."""
    page = _connection(alias, "first: $first, after: $after")
    return f"query($id: ID!, $first: Int!, $after: String) {{ node(id: $id) {{ ... on PullRequest {{ id {page} }} }} }}"
