"""An agent that reads a part of its own PR which the benchmark lacks."""

import json

import pytest
from support.builders import pull
from support.replay import session_of

from bot.replay.event import fired_event
from bot.replay.lacks import find_parts_read, note_lacked_parts
from bot.replay.messages import Request
from bot.replay.site import respond


@pytest.fixture
def session():
    """Without an edit history, a body cannot be shown to have stood."""
    return session_of(pull(body="Today's", edits=None), pull(number=2, body="Today's", edits=None))


def get(session, path, accept=""):
    return respond(session, Request("GET", "api.github.com", f"/repos/acme/widgets/{path}", {}, {"accept": accept}))


def ask(session, number, fields):
    query = f'{{repository(owner: "acme", name: "widgets") {{pullRequest(number: {number}) {{{fields}}}}}}}'
    respond(session, Request("POST", "api.github.com", "/graphql", body=json.dumps({"query": query}).encode()))


@pytest.mark.parametrize(
    ("code", "parts"),
    [
        ("BODY: ${{ github.event.pull_request.body }}", {"body"}),
        ("jq -r .pull_request.body $GITHUB_EVENT_PATH", {"body"}),
        ("gh api repos/$GH_REPO/pulls/1 --jq .body", {"body"}),
        ("gh api repos/$GH_REPO/pulls/1 | jq '{title, body}'", {"body"}),
        ("gh pr view 1 --json title,body", {"body"}),
        ('text = event["pull_request"]["body"]', {"body"}),
        ("text = pr.get('body') or ''", {"body"}),
        ("const { body, title } = context.payload.pull_request", {"body"}),
        ("if (!danger.github.pr?.body) fail()", {"body"}),
        ("EVENT: ${{ toJson(github.event) }}", {"body"}),
        ("- uses: someone/spam-filter@v1", {"body"}),
        ("if (pr.additions > 500) label()", {"size"}),
        ("files.map(file => file.patch)", {"patch"}),
        ("git diff origin/main...HEAD", {"patch"}),
        ("- uses: actions/labeler@v5\n- uses: astral-sh/setup-uv@v6\n- uses: ./.github/actions/own", set()),
        ("gh pr comment 1 --body Thanks; gh api comments -f body=Thanks", set()),
        ("createComment({ issue_number, body: text }); createComment({ body })", set()),
        ("comments.find(comment => comment.body.includes(MARK)); response.body", set()),
        ('requests.patch(url, json={"body": text})', set()),
        ("name: Bug report\nbody:\n  - type: textarea", set()),
    ],
)
def test_the_own_files_show_which_parts_an_agent_reads(code, parts):
    assert find_parts_read([b"\xff\0", code.encode()]) == parts


@pytest.mark.parametrize(("part", "lacked"), [("body", "body"), ("size", "diff"), ("patch", "diff")])
def test_a_part_that_is_read_and_missing_is_recorded(session, part, lacked):
    note_lacked_parts(session, {part})
    assert session.trace.lacked == [lacked]


def test_a_body_that_is_known_to_be_empty_is_not_lacked():
    session = session_of(pull(body="", edits=[]))
    note_lacked_parts(session, {"body"})
    ask(session, 1, "body")
    assert session.trace.lacked == []


def test_fetching_the_whole_pr_is_no_read_of_its_body(session):
    fired_event(session, "pull_request")
    assert get(session, "pulls/1").status == 200
    assert session.trace.lacked == []


@pytest.mark.parametrize(
    ("number", "fields", "lacked"),
    [
        (1, "body", ["body"]),
        (1, "bodyText", ["body"]),
        (1, "closingIssuesReferences {totalCount}", ["body"]),
        (1, "files {totalCount}", ["diff"]),
        (1, "title", []),
        (2, "body files {totalCount}", []),
    ],
)
def test_a_query_shows_what_is_read_of_the_own_pr(session, number, fields, lacked):
    ask(session, number, fields)
    assert session.trace.lacked == lacked


@pytest.mark.parametrize(("path", "accept"), [("pulls/1", "application/vnd.github.diff"), ("pulls/1/files", "")])
def test_a_request_for_a_missing_diff_is_recorded(session, path, accept):
    get(session, path, accept)
    assert session.trace.lacked == ["diff"]
