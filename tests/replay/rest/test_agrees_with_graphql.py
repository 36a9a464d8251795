"""REST and GraphQL are two spellings of the same facts."""

import pytest
from support.rest import REPO, ask, get

from bot.replay.graphql.views import snake_case

REST_NAMES = {
    "PullRequestCommit": "committed",
    "PullRequestReview": "reviewed",
    "IssueComment": "commented",
    "RenamedTitleEvent": "renamed",
    "CrossReferencedEvent": "cross-referenced",
}


def item(session, number, fields):
    query = f'{{repository(owner: "acme", name: "widgets") {{issueOrPullRequest(number: {number}) {{{fields}}}}}}}'
    return ask(session, query)["data"]["repository"]["issueOrPullRequest"]


@pytest.mark.parametrize(("number", "kind"), [(1, "PullRequest"), (2, "Issue"), (3, "PullRequest")])
def test_a_timeline_has_the_same_entries_in_the_same_order(session, number, kind):
    nodes = item(session, number, f"... on {kind} {{timelineItems(first: 99) {{nodes {{__typename}}}}}}")
    types = [node["__typename"] for node in nodes["timelineItems"]["nodes"]]
    names = [REST_NAMES.get(one) or snake_case(one.removesuffix("Event")) for one in types]
    assert names
    assert names == [entry["event"] for entry in get(session, f"{REPO}/issues/{number}/timeline")]


@pytest.mark.parametrize(
    ("number", "in_rest", "in_graphql"),
    [(3, (True, "clean"), ("MERGEABLE", "CLEAN")), (1, (None, "unknown"), ("UNKNOWN", "UNKNOWN"))],
)
def test_only_an_open_pr_is_mergeable(session, number, in_rest, in_graphql):
    pull = get(session, f"{REPO}/pulls/{number}")
    assert (pull["mergeable"], pull["mergeable_state"]) == in_rest
    assert tuple(item(session, number, "... on PullRequest {mergeable mergeStateStatus}").values()) == in_graphql
