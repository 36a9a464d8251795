"""A small synthetic project with a little of everything, all of it before day ten."""

from bot.history.timeline import ChangedFile, Check, Comment, Commit, Issue, Review, Revision
from bot.replay.search.index import SearchIndex
from support.builders import at, event, pull
from support.replay import session_of

HEAD = "a" * 40


def items_at_day_ten():
    """PR 1 is open and closes issue 2. PR 3 is merged and PR 4 closed, and neither has its code."""
    commits, files = [Commit(HEAD, at(), "Ann", "Fix it\n\nWhy.")], [ChangedFile("a.c", "modified", 3, 1)]
    first = pull(
        event("labeled", 1, label="bug"),
        event("renamed", 1, previous_title="WIP"),
        event("assigned", 1, account="keeper"),
        event("review_requested", 1, account="reader"),
        title="Fix the crash",
        body="Fixes #2",
        edits=[],
        base_branch="main",
        head_branch="fix",
        is_from_fork=True,
        comments=[Comment(at(2), "keeper", "Thanks")],
        reviews=[Review(at(3), "keeper", "Good", state="APPROVED")],
        review_comments=[Comment(at(3), "keeper", "A typo", path="a.c")],
        revisions=[Revision(at(), "b" * 40, HEAD, commits, files)],
        checks=[Check("build", HEAD, at(), at(1), "success")],
    )
    return [
        first,
        Issue(2, at(1), "reader", "It crashes", "At once.", edits=[]),
        pull(number=3, created_at=at(2), author="tool[bot]", merged_at=at(4), closed_at=at(4), merged_by="keeper"),
        pull(event("closed", 5), number=4, created_at=at(3), author=None, closed_at=at(5)),
    ]


def searchable(*items, code=None):
    session = session_of(*items, code=code)
    session.replayed.index = SearchIndex(session.replayed.history)
    return session
