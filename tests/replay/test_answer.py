import pytest
from support.builders import event, pull
from support.replay import session_of

from bot.formats.config import Config, Labels
from bot.formats.proposals import MAX_LABELS
from bot.formats.trace import Trace
from bot.replay.answer import keep_trace, read_answer
from bot.snapshots.rules import rules_checksum
from bot.storage.config import parse_config

TASK = {"workUnitId": "acme/widgets#1", "availableLabels": ["zebra"]}


def answer_after(*writes, config=None, **fields):
    session = session_of(pull(event("labeled", 1, label="old"), **fields), pull(number=2), config=config)
    for write in writes:
        write(session)
    return read_answer(session, TASK)


def close(session):
    session.set_open(1, is_open=False)


def label(*names):
    return lambda session: session.set_labels(1, ["old", *names])


@pytest.mark.parametrize(
    ("writes", "action", "labels"),
    [
        ([], "abstain", ()),
        ([close], "close", ()),
        ([label("bug")], "label", ("bug",)),
        ([close, label("bug")], "close", ("bug",)),
        ([label("stale"), close], "close", ("stale",)),
        ([label("on hold")], "hold", ("on hold",)),
        ([label("at work"), label()], "abstain", ()),
        ([close, lambda session: session.set_open(1, is_open=True)], "abstain", ()),
        ([lambda session: session.merge(1)], "merge", ()),
        ([lambda session: session.set_draft(1, is_draft=True)], "hold", ()),
        ([lambda session: session.add_review(1, "CHANGES_REQUESTED", "")], "request_changes", ()),
        ([lambda session: session.add_review(1, "APPROVED", "")], "abstain", ()),
        ([lambda session: session.set_open(2, is_open=False)], "abstain", ()),
    ],
)
def test_writes_are_read_as_a_maintainers_acts(writes, action, labels):
    answer = answer_after(*writes)
    assert (answer.answer, answer.labels) == (action, labels)


def test_a_label_can_count_as_a_close():
    assert answer_after(label("spam"), config=Config(labels=Labels(close=["spam"]))).answer == "close"


def test_neither_an_override_nor_the_agents_own_account_changes_the_answer():
    config = Config(agents=["github-actions"], overrides={1: "merge"})
    assert answer_after(close, config=config, author="github-actions[bot]").answer == "close"


def test_the_comments_that_stand_are_the_reason(monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", "a-secret-value")
    answer = answer_after(
        lambda session: session.delete_comment(session.add_comment(1, "At work")),
        lambda session: session.add_comment(1, "A duplicate, says a-secret-value"),
        lambda session: session.add_review(1, "COMMENTED", "See #2"),
    )
    assert answer.reason == "A duplicate, says ***\n\nSee #2"


def test_labels_past_the_limits_are_cut_and_the_repositorys_own_are_kept():
    answer = answer_after(label(*(f"label {n}" for n in range(30)), "zebra"), close)
    assert (answer.answer, answer.labels[0], len(answer.labels)) == ("close", "zebra", MAX_LABELS)


def test_a_kept_trace_is_masked_before_it_is_cut(monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", "s3cret" * 10)
    kept = keep_trace(Trace(requests=[f"{'x' * 190}{'s3cret' * 10}{'y' * 999}"] * 200))
    assert "s3cret" not in kept.requests[0]
    assert sum(map(len, kept.requests)) < 7000


def test_what_replay_ignores_does_not_make_a_benchmark_stale():
    assert rules_checksum(parse_config('replay.ignore = ["Notify"]')) == rules_checksum(parse_config(""))
