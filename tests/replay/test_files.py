"""A benchmark without code still serves the agent's own files."""

import json
from base64 import b64decode

import pytest
from support.builders import pull
from support.replay import session_of

from bot.replay.event import fired_event
from bot.replay.messages import Request
from bot.replay.site import respond

REPO = "/repos/acme/widgets"


@pytest.fixture
def session():
    session = session_of(pull())
    session.replayed.own_files = {".github/labeler.yml": b"docs: []\n", ".github/agent/run.sh": b"true\n"}
    return session


def get(session, path, host="api.github.com", **query):
    return respond(session, Request("GET", host, path, query))


def object_at(session, expression):
    selection = f'object(expression: "{expression}") {{... on Blob {{text}}}}'
    body = json.dumps({"query": f'{{repository(owner: "acme", name: "widgets") {{{selection}}}}}'}).encode()
    return json.loads(respond(session, Request("POST", "api.github.com", "/graphql", body=body)).body)


def test_an_own_file_is_served_at_the_events_base(session):
    base = fired_event(session, "pull_request").payload["pull_request"]["base"]
    for ref in ("", base["ref"], base["sha"], "refs/pull/1/merge"):
        reply = json.loads(get(session, f"{REPO}/contents/.github/labeler.yml", ref=ref).body)
        assert b64decode(reply["content"]) == b"docs: []\n"


def test_an_own_file_has_a_raw_url(session):
    assert get(session, "/acme/widgets/HEAD/.github/agent/run.sh", "raw.githubusercontent.com").body == b"true\n"


def test_an_own_file_is_a_graphql_object(session):
    assert object_at(session, "HEAD:.github/agent/run.sh")["data"]["repository"]["object"] == {"text": "true\n"}


def test_a_folder_lists_its_own_files_and_is_named_as_a_stand_in(session):
    entries = json.loads(get(session, f"{REPO}/contents/.github").body)
    assert [(entry["name"], entry["type"]) for entry in entries] == [("agent", "dir"), ("labeler.yml", "file")]
    assert "only the agent's own files" in session.trace.stand_ins[0]


def test_an_own_readme_is_served(session):
    session.replayed.own_files = {"README.md": b"Widgets\n"}
    assert json.loads(get(session, f"{REPO}/readme").body)["path"] == "README.md"


@pytest.mark.parametrize(
    ("path", "ref"),
    [("contents/.github/other.yml", ""), ("readme", ""), ("contents/.github/labeler.yml", "refs/pull/1/head")],
)
def test_any_other_file_is_unserved(session, path, ref):
    assert get(session, f"{REPO}/{path}", ref=ref).status == 400
    assert session.trace.unserved


def test_any_other_graphql_object_is_unserved(session):
    assert object_at(session, "HEAD:src/a.py")["errors"][0]["type"] == "UNSERVED"
