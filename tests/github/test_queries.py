from typing import get_args

import graphql
import pytest
from support.outside import tool_file

from bot.github import queries

QUERIES = {
    "listing": queries.PULLS,
    "details of merged PRs": queries.part_of("details", is_merged=True),
    **{f"{part} by id": queries.part_of(part, is_merged=False) for part in get_args(queries.Part)},
    **{f"more {alias}": queries.more_of(alias) for alias in queries.CONNECTION_NAMES},
}


@pytest.fixture(scope="module")
def githubs_schema():
    path = tool_file("node_modules/@octokit/graphql-schema/schema.graphql")
    return graphql.build_schema(path.read_text(), assume_valid=True)


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_the_query_is_valid_in_githubs_own_schema(githubs_schema, query):
    assert graphql.validate(githubs_schema, graphql.parse(query)) == []
