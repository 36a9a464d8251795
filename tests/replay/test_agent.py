"""The `github:` kind, from the command line to the answers, in the real sandbox."""

import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.outside import program

from bot.formats.config import Config
from bot.history.select import Criteria
from bot.replay.sandbox.sandbox import Sandbox
from bot.snapshots.combine import combine
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import read_truth, write_benchmark

AGENT = "github:./triage.sh {pr}"
CLOSE = 'gh api -X PATCH "repos/$GH_REPO/pulls/$1" -f state=closed --silent'


def write_script(*lines):
    Path("triage.sh").write_text("\n".join(["#!/bin/sh", *lines, ""]))
    Path("triage.sh").chmod(0o755)


@pytest.fixture
def pr(synthetic):
    program("bwrap"), program("gh")
    return next(one.work_unit_id.partition("#")[2] for one in read_truth(synthetic).truths if hasattr(one, "action"))


@pytest.fixture
def ask(cli, synthetic, pr):
    """Return the PR's unit, its exchange, and what the run said."""

    def run(*options, benchmark=synthetic):
        done = cli("eval", benchmark, "--agent", AGENT, "--pr", pr, "--format", "json", *options)
        shown = json.loads(done.stdout)
        return shown["units"][0], shown["exchanges"][0], " ".join(done.stderr.split())

    return run


def test_a_scripts_writes_are_its_answer(ask, pr):
    write_script(
        'gh api "repos/$GH_REPO/issues/$PR_NUMBER/comments" -f "body=$PARETOBOT_REPLAY $GITHUB_EVENT_NAME" --silent',
        CLOSE,
        'echo done=1 >> "$GITHUB_OUTPUT" && cat "$GITHUB_EVENT_PATH"',
    )
    unit, exchange, said = ask()
    assert (unit["answer"], unit["reason"]) == ("close", "1 pull_request_target")
    assert exchange["trace"]["writes"] == ["commented: 1 pull_request_target", "closed"]
    assert f'"number":{pr},' in exchange["reply"][:50]
    assert "make it run again: triage.sh." in said


def test_an_agent_that_fails_after_a_write_has_answered(ask):
    write_script(CLOSE, "exit 3")
    unit, _, said = ask()
    assert (unit["answer"], unit["call"]["trace"]["failure"]) == ("close", "exited with code 3")
    assert "failed after a write" in said


@pytest.mark.slow
@pytest.mark.parametrize(("end", "error"), [("exit 3", "exited with code 3"), ("sleep 60", "timed out")])
def test_an_agent_that_fails_without_a_write_is_a_failed_call_with_its_trace(ask, end, error):
    write_script('gh api "repos/$GH_REPO/traffic/views"', end)
    unit, exchange, _ = ask("--timeout", "5")
    assert unit["answer"] == "failed"
    assert error in unit["reason"]
    assert "traffic/views" in exchange["trace"]["unserved"][0]


def test_a_failure_quotes_a_cause_that_went_to_standard_output(ask):
    write_script("echo 'no model was named'", "exit 1")
    assert "no model was named" in ask()[0]["reason"]


def test_answers_hold_in_another_checkout_without_a_server(ask, synthetic, tmp_path, monkeypatch):
    write_script('gh api "repos/$GH_REPO/traffic/views"', "true")
    Path("paretobot.toml").write_text('replay.ignore = ["/repos/*/traffic/views"]')
    assert ask()[0]["answer"] == "abstain"
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "elsewhere"))
    Path("unrelated.py").write_text("")
    monkeypatch.setenv("HOSTNAME", "another")
    monkeypatch.setenv("MODEL_API_KEY", "another-key")
    monkeypatch.delattr(Sandbox, "open")
    _, _, said = ask(benchmark=shutil.copytree(synthetic, "copy"))
    assert "0 calls" in said
    assert "traffic/views" in said


@pytest.mark.parametrize("change", ["script", "variable", "rules", "host"])
def test_what_shapes_an_answer_makes_the_agent_run_again(ask, monkeypatch, change):
    write_script("true")
    ask()
    if change == "script":
        write_script(":")
    elif change == "variable":
        monkeypatch.setenv("MODEL", "another")
    elif change == "rules":
        Path("paretobot.toml").write_text('labels.close = ["spam"]')
    assert "1 call," in ask(*(["--allow-host", "models.test"] if change == "host" else []))[2]


def test_a_benchmark_without_history_says_how_to_get_it(cli, synthetic):
    write_script("true")
    (synthetic / "history.jsonl").unlink()
    assert "paretobot snapshot" in cli("eval", synthetic, "--agent", AGENT, code=2).stderr


def test_the_sandboxs_options_are_refused_for_other_agents(cli, synthetic):
    assert "Only github:" in cli("eval", synthetic, "--agent", "builtin:always-merge", "--no-sandbox", code=2).stderr


@pytest.mark.slow
def test_a_shard_of_several_repositories_is_repeated_with_a_new_session_each_time(cli, pr):
    histories = [replace(synthetic_history(24), repo=repo) for repo in ("acme/one", "acme/two")]
    made = combine([freeze(history, Criteria(limit=2), Config()) for history in histories], Config())
    write_benchmark(Path("both"), made.snapshot, made.truth, made.diffs, made.histories)
    write_script(
        'state=$(gh api "repos/$GH_REPO/pulls/$1" --jq .state)',
        'gh api "repos/$GH_REPO/issues/$1/comments" -f "body=$GH_REPO#$1 $state" --silent',
        CLOSE,
    )
    cli("run", "both", "--agent", AGENT, "--shard", "2/2", "--repeats", 2, "--out", "out.jsonl")
    entries = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [(one["reason"], one["paretobot"]["call"]["votes"]) for one in entries] == [
        (f"{task.work_unit_id} open", ["close", "close"]) for task in made.snapshot.tasks[1::2]
    ]
    assert {one["pr"].partition("#")[0] for one in entries} == {"acme/one", "acme/two"}


def test_a_file_outside_the_checkout_can_be_named_by_a_relative_path(ask, monkeypatch):
    write_script(CLOSE)
    Path("checkout").mkdir()
    monkeypatch.chdir("checkout")
    assert ask("--agent", "github:sh ../triage.sh {pr}")[0]["answer"] == "close"


def test_an_unrelated_change_costs_no_call_where_only_the_baseline_knows_the_own_files(cli, synthetic, pr, tmp_path):
    def run():
        options = ["--shard", "1/60", "--reuse", tmp_path / "earlier.json", "--out", tmp_path / "out.jsonl"]
        said = cli("run", synthetic, "--agent", AGENT, *options, "--cache-dir", tmp_path / "answers").stderr
        shutil.rmtree(tmp_path / "answers")
        entry = json.loads((tmp_path / "out.jsonl").read_text())
        answer = {"workUnitId": f"acme/widgets#{entry['pr']}", "answer": entry["action"], **entry["paretobot"]}
        (tmp_path / "earlier.json").write_text(json.dumps([answer]))
        return entry["action"], " 0 calls" in said

    (tmp_path / "earlier.json").write_text("[]")
    write_script(". ./rules")
    Path("rules").write_text("true")
    run()
    Path("README.md").write_text("Unrelated")
    assert run() == ("abstain", True)
    Path("rules").write_text(CLOSE)
    assert run() == ("close", False)


def test_where_nothing_can_be_observed_the_named_files_serve_and_the_run_says_so(ask, monkeypatch):
    monkeypatch.setattr("bot.replay.agent.can_trace", lambda: False)
    write_script(CLOSE)
    unit, _, said = ask()
    assert (unit["answer"], "only the named ones are today's" in said) == ("close", True)
