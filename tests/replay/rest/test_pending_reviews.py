import json

import pytest
from support.rest import REPO, ask, get, send

from bot.replay.ids import node_id
from bot.replay.messages import Refusal

REVIEWS = f"{REPO}/pulls/3/reviews"
SUBMITTED = ["reviewed it (changes requested): No", "commented on src/a.py: Here"]


def begin(session):
    body = {"body": "No", "comments": [{"path": "src/a.py", "body": "Here"}]}
    return json.loads(send(session, "POST", REVIEWS, body).body)["id"]


def test_a_pending_review_is_listed_and_is_no_write(session):
    begin(session)
    assert get(session, REVIEWS)[-1]["state"] == "PENDING"
    assert session.trace.writes == []


def test_a_submitted_review_keeps_its_id_text_and_comments(session):
    review_id = begin(session)
    send(session, "POST", f"{REVIEWS}/{review_id}/events", {"event": "REQUEST_CHANGES"})
    assert get(session, f"{REVIEWS}/{review_id}")["state"] == "CHANGES_REQUESTED"
    assert session.trace.writes == SUBMITTED


def test_a_discarded_review_leaves_nothing(session):
    before = get(session, REVIEWS)
    send(session, "DELETE", f"{REVIEWS}/{begin(session)}")
    assert get(session, REVIEWS) == before


def test_a_second_pending_review_is_refused(session):
    begin(session)
    with pytest.raises(Refusal, match="one pending review"):
        begin(session)


def test_graphql_builds_a_review_step_by_step(session):
    start = "mutation($id: ID!) {addPullRequestReview(input: {pullRequestId: $id}) {pullRequestReview {id}}}"
    review = ask(session, start, id=node_id("PullRequest", 3))["data"]["addPullRequestReview"]["pullRequestReview"]
    finish = """mutation($id: ID!) {
      addPullRequestReviewThread(input: {pullRequestReviewId: $id, path: "src/a.py", line: 1, body: "Here"}) {
        thread {id}
      }
      submitPullRequestReview(input: {pullRequestReviewId: $id, event: REQUEST_CHANGES, body: "No"}) {
        pullRequestReview {state}
      }
    }"""
    assert "errors" not in ask(session, finish, id=review["id"])
    assert session.trace.writes == SUBMITTED
