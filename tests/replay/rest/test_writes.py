import json
import re

import pytest
import responses
from github import Auth, Github, GithubException
from support.rest import REPO, get, send

from bot.replay.messages import Refusal, Request
from bot.replay.rest.routes import respond


def labels(session):
    return [label["name"] for label in get(session, f"{REPO}/issues/3/labels")]


@pytest.mark.parametrize("body", [["docs"], {"labels": ["DOCS"]}, [{"name": "docs"}], {"labels": [{"name": "docs"}]}])
def test_labels_are_added_in_each_form_that_github_takes(session, body):
    send(session, "POST", f"{REPO}/issues/3/labels", body)
    assert labels(session) == ["bug", "docs"]


def test_a_label_with_a_slash_can_be_removed(session):
    send(session, "PUT", f"{REPO}/issues/3/labels", ["size/L", "docs"])
    send(session, "DELETE", f"{REPO}/issues/3/labels/size%2FL")
    assert labels(session) == ["docs"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("DELETE", "issues/3/labels/docs", b"", 404),
        ("POST", "issues/4/comments", b'{"body": "Hello"}', 404),
        ("POST", "issues/3/comments", b"{}", 422),
        ("POST", "issues/3/comments", b"{", 400),
        ("PATCH", "issues/3", b'{"title": "Better", "state": "gone"}', 422),
        ("PATCH", "pulls/2", b'{"state": "closed"}', 404),
        ("PUT", "pulls/1/merge", b"", 405),
    ],
)
def test_a_refused_write_leaves_nothing(session, method, path, body, status):
    with pytest.raises(Refusal) as refusal:
        respond(session, Request(method, "api.github.com", f"{REPO}/{path}", body=body))
    assert (refusal.value.status, session.written, session.trace.writes) == (status, {}, [])


def test_an_edit_leaves_the_fields_that_it_does_not_name(session):
    send(session, "PATCH", f"{REPO}/pulls/3", {"state": "closed"})
    pull = get(session, f"{REPO}/pulls/3")
    assert (pull["state"], pull["body"], labels(session)) == ("closed", "Fixes #2", ["bug"])


def test_the_last_status_of_each_context_counts(session, commits):
    for state in ("failure", "success"):
        send(session, "POST", f"{REPO}/statuses/{commits[2]}", {"state": state})
    assert get(session, f"{REPO}/commits/{commits[2]}/status")["state"] == "success"


def test_a_check_run_is_read_back_beside_the_historys(session, commits):
    send(session, "POST", f"{REPO}/check-runs", {"name": "triage", "head_sha": commits[2]})
    send(session, "PATCH", f"{REPO}/check-runs/1", {"conclusion": "failure"})
    runs = get(session, f"{REPO}/commits/{commits[2]}/check-runs")["check_runs"]
    assert {run["name"]: run["conclusion"] for run in runs} == {"tests": "success", "slow": None, "triage": "failure"}


def test_an_opened_issue_takes_the_next_number_at_the_instant(session):
    send(session, "POST", f"{REPO}/issues", {"title": "Report", "labels": ["docs"]})
    assert get(session, f"{REPO}/issues/4")["title"] == "Report"


@pytest.fixture
def repository(session):
    """PyGithub's view of the session, with pages of one item."""

    def answer(request):
        try:
            url, body = request.url, request.body and json.loads(request.body)
            reply = send(session, request.method, url, body or None, request.headers.get("Accept", ""))
        except Refusal as refusal:
            reply = refusal.as_response()
        return reply.status, reply.headers, reply.body

    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            mock.add_callback(method, re.compile(r"https://api\.github\.com.*"), answer, content_type=None)
        pauses = {"seconds_between_requests": None, "seconds_between_writes": None}
        yield Github(auth=Auth.Token("made-up"), per_page=1, **pauses).get_repo(1)


def test_pygithub_reads_every_page(repository):
    pulls = repository.get_pulls(state="all")
    assert (pulls.totalCount, [pull.number for pull in pulls]) == (2, [3, 1])


def test_pygithub_follows_a_prs_links(repository):
    pull = repository.get_pull(3)
    assert [file.filename for commit in pull.get_commits() for file in commit.files] == ["src/a.py"]
    assert repository.get_contents("src/a.py", pull.head.sha).decoded_content == b"two\n"
    assert repository.get_collaborator_permission(pull.user) == "read"


def test_pygithub_triages_a_pr(session, repository):
    pull = repository.get_pull(3)
    pull.add_to_labels("docs")
    pull.create_issue_comment("Hello").edit("Goodbye")
    pull.create_review(body="No", event="REQUEST_CHANGES")
    pull.edit(state="closed")
    pull.as_issue().lock("spam")
    assert session.trace.writes == [
        "added the label docs",
        "commented: Hello",
        "edited a comment: Goodbye",
        "reviewed it (changes requested): No",
        "closed",
        "locked",
    ]


def test_pygithub_is_told_that_a_label_exists(repository):
    with pytest.raises(GithubException) as error:
        repository.create_label("BUG", "ffffff")
    assert error.value.data["errors"][0]["code"] == "already_exists"
