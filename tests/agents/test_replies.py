import pytest

from bot.agents.base import CallFailed
from bot.agents.replies import read_command_output, read_model_reply, read_reply
from bot.formats.proposals import Call, Proposal

TASK = {"workUnitId": "acme/widgets#7", "number": 7}


def test_a_reply_becomes_a_proposal_with_its_usage():
    proposal = read_reply(b'{"action": "Request changes", "reason": "no tests", "tokens": 5, "cost": 2}', TASK)
    assert proposal == Proposal("acme/widgets#7", "request_changes", "no tests", Call(tokens=5, cost=2))


def test_implausible_usage_is_left_out():
    assert read_reply(b'{"action": "merge", "tokens": "many", "cost": -1}', TASK).call == Call()


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (b'{"error": "out of credit"}', "out of credit"),
        (b'{"pr": 17, "action": "merge"}', "was asked about 7"),
        (b'{"action": "approve"}', "'approve' is unknown"),
        (b"merge", "unreadable answer"),
    ],
)
def test_a_bad_reply_fails_the_call(reply, said):
    with pytest.raises(CallFailed, match=said):
        read_reply(reply, TASK)


def test_a_commands_answer_is_its_last_object():
    assert read_command_output(b'{"action": "close"}\nlog\n{\n "action": "hold"\n}\n', TASK).answer == "hold"


def test_a_model_may_think_aloud_and_fence_its_answer():
    text = '<think>{"action": "close"}</think>```json\n{"action": "hold"}\n```'
    assert read_model_reply(text, TASK, tokens=None, cost=None).answer == "hold"
