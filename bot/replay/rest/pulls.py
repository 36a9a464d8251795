"""Pull requests, with their files, commits, reviews and merges."""

from typing import Literal

from msgspec import Struct

from bot.history.rewind import revision_at
from bot.history.timeline import Comment, Pull, Review
from bot.replay import limits
from bot.replay.facts import known_revision, review_state
from bot.replay.messages import Refusal
from bot.replay.rest.call import Call, created, route
from bot.replay.rest.comments import authored_json, dates_json, updated_since
from bot.replay.rest.commits import commit_json, commits_of, diff_response, files_json
from bot.replay.rest.issues import Edit, apply_edit, find
from bot.replay.rest.shapes import Json, api_url, pull_json, reviewers_json, web_url
from bot.replay.session import Session

_ReviewEvent = Literal["APPROVE", "REQUEST_CHANGES", "COMMENT"]


class _ReviewComment(Struct):
    path: str
    body: str


class _NewReview(Struct):
    event: _ReviewEvent | None = None
    body: str = ""
    comments: list[_ReviewComment] = []


class _Submission(Struct):
    event: _ReviewEvent
    body: str = ""


class _Reviewers(Struct):
    reviewers: list[str] = []
    team_reviewers: list[str] = []


def _head_label(session: Session, number: int) -> str:
    return str(pull_json(session, session.pull(number))["head"]["label"]).lower()


@route("GET", "/repo/pulls")
def list_pulls(call: Call) -> object:
    session = call.session
    owner, _, branch = call.get("head").partition(":")
    named = {"is": "pr", "base": call.get("base"), "head": branch}
    qualifiers = [(name, value) for name, value in named.items() if value]
    numbers = find(call, qualifiers, descending=call.get("sort", "created") == "created")
    if branch:  # GitHub ignores a head that names no owner.
        numbers = [number for number in numbers if _head_label(session, number) == f"{owner}:{branch}".lower()]
    return [pull_json(session, session.pull(number)) for number in call.page(numbers)]


@route("GET", "/repo/pulls/<int:number>")
def get_pull(call: Call, number: int) -> object:
    session, pull = call.session, call.session.pull(number)
    if call.accepts("diff") or call.accepts("patch"):
        if session.replayed.code is None:
            session.note_lacked(pull, "diff")
        revision = session.revision(pull)
        if revision.head and call.is_to_api and call.accepts("diff"):
            limits.check_pull_diff(session.code.patches(session, revision.base, revision.head).values())
        return diff_response(call, revision.base, revision.head, lambda: commits_of(session, revision.commits))
    return pull_json(session, pull)


@route("PATCH", "/repo/pulls/<int:number>")
def edit_pull(call: Call, number: int) -> object:
    apply_edit(call.session, call.session.pull(number).number, call.body(Edit))
    return pull_json(call.session, call.session.pull(number))


@route("GET", "/repo/pulls/<int:number>/files")
def list_files(call: Call, number: int) -> object:
    session = call.session
    revision = session.revision(session.pull(number))
    return files_json(session, revision.base, revision.head, call.page(revision.files[: limits.MOST_PULL_FILES]))


@route("GET", "/repo/pulls/<int:number>/commits")
def list_commits(call: Call, number: int) -> object:
    session, pull = call.session, call.session.pull(number)
    commits = commits_of(session, call.page(session.revision(pull).commits[: limits.MOST_PULL_COMMITS]))
    return [commit_json(session, commit, pull.author or "ghost") for commit in commits]


def _links(session: Session, pull: Pull, anchor: str) -> Json:
    html_url, url = f"{web_url(session, pull)}#{anchor}", api_url(session, f"pulls/{pull.number}")
    links = {"html": {"href": html_url}, "pull_request": {"href": url}}
    return {"html_url": html_url, "pull_request_url": url, "_links": links}


def _head_then(session: Session, pull: Pull, comment: Comment) -> str:
    return (revision_at(pull, comment.at) or known_revision(session, pull)).head


def review_json(session: Session, pull: Pull, review_id: int, review: Review) -> Json:
    return {
        **authored_json(session, "PullRequestReview", review_id, review),
        **_links(session, pull, f"pullrequestreview-{review_id}"),
        "state": review_state(review),
        "commit_id": _head_then(session, pull, review),
        **({} if review.state == "PENDING" else {"submitted_at": session.show(review.at)}),
    }


@route("GET", "/repo/pulls/<int:number>/reviews")
def list_reviews(call: Call, number: int) -> object:
    session, pull = call.session, call.session.pull(number)
    return [review_json(session, pull, *one) for one in call.page(list(session.reviews(pull).items()))]


@route("GET", "/repo/pulls/<int:number>/reviews/<int:review_id>")
def get_review(call: Call, number: int, review_id: int) -> object:
    session, pull = call.session, call.session.pull(number)
    if review := session.reviews(pull).get(review_id):
        return review_json(session, pull, review_id, review)
    raise Refusal(404, "Not Found")


@route("POST", "/repo/pulls/<int:number>/reviews")
def add_review(call: Call, number: int) -> object:
    new = call.body(_NewReview)
    comments = [(comment.path, comment.body) for comment in new.comments]
    return get_review(call, number, call.session.post_review(number, new.event, new.body, comments))


@route("POST", "/repo/pulls/<int:number>/reviews/<int:review_id>/events")
def submit_review(call: Call, number: int, review_id: int) -> object:
    get_review(call, number, review_id)  # This refuses the id of another PR's review.
    submission = call.body(_Submission)
    call.session.submit_review(review_id, submission.event, submission.body)
    return get_review(call, number, review_id)


@route("DELETE", "/repo/pulls/<int:number>/reviews/<int:review_id>")
def discard_review(call: Call, number: int, review_id: int) -> object:
    review = get_review(call, number, review_id)
    call.session.discard_review(review_id)
    return review


def _review_comment_json(session: Session, pull: Pull, comment_id: int, comment: Comment) -> Json:
    session.note_stand_in("a review comment without its line or its thread")
    url, head = api_url(session, f"pulls/comments/{comment_id}"), _head_then(session, pull, comment)
    links = _links(session, pull, f"discussion_r{comment_id}")
    links["_links"]["self"] = {"href": url}
    return {
        **authored_json(session, "PullRequestReviewComment", comment_id, comment),
        **dates_json(session, comment),
        **links,
        "url": url,
        "path": comment.path,
        "subject_type": "file",
        "diff_hunk": "",
        "pull_request_review_id": None,
        "commit_id": head,
        "original_commit_id": head,
    }


@route("GET", "/repo/pulls/<int:number>/comments")
def list_review_comments(call: Call, number: int) -> object:
    session, pull = call.session, call.session.pull(number)
    comments = updated_since(call, session.review_comments(pull))
    if call.choice("sort", "created", "updated") == "updated":
        comments.sort(key=lambda one: one[1].edited_at or one[1].at)
    if call.get("sort") and call.get("direction") == "desc":
        comments.reverse()
    return [_review_comment_json(session, pull, *one) for one in call.page(comments)]


@route("POST", "/repo/pulls/<int:number>/comments")
def add_review_comment(call: Call, number: int) -> object:
    session, new = call.session, call.body(_ReviewComment)
    comment_id = session.add_review_comment(number, new.path, new.body)
    pull = session.pull(number)
    return created(_review_comment_json(session, pull, comment_id, pull.review_comments[-1]))


@route("GET", "/repo/pulls/<int:number>/requested_reviewers")
def list_reviewers(call: Call, number: int) -> object:
    return {"users": reviewers_json(call.session, call.session.pull(number)), "teams": []}


@route("POST", "/repo/pulls/<int:number>/requested_reviewers")
def request_reviewers(call: Call, number: int) -> object:
    session, asked = call.session, call.body(_Reviewers)
    session.pull(number)
    for login in asked.reviewers:
        session.add_event(number, "review_requested", login)
    for team in asked.team_reviewers:
        session.note_write(number, f"asked the team {team} for a review")
    return created(pull_json(session, session.pull(number)))


@route("GET", "/repo/pulls/<int:number>/merge")
def check_merged(call: Call, number: int) -> None:
    if not call.session.pull(number).merged_at:
        raise Refusal(404, "Not Found")


@route("PUT", "/repo/pulls/<int:number>/merge")
def merge(call: Call, number: int) -> object:
    call.session.merge(number)
    head = known_revision(call.session, call.session.pull(number)).head
    return {"merged": True, "message": "Pull Request successfully merged", "sha": head}
