import pytest
from support.builders import pull
from support.replay import session_of

from bot.replay.messages import Request
from bot.replay.site import respond


@pytest.mark.parametrize(("host", "root"), [("api.github.com", ""), ("git.acme.test", "/api/v3")])
def test_rest_is_served_on_github_and_on_an_enterprise_host(host, root):
    assert respond(session_of(pull()), Request("GET", host, f"{root}/repos/acme/widgets/pulls/1")).status == 200


def test_githubs_own_error_is_a_reply():
    session = session_of(pull())
    assert respond(session, Request("GET", "api.github.com", "/repos/acme/widgets/pulls/2")).status == 404
    assert (session.trace.requests, session.trace.unserved) == (["GET /repos/acme/widgets/pulls/2"], [])


def test_a_page_that_is_not_served_is_an_error_and_is_named():
    session = session_of(pull())
    assert respond(session, Request("GET", "github.com", "/acme/widgets/pull/1")).status == 400
    assert session.trace.unserved == ["GET github.com/acme/widgets/pull/1"]


@pytest.mark.parametrize(("host", "path"), [("api.github.com", "/graphql"), ("git.acme.test", "/api/graphql")])
def test_graphql_is_served_on_github_and_on_an_enterprise_host(host, path):
    query = b'{"query": "{ repository(owner: \\"acme\\", name: \\"widgets\\") { name } }"}'
    reply = respond(session_of(pull()), Request("POST", host, path, body=query))
    assert reply.body == b'{"data":{"repository":{"name":"widgets"}}}'
