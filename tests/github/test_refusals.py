"""What the user reads when GitHub refuses a request."""

import json

import pytest

from bot.errors import ForbiddenError, GitHubError
from bot.github.client import Client
from bot.github.history.graphql import GraphQL
from bot.github.refusals import words_of

COMMENTS = "/repos/acme/widgets/issues/7/comments"


@pytest.mark.parametrize(
    "message",
    [
        "Resource protected by organization SAML enforcement. You must grant your token access to this organization.",
        "Although you appear to have the correct authorization credentials, the `acme` organization has an IP allow "
        "list enabled, and your IP address is not permitted to access this resource. Ask an owner of the organization.",
        "Unable to create comment because issue is locked.",
        "Repository was archived so is read-only.",
        'The "café" quota is used up.',
    ],
)
def test_a_refusal_that_no_permission_mends_is_quoted_whole_and_advises_none(github, message):
    github.fail("POST", COMMENTS, 403, message=message)
    with pytest.raises(ForbiddenError) as raised:
        Client("workflow").send("POST", COMMENTS, body={"body": "text"})
    assert message in str(raised.value)
    assert "pull-requests" not in str(raised.value)


@pytest.mark.parametrize("holder", ["integration", "personal access token"])
def test_a_missing_permission_is_named(github, holder):
    github.fail("POST", COMMENTS, 403, message=f"Resource not accessible by {holder}")
    with pytest.raises(ForbiddenError, match="needs `pull-requests: write`"):
        Client("workflow").send("POST", COMMENTS, body={"body": "text"})


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"errors": [{"message": "Body is too long"}], "message": "Invalid"}, "Invalid; Body is too long"),
        ({"message": "Invalid", "errors": [{"field": "body", "code": "missing"}]}, "Invalid; body missing"),
        ({"message": "Invalid", "errors": ["No such commit"]}, "Invalid; No such commit"),
        ({"code": "resource_exhausted", "msg": "insufficient\nusage"}, "insufficient usage"),
        ({"msg": "Cannot use https://blob.example.test/a?se=1&sig=secret now"}, "Cannot use [a signed URL] now"),
        ({"message": None, "errors": None}, ""),
        (["not an object"], ""),
    ],
)
def test_the_words_are_read_from_each_form_of_reply(body, words):
    assert words_of(json.dumps(body)) == words


def test_a_page_that_is_not_json_is_not_quoted():
    assert words_of('<html>"message": "from a proxy"</html>') == ""


@pytest.mark.parametrize(
    ("message", "is_advised"),
    [("Resource not accessible by integration", True), ("Resource protected by organization SAML enforcement", False)],
)
def test_graphql_advises_permissions_only_when_one_is_missing(github, message, is_advised):
    github.graphql = lambda body: (200, {"data": None, "errors": [{"type": "FORBIDDEN", "message": message}]})
    with pytest.raises(GitHubError, match=message) as raised:
        GraphQL(Client("workflow")).query("{ viewer { login } }")
    assert ("contents: read" in str(raised.value)) == is_advised
