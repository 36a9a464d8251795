import pytest
from support.builders import at, pull
from support.replay import NOW, session_of

from bot.replay.messages import Refusal
from bot.replay.session import Session


def test_a_later_pr_does_not_exist():
    with pytest.raises(Refusal, match="Not Found"):
        session_of(pull(), pull(number=2, created_at=at(11))).item(2)


def test_the_tasks_instant_is_shown_as_now():
    session = session_of(pull())
    assert session.show(session.at) == f"{NOW:%Y-%m-%dT%H:%M:%SZ}"


def test_an_agent_sees_its_own_writes():
    session = session_of(pull())
    session.set_labels(1, ["BUG"])
    assert [label.name for label in session.labels_on(session.item(1))] == ["bug"]


def test_an_agent_sees_no_other_tasks_writes():
    first = session_of(pull())
    first.add_comment(1, "Hello")
    assert Session(first.replayed, 1, first.at, NOW).item(1).comments == []


def test_a_deleted_comment_leaves_the_others_their_ids():
    session = session_of(pull())
    first, second = session.add_comment(1, "First"), session.add_comment(1, "Second")
    session.delete_comment(first)
    assert list(session.comments(session.item(1))) == [second]
