"""What stands in for profiles, associations and permissions."""

import json

import pytest
from support.builders import at, pull
from support.replay import session_of

from bot.replay.event import fired_event
from bot.replay.ids import node_id
from bot.replay.messages import Request
from bot.replay.site import respond


def get(session, path, **query):
    return json.loads(respond(session, Request("GET", "api.github.com", path, query)).body)


def ask(session, query):
    body = json.dumps({"query": query}).encode()
    return json.loads(respond(session, Request("POST", "api.github.com", "/graphql", body=body)).body)


def merged_by(login, day):
    return pull(number=day, author="veteran", merged_at=at(day), closed_at=at(day), merged_by=login)


def test_a_profile_is_filled_in_alike_in_rest_and_graphql():
    session = session_of(pull())
    rest = get(session, "/users/author")
    assert rest["user_view_type"] == "public"
    assert all(rest[field] for field in ("name", "bio", "location", "followers", "following", "public_repos"))
    user = ask(session, '{user(login: "author") {name bio followers {totalCount} repositories {totalCount}}}')
    assert user["data"]["user"] == {
        "name": rest["name"],
        "bio": rest["bio"],
        "followers": {"totalCount": rest["followers"]},
        "repositories": {"totalCount": rest["public_repos"]},
    }


def test_an_author_has_one_fork():
    assert [one["fork"] for one in get(session_of(pull()), "/users/author/repos")] == [True]


def test_maintainers_can_modify_a_pr():
    session = session_of(pull())
    assert fired_event(session, "pull_request").payload["pull_request"]["maintainer_can_modify"]
    reply = ask(session, f'{{node(id: "{node_id("PullRequest", 1)}") {{... on PullRequest {{maintainerCanModify}}}}}}')
    assert reply["data"]["node"]["maintainerCanModify"]


def test_only_a_later_read_calls_a_newcomer_a_first_time_contributor():
    session = session_of(pull())
    assert fired_event(session, "pull_request").payload["pull_request"]["author_association"] == "NONE"
    assert get(session, "/repos/acme/widgets/pulls/1")["author_association"] == "FIRST_TIME_CONTRIBUTOR"


def test_a_person_who_owns_the_repository_is_its_only_admin():
    session = session_of(pull(author="acme"), merged_by("keeper", 2))
    assert get(session, "/repos/acme/widgets/pulls/1")["user"]["type"] == "User"
    standings = [(session.association(login), session.permission(login)) for login in ("acme", "keeper")]
    assert standings == [("OWNER", "admin"), ("COLLABORATOR", "write")]


def test_an_organizations_earliest_maintainer_is_its_admin():
    session = session_of(pull(), merged_by("first", 2), merged_by("second", 3), merged_by("later", 20))
    assert [session.permission(login) for login in ("first", "second", "later")] == ["admin", "write", "read"]
    assert [one["login"] for one in get(session, "/orgs/acme/members", role="admin")] == ["first"]


@pytest.mark.parametrize(
    "query",
    [
        '{user(login: "author") {followers(first: 1) {nodes {login}}}}',
        f'{{node(id: "{node_id("CheckRun", 1)}") {{id}}}}',
        '{repository(owner: "acme", name: "widgets") {ref(qualifiedName: "refs/tags/v1") {name}}}',
    ],
)
def test_what_graphql_cannot_give_is_unserved_rather_than_blank(query):
    assert ask(session_of(pull()), query)["errors"][0]["type"] == "UNSERVED"
