"""Where GitHub refuses or cuts a reply, so does replay."""

import json

import pytest
from support.rest import REPO, get, send

from bot.replay import limits, site
from bot.replay.messages import Refusal, Request
from bot.replay.session import WORKFLOW_TOKEN

DIFF = "application/vnd.github.diff"


def status_of(*request, **options):
    try:
        return send(*request, **options).status
    except Refusal as refusal:
        return refusal.status


@pytest.mark.parametrize(
    ("method", "path", "body_of", "longest"),
    [
        ("POST", "issues/3/comments", lambda n: {"body": "x" * n}, 65_536),
        ("POST", "pulls/3/reviews", lambda n: {"event": "COMMENT", "body": "x" * n}, 65_536),
        ("PATCH", "pulls/3", lambda n: {"body": "x" * n}, 65_536),
        ("PATCH", "pulls/3", lambda n: {"title": "x" * n}, 256),
        ("POST", "issues/3/labels", lambda n: ["x" * n], 50),
        ("PUT", "issues/3/labels", lambda n: list(map(str, range(n))), 100),
        ("POST", "labels", lambda n: {"name": "new", "description": "x" * n}, 100),
        ("POST", "statuses/abc", lambda n: {"state": "success", "description": "x" * n}, 140),
        ("POST", "check-runs", lambda n: {"name": "a", "head_sha": "b", "output": {"summary": "x" * n}}, 65_535),
    ],
)
def test_a_write_is_refused_only_past_its_limit(session, method, path, body_of, longest):
    assert status_of(session, method, f"{REPO}/{path}", body_of(longest + 1)) == 422
    assert session.trace.writes == []
    assert status_of(session, method, f"{REPO}/{path}", body_of(longest)) < 300


def test_a_blank_comment_is_refused(session):
    assert status_of(session, "POST", f"{REPO}/issues/3/comments", {"body": " \n"}) == 422


@pytest.mark.parametrize(("files", "lines", "status"), [(300, 1, 200), (301, 1, 406), (1, 20_001, 406)])
def test_a_large_diff_is_refused_by_the_api_but_not_by_the_website(session, monkeypatch, files, lines, status):
    monkeypatch.setattr(session.code, "patches", lambda *_: dict.fromkeys(range(files), "+\n" * lines))
    assert status_of(session, "GET", f"{REPO}/pulls/3", accept=DIFF) == status
    assert site.respond(session, Request("GET", "github.com", "/acme/widgets/pull/3.diff")).status == 200


def test_a_very_large_patch_is_left_out_of_the_files(session, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_PATCH_BYTES", 5)
    assert "patch" not in get(session, f"{REPO}/pulls/3/files")[0]


def test_a_large_file_has_content_only_in_the_raw_form(session, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_ENCODED_FILE_BYTES", 5)
    url = f"{REPO}/contents/README.md"
    assert (get(session, url)["encoding"], get(session, url)["content"]) == ("none", "")
    assert send(session, "GET", url, accept="application/vnd.github.raw").body == b"Widgets\n"


def test_a_long_search_is_refused(session):
    assert [status_of(session, "GET", f"/search/issues?q=is:pr+{'x' * n}") for n in (256, 257)] == [200, 422]


def test_the_far_pages_of_issues_are_reached_only_by_their_links(session, monkeypatch):
    monkeypatch.setattr("bot.replay.rest.issues.MOST_NUMBERED_ISSUES", 2)
    url = f"{REPO}/issues?per_page=1"
    assert status_of(session, "GET", f"{url}&page=2") == 422
    next_url = send(session, "GET", url).headers["Link"][1:].partition(">")[0]
    assert [one["number"] for one in json.loads(send(session, "GET", next_url).body)] == [2]


@pytest.mark.parametrize(
    ("path", "status"),
    [("/user", 403), ("/orgs/acme/memberships/keeper", 403), ("/orgs/acme/teams/core/members", 404), (REPO, 200)],
)
def test_a_workflows_token_reads_less_than_another(session, path, status):
    assert status_of(session, "GET", path, token=WORKFLOW_TOKEN) == status
    assert status_of(session, "GET", path, token="another") == 200
