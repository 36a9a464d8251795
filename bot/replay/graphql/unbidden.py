"""Tells the fields that `gh` asks for by itself from those that an agent wants, so that a run names only the latter."""

import re
from typing import Final

from graphql import GraphQLResolveInfo

from bot.replay.session import Session

# The names that `gh` gives its own queries, such as PullRequestByNumber and RepositoryInfo.
_QUERY_OF_GH: Final = re.compile(
    r"(PullRequest|Issue)(ByNumber|ForBranch|List|Search|Status\w*|ProjectItems)|Repository[A-Z]\w+|\w+Project\w*List"
)
# `gh` asks for dozens of fields that replay has stand-ins for. This is the one that an agent may decide by.
_DECISIVE: Final = "maintainerCanModify"


def _query_name(info: "GraphQLResolveInfo[Session]") -> str:
    return info.operation.name.value if info.operation.name else ""


def is_noise(info: "GraphQLResolveInfo[Session]") -> bool:
    """Say whether a stand-in for this field, such as `projectItems`, is not worth naming."""
    return info.field_name != _DECISIVE and _QUERY_OF_GH.fullmatch(_query_name(info)) is not None


def is_lookup_for_edit(info: "GraphQLResolveInfo[Session]") -> bool:
    """Say whether this is the query with which `gh pr edit` or `gh issue edit` begins.

    It asks for the body even to add a label. Only its list of fields tells it from the query of `gh pr view`.
    """
    location = info.operation.loc
    query = location.source.body if location else ""
    if _query_name(info) == "PullRequestByNumber":
        return "url,title,body,baseRefName,reviewRequests" in query
    return _query_name(info) == "IssueByNumber" and "id,number,title,body,url" in query
