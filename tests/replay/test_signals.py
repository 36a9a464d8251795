"""`[answers]`: failed steps, statuses and comments as answers, and the advice that a failure comes with."""

import pytest
from support.builders import pull
from support.replay import session_of

from bot.agents.base import CallFailed
from bot.errors import InputError
from bot.formats.proposals import Call, Proposal
from bot.formats.trace import Trace
from bot.render.shared.text import printable
from bot.render.shared.traces import notices_on_replay
from bot.replay.answer import read_answer
from bot.replay.ending import Exit, conclude, read_script_exit
from bot.replay.messages import Unserved
from bot.replay.signals import FailedStep
from bot.scoring.replayed import check_started
from bot.snapshots.rules import rules_checksum
from bot.storage.config import parse_config

TASK = {"workUnitId": "acme/widgets#1", "availableLabels": []}
RULES = """
[answers]
close = ["comment: not accept [bots]?"]
request-changes = ["failed: Check the *", "failed: exit code 3", "status: title"]
merge = ["status: review is success"]
"""
TITLE = "Handle HTTP 404"


def failed(name="Check the title", output="No type in the title", **fields):
    return Exit(b"", "", failed_steps=(FailedStep("failed:", output, (name,), innermost=name, **fields),))


def comment(text):
    return lambda session: session.add_comment(1, text)


def status(name, state):
    def post(session):
        session.note_write(None, f"set the status {name} to {state}")
        session.posted["statuses/abc"].append({"context": name, "state": state, "description": None})

    return post


def check(name, conclusion):
    run = {"name": name, "conclusion": conclusion, "output": {"summary": None}}
    return lambda session: session.posted["check-runs"].append(run)


def call(*events, rules=RULES):
    """Each event is an exit or something that happens in the session."""
    session = session_of(pull(title=TITLE), config=parse_config(rules))
    for event in filter(callable, events):
        event(session)
    conclude(session, [one for one in events if isinstance(one, Exit)] or [Exit(b"", "")])
    answer = read_answer(session, TASK)
    answer.call = Call(trace=session.trace)
    return answer


def error_of(*events, rules=RULES):
    with pytest.raises(CallFailed) as raised:
        call(*events, rules=rules)
    return str(raised.value)


def pasted(advice):
    return "[answers]" + printable(advice).rpartition("  [answers]")[2]


@pytest.mark.parametrize(
    ("events", "action"),
    [
        ([failed()], "request_changes"),
        ([failed(output=f'No type in "{TITLE}"')], "request_changes"),
        ([read_script_exit(b"", 3)], "request_changes"),
        ([status("title", "failure")], "request_changes"),
        ([status("title", "failure"), failed("Lint")], "request_changes"),
        ([status("title", "failure"), status("title", "success")], "abstain"),
        ([status("title", "error")], "abstain"),
        ([check("Title", "action_required")], "request_changes"),
        ([check("review", "success")], "merge"),
        ([comment("We do NOT\naccept [bots]? Sorry.")], "close"),
        ([comment("We do not accept bs")], "abstain"),
        ([comment("not accept [bots]?"), failed()], "close"),
        ([lambda session: session.set_open(1, is_open=False), failed()], "close"),
        ([lambda session: session.set_labels(1, ["bug"]), failed()], "request_changes"),
    ],
)
def test_a_signal_counts_as_the_action_that_lists_it(events, action):
    assert call(*events).answer == action


def test_what_a_failed_step_printed_is_the_reason():
    assert call(failed()).reason == "No type in the title"


@pytest.mark.parametrize(
    "events",
    [
        [failed(output='  File "a.py", line 3, in main\nKeyError: 1')],
        [failed(output="Error: no\n    at run (/a/index.js:3:9)")],
        [failed(output="a.sh: line 1: lint: command not found")],
        [failed(code=137)],
        [failed(stage="Post")],
        [failed(), Exit(b"", "timed out")],
        [failed(), lambda session: session.note_refused("rules.test")],
        [failed(), lambda session: session.note_unserved(Unserved("GET /traffic"))],
        [failed(), lambda session: session.model_calls.note_request("POST /v1/messages")],
        [failed("Install the linter"), status("title", "failure")],
    ],
)
def test_a_crash_is_a_failed_call_with_no_advice_to_hide_it(events):
    for rules in (RULES, ""):
        error = error_of(*events, rules=rules)
        assert "[answers]" not in error
        assert "[replay]" not in error


@pytest.mark.parametrize("name", ["acme/lint@v6", 'say "no" \\ [x]? \x7f\u200b ##[a] 😀', "long " * 40])
def test_the_lines_that_a_failure_suggests_make_it_an_answer(name):
    rules = pasted(error_of(failed(name), rules=""))
    assert call(failed(name), rules=rules).answer == "request_changes"


def test_no_second_table_is_suggested():
    assert error_of(failed("Lint")).endswith('under `[answers]` in paretobot.toml:\n  "failed: Lint"')


@pytest.mark.parametrize(
    ("name", "earlier", "is_advised"),
    [("Notify Slack", ("Triage",), True), ("Notify Slack", ("actions/checkout@v5",), False), ("Triage", ("A",), False)],
)
def test_ignoring_is_advised_only_for_a_step_beside_the_agents_work(name, earlier, is_advised):
    assert ("[replay] ignore" in error_of(failed(name, earlier=earlier))) == is_advised


def test_a_run_suggests_a_fixed_comment_but_no_greeting_or_free_text():
    texts = ["<!-- bot -->\n@ann, #12 lacks tests.", "@bob, #7 lacks tests.", "A fine change."]
    (notice,) = notices_on_replay([call(comment("Welcome!"), comment(text), rules="") for text in texts])
    answers = [call(comment("Welcome!"), comment(text), rules=pasted(notice)).answer for text in texts]
    assert answers == ["request_changes", "request_changes", "abstain"]


def test_a_run_suggests_a_status_that_failed():
    (notice,) = notices_on_replay([call(status("title", state), rules="") for state in ("failure", "success")])
    assert notice.endswith('request-changes = ["status: title"]')


def test_a_step_that_fails_on_every_pr_gets_no_score():
    rejected = [call(failed())] * 20
    check_started([*rejected, Proposal("acme/widgets#2", "abstain", call=Call(trace=Trace()))], "benchmark")
    with pytest.raises(InputError, match="never passes"):
        check_started(rejected, "benchmark")


@pytest.mark.parametrize("entry", ["Check the title", "job: lint", "comment:"])
def test_an_entry_needs_a_kind_and_a_text(entry):
    with pytest.raises(InputError, match='is not "failed: STEP OR JOB"'):
        parse_config(f'answers.close = ["{entry}"]')


def test_answers_do_not_make_a_benchmark_stale():
    assert rules_checksum(parse_config(RULES)) == rules_checksum(parse_config(""))
