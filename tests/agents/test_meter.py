import json
from pathlib import Path

import pytest
from support.agents import COMMAND, FUNCTION, entries, write_agent
from support.model import completion

from bot.agents.meter import Meter, charge, metering


def billed(figure="cost"):
    return [entry["paretobot"]["call"].get(figure) for entry in entries()]


@pytest.mark.parametrize("figure", ["7", -1, True, float("nan"), 10**400, None])
def test_an_implausible_figure_is_left_out(figure):
    with metering() as meter:
        charge(figure, figure)
    assert meter == Meter()


def test_a_fraction_of_a_token_is_left_out():
    with metering() as meter:
        charge(1.5, 1.5)
    assert meter == Meter(costs=[1.5])


def test_calls_that_overlap_are_billed_apart(calls):
    write_agent("return {'action': 'merge', 'tokens': task['number']}")
    calls(FUNCTION)
    assert billed("tokens") == [entry["pr"] for entry in entries()]


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION])
@pytest.mark.parametrize("fault", ["'error': 'no'", "'action': 'approve'"])
def test_a_failed_call_is_billed_for_each_attempt(calls, agent, fault):
    write_agent(f"return {{{fault}, 'cost': 0.25}} if task['number'] == 1 else {{'action': 'merge'}}")
    calls(agent)
    assert billed()[:2] == [0.75, None]


@pytest.mark.parametrize("reply", [completion("no JSON"), completion("", "length"), completion("") | {"choices": []}])
def test_a_models_answer_bears_the_cost_of_the_attempt_before_it(calls, model, reply):
    model.script = lambda request: (200, reply) if len(model.calls) == 1 else None
    calls("openai:small", "--jobs", "1")
    assert billed()[:2] == [0.002, 0.001]


def test_a_models_own_word_on_its_cost_is_ignored(calls, model):
    model.script = lambda request: (200, completion('{"action": "merge", "cost": 9}'))
    calls("openai:small")
    assert set(billed()) == {0.001}


def test_a_run_says_what_it_spent_on_repeats_and_retries(run, model):
    model.script = lambda request: (200, completion("no JSON")) if len(model.calls) == 1 else None
    said = run("openai:small", "--repeats", "2")
    count = len(entries()) * 2 + 1
    assert f"This run spent {count / 1000:.4f} USD. Requests with a known cost: {count}." in said


def test_a_run_that_stops_says_what_it_spent(run, model):
    model.script = lambda request: (200, completion("no JSON"))
    assert "This run spent 0.0060 USD" in run("openai:small", "--jobs", "1", code=3)


def test_a_run_from_the_cache_spends_nothing(run, model):
    run("openai:small")
    assert "spent" not in run("openai:small")


def test_the_cost_of_a_failed_call_reaches_the_result(cli, run, synthetic):
    write_agent("return {'action': 'nonsense' if task['number'] == 1 else 'merge', 'cost': 0.25}")
    run(FUNCTION)
    cli("score", synthetic, "p.jsonl", "--out", "r.json")
    result = json.loads(Path("r.json").read_text())
    prs = result["units"] + result.get("unresolved", [])
    assert [pr["call"]["cost"] for pr in prs if pr["answer"] == "failed"] == [0.75]


def test_a_command_that_exits_with_an_error_is_billed_for_what_it_printed(calls):
    write_agent(
        "if task['number'] == 1: print(json.dumps({'error': 'no', 'cost': 0.25})); sys.exit(1)",
        "return {'action': 'merge'}",
    )
    calls(COMMAND)
    assert billed()[0] == 0.75


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION])
@pytest.mark.parametrize(("given", "kept"), [("small-02", "small-02"), (7, None), ("two\nlines", None)])
def test_an_agents_reply_may_name_its_model(calls, agent, given, kept):
    write_agent(f"return {{'action': 'merge', 'model': {given!r}}}")
    calls(agent)
    assert set(billed("model")) == {kept}


def test_the_served_model_is_the_endpoints_word_and_not_the_models_own(calls, model):
    model.script = lambda request: (200, completion('{"action": "merge", "model": "huge"}') | {"model": "small-02"})
    calls("openai:small", "--repeats", "2")
    assert set(billed("model")) == {"small-02"}
