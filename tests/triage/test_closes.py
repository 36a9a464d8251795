"""The daily limit on closes, against a list of comments in place of GitHub."""

import pytest
from support.builders import at, pull

from bot.github.moderation import IssueComment
from bot.github.types import User
from bot.history.timeline import Comment
from bot.triage.closes import NOTICE, DailyCloses

BOT = "github-actions[bot]"


class Thread:
    """Stands in for `Moderation`. `rival` is a PR on which another run announces a close just before this one does."""

    def __init__(self, rival=None):
        self.comments, self.closed, self.posts, self._rival = [], [], 0, rival

    def add(self, number, body=NOTICE, login=BOT):
        user = User(login=login, type="User") if login else None
        comment = IssueComment(id=len(self.comments), body=body, user=user, html_url="", issue_url=f"issues/{number}")
        self.comments.append(comment)
        return comment

    def comments_since(self, since):
        return self.comments

    def comment(self, number, body):
        self.posts += 1
        if self._rival:
            self.add(self._rival)
        return self.add(number, body)

    def delete_comment(self, comment):
        self.comments.remove(comment)

    def close(self, number):
        self.closed.append(number)


@pytest.mark.parametrize(
    ("body", "login", "counts"),
    [
        (NOTICE, BOT, True),
        (NOTICE, "own-account", True),
        (NOTICE, "stranger", False),
        (NOTICE, None, False),
        ("Tests passed", BOT, False),
        (None, BOT, False),
    ],
)
def test_only_our_own_notices_count_towards_the_limit(body, login, counts):
    thread = Thread()
    thread.add(2, body, login)
    assert DailyCloses(thread, 1, "own-account").has_room_for(1) != counts


@pytest.mark.parametrize(("rival", "announced", "closed"), [(None, [1], [1]), (1, [1], [1]), (2, [2], [])])
def test_only_the_first_notice_within_the_limit_stays(rival, announced, closed):
    thread = Thread(rival)
    assert DailyCloses(thread, 1, None).close(pull()) == bool(closed)
    assert ([comment.number for comment in thread.comments], thread.closed) == (announced, closed)


def test_another_prs_notice_does_not_stand_for_this_ones():
    thread = Thread(rival=2)
    DailyCloses(thread, 2, None).close(pull())
    assert [comment.number for comment in thread.comments] == [2, 1]


def test_a_close_that_was_announced_before_is_not_announced_again():
    thread = Thread()
    DailyCloses(thread, 1, None).close(pull(comments=[Comment(at(0), BOT, NOTICE)]))
    assert (thread.posts, thread.closed) == (0, [1])
