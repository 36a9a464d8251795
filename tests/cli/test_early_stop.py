"""`eval` and `run --against` stop a worse agent early."""

import json
from pathlib import Path

import pytest
from support.serving import served
from support.stopping import FIRST_LOOK, TASKS, knowing_model, write_project

from bot.storage.tries import Tries

AGENT = ["--agent", "openai:small"]
RUN = ["run", ".paretobot", *AGENT, "--prompt", "bad.j2", "--out", "bad.jsonl"]


@pytest.fixture(autouse=True)
def model(cli, monkeypatch):
    write_project(Path())
    with served(knowing_model()) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.origin)
        monkeypatch.setenv("OPENAI_API_KEY", "synthetic-key")
        cli("eval", *AGENT, "--prompt", "good.j2")
        model.calls.clear()
        yield model


def first_try():
    tries = Tries(Path(".paretobot"))
    return tries.result_path(tries.require("1"))


def test_a_stopped_try_is_not_stored(cli):
    assert f"{FIRST_LOOK} of {TASKS} PRs were asked" in cli("eval", "--prompt", "bad.j2").stdout
    assert len(json.loads(cli("eval", "--list", "--format", "json").stdout)) == 1


def test_the_option_asks_only_the_rest_and_a_cached_try_does_not_stop(cli, model):
    cli("eval", "--prompt", "bad.j2", "--fail-on", "confirmed", code=1)
    assert "This is try 2" in cli("eval", "--no-stop-early").stderr
    assert "stopped" not in cli("eval", "--against", "1").output
    assert len(model.calls) == TASKS


def test_the_proposals_of_a_stopped_run_fail_and_are_no_baseline(cli):
    cli(*RUN, "--against", first_try(), code=1)
    cli("score", ".paretobot", "bad.jsonl", "--out", "bad.json", code=1)
    cli("compare", "last", "bad.json", "--fail-on", "never", "--format", "html", code=1)
    assert "stopped early" in cli("compare", "bad.json", "last", code=2).stderr


def test_a_mark_on_no_pr_of_the_benchmark_fails_too(cli):
    Path("odd.jsonl").write_text('{"pr": 999999, "action": "merge", "paretobot": {"stopped": true}}')
    cli("score", ".paretobot", "odd.jsonl", code=2)


def test_a_shard_asks_all_of_its_tasks(cli, model):
    cli(*RUN, "--against", first_try(), "--shard", "1/2")
    assert len(model.calls) == TASKS // 2
