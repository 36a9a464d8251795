"""`triage --apply` acts only if a stored full result proves this very agent."""

import json
import subprocess
from pathlib import Path

import pytest
from support.artifacts import BASELINE
from support.builders import at
from support.github import fork
from support.living import LivingRepository, happening, story

from bot.storage.bundle import pack

TABLE = 'agents = ["github-actions[bot]"]\n[automate]\nclose = { precision = 0.95 }\n'
GOOD = "python:agent:good"
AGENT = """import rules
def good(task): return {"action": "close" if rules.SPAM in task["title"] else "merge"}
def bad(task): return {"action": "close", "labels": ["docs"]}
"""
NEW_PR = 101


@pytest.fixture
def living(github, cli, monkeypatch):
    """People closed the spam and merged the rest, which is the whole control group. The open PR is spam."""
    stories = [story(n, at(n), f"user{n}", "Buy now", happening("closed", at(n + 1))) for n in range(1, 7)]
    stories += [story(n, at(n / 10), f"user{n}", "Fix", happening("merged", at(9))) for n in range(10, 90, 10)]
    living = LivingRepository(github, [*stories, story(NEW_PR, at(60), "newcomer", "Buy now")], ["docs"])
    monkeypatch.setenv("GITHUB_TOKEN", "workflow")
    Path("paretobot.toml").write_text(TABLE)
    Path("agent.py").write_text(AGENT)
    Path("rules.py").write_text("SPAM = 'Buy'")
    living.move_to(at(50))
    cli("snapshot", "acme/widgets", "--no-diffs")
    living.move_to(at(60, minutes=1))
    return living


@pytest.fixture
def acts(cli, living):
    def check(*options):
        cli("triage", NEW_PR, "--apply", *options)
        assert not living.is_open(NEW_PR)

    return check


@pytest.fixture
def refusal(cli, living):
    def check(*options, code=2):
        output = cli("triage", NEW_PR, "--apply", *options, code=code).output
        assert living.writes == []
        return " ".join(output.split())

    return check


def edit_the_helper():
    Path("rules.py").write_text("SPAM = 'Buy n'")


def test_an_agent_that_was_never_evaluated_is_told_how_to_prove_itself(refusal):
    assert "It has no full try. To prove it, run `paretobot eval`" in refusal("--agent", GOOD)


def test_labels_need_proof_too(refusal):
    Path("paretobot.toml").write_text('[automate]\nlabels = { only = ["docs"], precision = 0.9 }')
    assert "not proven" in refusal("--agent", "python:agent:bad")


def test_an_empty_table_needs_no_proof(refusal):
    Path("paretobot.toml").write_text("")
    assert "allows nothing" in refusal("--agent", GOOD, code=0)


def test_a_run_that_writes_nothing_only_warns(cli, living):
    output = cli("triage", NEW_PR, "--agent", GOOD).output
    assert "With --apply, nothing would be done" in output and "Would close it." in output


def test_a_sample_is_no_proof(cli, refusal):
    cli("eval", "--agent", GOOD, "--sample", 2)
    assert "not proven" in refusal("--agent", GOOD)
    assert "full try" in refusal()
    assert "full try" in cli("init", "--triage", code=2).stderr


def test_a_refuted_promise_stops_it(cli, refusal):
    Path("paretobot.toml").write_text(TABLE + "since = 2020-01-01")
    assert "is refuted: 0 of 8" in " ".join(cli("eval", "--agent", "python:agent:bad").output.split())
    assert "is refuted: 0 of 8" in refusal()


def test_acts_below_the_tables_precision_stop_it(cli, refusal):
    cli("eval", "--agent", "python:agent:bad")
    assert "Only 6 of its 14 automated closes are right" in refusal()


def test_labels_below_the_tables_precision_stop_it(cli, living, refusal):
    living.stories[1]["events"].insert(0, happening("labeled", at(1, hours=1), label="docs"))
    cli("snapshot")
    Path("paretobot.toml").write_text('[automate]\nlabels = { only = ["docs"], precision = 0.9 }')
    cli("eval", "--agent", "python:agent:bad")
    assert "automated labels are right" in refusal()


def test_a_precision_that_is_within_noise_of_the_tables_does_not(cli, acts):
    Path("paretobot.toml").write_text(TABLE.replace("0.95", "0.5"))
    cli("eval", "--agent", "python:agent:bad")
    acts()


@pytest.mark.parametrize("more", [("--sample", 2), ("--no-stop-early",)])
def test_a_later_try_of_a_bad_agent_does_not_replace_the_proven_one(cli, acts, more):
    cli("eval", "--agent", GOOD, "--repeats", 2)
    cli("eval", "--agent", "python:agent:bad", *more)
    cli("init", "--triage")
    written = Path(".github/workflows/paretobot-triage.yml").read_text()
    assert f"--agent {GOOD}" in written and "--repeats 2" in written
    acts()


def test_an_agent_from_before_a_refresh_is_not_fallen_back_on(cli, living, refusal):
    cli("eval", "--agent", GOOD)
    cli("snapshot", "--horizon-days", 20)
    cli("eval", "--agent", "python:agent:bad", "--no-stop-early")
    assert "may not act" in refusal()


def test_the_agents_newest_result_decides(cli, monkeypatch, refusal):
    Path("rules.py").write_text("import os\nSPAM = os.environ['SPAM']")
    for spam in ("Buy", ""):
        monkeypatch.setenv("SPAM", spam)
        cli("eval", "--agent", GOOD, "--no-stop-early")
    assert "going by try 2" in refusal()


def test_a_try_that_came_with_the_checkout_does_not_choose_the_command(cli, refusal):
    cli("eval", "--agent", GOOD)
    subprocess.run("git init -q && git add -f .paretobot/tries/1", shell=True, check=True)
    assert "tracked by git" in refusal()


def test_a_try_keeps_no_secret_option(cli, refusal):
    cli("eval", "--agent", GOOD, "--cache-key", "token=synthetic")
    assert "synthetic" not in Path(".paretobot/tries/1/try.json").read_text()
    assert "No agent is remembered" in refusal()


def test_an_edited_agent_acts_again_after_a_try_even_with_the_same_answers(cli, acts, refusal):
    cli("eval", "--agent", GOOD)
    edit_the_helper()
    assert "is from before a change to" in refusal()
    cli("eval")
    acts()


class TestInAWorkflow:
    @pytest.fixture
    def store_baseline(self, cli, github, living, monkeypatch, tmp_path):
        def store(agent=GOOD, name=BASELINE, workflow="paretobot.yml"):
            cli("run", ".paretobot", "--agent", agent, "--out", tmp_path / "answers.jsonl")
            cli("score", ".paretobot", tmp_path / "answers.jsonl", "--out", tmp_path / "result.json")
            record = json.dumps({"schemaVersion": 1, "agentId": "agent", "benchmark": ".paretobot"}).encode()
            files = {"run.json": record, "result.json": (tmp_path / "result.json").read_bytes()}
            run = github.add_run("push", github.commit("main"), "main", workflow=workflow)
            return github.add_artifact(run, name, pack(files))

        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        return store

    @staticmethod
    def start_run(github, event="push", **how):
        github.add_run(event, github.commit("main"), "main", **how)["status"] = "in_progress"

    def test_the_baseline_proves_it_while_that_of_an_unrelated_commit_is_made(self, store_baseline, github, acts):
        store_baseline()
        self.start_run(github)
        acts("--agent", GOOD)

    def test_a_changed_agent_waits_for_its_baseline_and_then_acts(self, store_baseline, github, acts, refusal):
        store_baseline()
        edit_the_helper()
        self.start_run(github)
        assert "still being made" in refusal("--agent", GOOD, code=0)
        store_baseline()
        acts("--agent", GOOD)

    def test_it_waits_for_the_first_baseline(self, store_baseline, github, refusal):
        self.start_run(github)
        assert "still being made" in refusal("--agent", GOOD, code=0)

    def test_it_waits_for_a_workflow_of_any_name_that_made_the_last_baseline(self, store_baseline, github, refusal):
        store_baseline(workflow="agent.yml")
        edit_the_helper()
        self.start_run(github, workflow="agent.yml")
        assert "still being made" in refusal("--agent", GOOD, code=0)

    @pytest.mark.parametrize("how", [{"workflow": "tests.yml"}, {"event": "pull_request_target"}, {"source": fork(1)}])
    def test_it_does_not_wait_for_a_run_that_makes_no_baseline(self, store_baseline, github, refusal, how):
        store_baseline()
        edit_the_helper()
        self.start_run(github, **how)
        assert "from before a change" in refusal("--agent", GOOD)

    def test_a_try_does_not_stand_in_for_a_missing_baseline(self, store_baseline, cli, github, refusal):
        cli("eval", "--agent", GOOD)
        self.start_run(github, workflow="tests.yml")
        assert "run it on the default branch" in refusal("--agent", GOOD)

    def test_an_expired_baseline_fails(self, store_baseline, refusal):
        store_baseline()["expired"] = True
        assert "has expired" in refusal("--agent", GOOD)

    def test_a_bad_baseline_fails_even_while_another_is_made(self, store_baseline, github, refusal):
        store_baseline("python:agent:bad")
        self.start_run(github)
        assert "Only 6 of its 14" in refusal("--agent", "python:agent:bad")

    def test_a_second_agent_has_its_own_baseline(self, store_baseline, acts):
        store_baseline(name="paretobot-baseline-second")
        acts("--agent", GOOD, "--agent-id", "second")

    def test_a_missing_permission_is_named(self, store_baseline, github, refusal):
        github.fail("GET", "/actions/", 403)
        assert "actions: read" in refusal("--agent", GOOD, code=3)
