import json

import pytest
from support.builders import event, pull
from support.outside import tool_file
from support.replay import session_of

from bot.replay.event import fired_event


@pytest.mark.parametrize(
    ("events", "action", "sender"), [([], "opened", "author"), ([event("ready", 10)], "ready_for_review", "keeper")]
)
def test_the_event_has_every_key_that_all_of_githubs_examples_have(events, action, sender):
    session = session_of(pull(*events))
    payload = fired_event(session, "pull_request").payload
    assert (payload["action"], payload["sender"]["login"]) == (action, sender)
    assert session.trace.stand_ins == []
    index = json.loads(tool_file("node_modules/@octokit/webhooks-examples/api.github.com/index.json").read_text())
    examples = next(one["examples"] for one in index if one["name"] == "pull_request")
    assert list(missing_keys(payload, [one for one in examples if one["action"] == action])) == []


def missing_keys(ours, examples, path=""):
    for key in set.intersection(*map(set, examples)):
        if key not in ours:
            yield path + key
        elif isinstance(ours[key], dict) and all(isinstance(one[key], dict) for one in examples):
            yield from missing_keys(ours[key], [one[key] for one in examples], f"{path}{key}.")


def test_a_pr_that_began_as_a_draft_can_be_opened_as_one():
    payload = fired_event(session_of(pull(event("ready", 10))), "pull_request", "opened").payload
    assert (payload["action"], payload["pull_request"]["draft"]) == ("opened", True)
