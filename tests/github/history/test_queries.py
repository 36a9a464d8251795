from typing import get_args

import graphql
import pytest
from support.outside import tool_file

from bot.github.history import queries

PARTS = get_args(queries.Part)
OWNERS = {"issueEvents": "Issue", "reviewComments": "PullRequestReview"}
QUERIES = {
    "repository": queries.REPOSITORY,
    "PRs": queries.listing_of("PullRequest"),
    "issues": queries.listing_of("Issue"),
    "a whole PR": queries.whole_by_number("PullRequest"),
    "a whole issue": queries.whole_by_number("Issue"),
    "PRs with comments": queries.PULLS_WITH_COMMENTS,
    "review comments": queries.REVIEW_COMMENTS,
    "details of merged PRs": queries.part_of("details", "PullRequest", is_merged=True),
    **{f"{part} of PRs": queries.part_of(part, "PullRequest", is_merged=False) for part in PARTS},
    **{f"{part} of issues": queries.part_of(part, "Issue", is_merged=False) for part in PARTS if part != "reviews"},
    **{f"more {alias}": queries.more_of(alias, OWNERS.get(alias, "PullRequest")) for alias in queries.CONNECTION_NAMES},
    **{f"more {alias} of an issue": queries.more_of(alias, "Issue") for alias in ("comments", "edits")},
}


@pytest.fixture(scope="module")
def githubs_schema():
    path = tool_file("node_modules/@octokit/graphql-schema/schema.graphql")
    return graphql.build_schema(path.read_text(), assume_valid=True)


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_the_query_is_valid_in_githubs_own_schema(githubs_schema, query):
    assert graphql.validate(githubs_schema, graphql.parse(query)) == []
