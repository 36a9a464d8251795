"""The fork that the task's PR comes from has that PR's head as it was, and nothing later."""

import pytest
from msgspec.structs import replace
from support.replay import session_of

from bot.replay.messages import Request
from bot.replay.site import respond


@pytest.fixture
def session(story, code):
    own, *others = story.pulls()
    return session_of(replace(own, author="Ann", head_branch="fix/a", is_from_fork=True), *others, code=code)


def test_the_fork_lists_only_the_prs_branch(story, session):
    reply = respond(session, Request("GET", "github.com", "/Ann/widgets.git/info/refs", {"service": "git-upload-pack"}))
    assert reply.body.count(b" refs/") == 1
    assert f"{story.head} refs/heads/fix/a\n".encode() in reply.body


@pytest.mark.parametrize(
    ("host", "path", "query"),
    [
        ("raw.githubusercontent.com", "/ann/widgets/fix/a/src/a.c", {}),
        ("github.com", "/ann/widgets/raw/refs/heads/fix/a/src/a.c", {}),
        ("api.github.com", "/repos/ann/widgets/contents/src/a.c", {"ref": "fix/a"}),
    ],
)
def test_a_file_is_read_from_the_fork(session, host, path, query):
    assert (
        respond(session, Request("GET", host, path, query, {"accept": "application/vnd.github.raw"})).body == b"new\n"
    )


def test_a_later_commit_is_not_in_the_fork(story, session):
    request = Request("GET", "raw.githubusercontent.com", f"/ann/widgets/{story.later}/future/fix")
    assert respond(session, request).status == 404
