"""A run keeps its answers, and only the right runs take them up."""

import gc
import json
import signal
from math import inf

import pytest
from support.github import fork
from support.model import FakeModel, completion
from support.serving import served
from support.workflows import GOOD, Runner

from bot.agents.model.agent import ModelAgent
from bot.formats.config import Config
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark

PAID = 5


class ModelWithCredit(FakeModel):
    credit = inf

    def handle(self, *request):
        self.credit -= 1
        if self.credit < 0:
            return 402, {}, b'{"error": {"message": "No credit is left."}}'
        return super().handle(*request)


class Project:
    def __init__(self, runner, model, benchmark):
        self.runner, self.model = runner, model
        self.inputs = {"agent": "openai:small", "benchmark": benchmark, "jobs": 1}
        runner.env |= {"OPENAI_BASE_URL": model.origin, "OPENAI_API_KEY": "synthetic-key"}

    def run(self, event, credit=inf):
        self.model.credit = credit
        if event == "pull_request":
            return self.runner.pull_request(7, **self.inputs)
        return self.runner.on_branch(event, **self.inputs)

    def fail(self, event):
        return self.run(event, PAID)


@pytest.fixture
def project(loopback, synthetic, tmp_path):
    with served(ModelWithCredit()) as model:
        yield Project(Runner(loopback, tmp_path), model, synthetic)


def kept(project):
    return [one for one in project.runner.fake.artifacts.values() if one["name"].startswith("paretobot-answers-")]


@pytest.mark.parametrize("event", ["push", "pull_request"])
def test_the_next_run_asks_only_what_is_missing(project, event):
    assert project.fail(event).code == 3
    project.model.calls.clear()
    log = project.run(event).log
    assert f"calls for {len(project.model.calls) + PAID:,} tasks" in log


def test_a_scheduled_run_takes_only_its_own_answers(project):
    failed = project.fail("schedule")
    assert "Earlier runs left" not in project.fail("schedule").log
    assert f"left {PAID} answers" in project.runner.rerun(failed).log


def test_answers_add_up_over_attempts(project):
    project.runner.fake.keeps_names_across_attempts = True
    failed = project.fail("push")
    project.model.credit = 1
    project.runner.rerun(failed)
    assert f"left {PAID + 1} answers" in project.fail("push").log


@pytest.mark.parametrize(
    "change",
    [
        {"event": "issue_comment"},
        {"head_repository": fork(1)},
        {"head_branch": "dependabot/pip/openai"},
        {"path": ".github/workflows/other.yml"},
    ],
)
def test_a_baseline_takes_no_answers_of_an_untrusted_run(project, change):
    project.fail("pull_request").run.update(change)
    assert "Earlier runs left" not in project.fail("push").log


def test_a_pull_request_takes_no_answers_of_a_fork(project):
    project.fail("pull_request").run.update(head_repository=fork(1))
    assert "Earlier runs left" not in project.fail("pull_request").log


def test_a_cancelled_run_keeps_its_answers(project, monkeypatch, caplog):
    ask = ModelAgent.ask

    async def ask_until_cancelled(agent, task):
        if len(project.model.calls) == PAID:
            signal.raise_signal(signal.SIGTERM)
        return await ask(agent, task)

    monkeypatch.setattr(ModelAgent, "ask", ask_until_cancelled)
    assert project.run("push").code == 130
    assert len(kept(project)) == 1
    gc.collect()  # asyncio logs a task's unhandled exception when the task is freed.
    assert "KeyboardInterrupt" not in caplog.text


def test_an_unchanged_agent_does_not_look_for_answers(project):
    project.run("push")
    project.run("pull_request")
    assert not [one for one in project.runner.fake.requests if "answers" in one.query.get("name", "")]
    assert len(kept(project)) == 1


def test_a_key_in_proposals_that_a_user_wrote_is_not_stored(project):
    runner = project.runner
    runner.push(GOOD)
    path = runner.workspace / "proposals.jsonl"
    lines = [json.loads(line) | {"reason": "with synthetic-key"} for line in path.read_text().splitlines()]
    path.write_text("\n".join(json.dumps(line) for line in lines))
    stored = (runner.workspace / runner.push(proposals=path.name).outputs["result-path"]).read_text()
    assert "with ***" in stored
    assert "synthetic-key" not in stored


def test_an_unchanged_agent_reuses_the_answers_to_unresolved_prs(project):
    made = freeze(synthetic_history(64), Criteria(keep_unresolved=True), Config())
    write_benchmark(project.inputs["benchmark"], made.snapshot, made.truth, made.diffs)
    project.model.script = lambda request: (200, completion('{"action": "close", "labels": ["bug"]}'))
    project.run("push")
    project.model.calls.clear()
    path = project.runner.workspace / project.run("pull_request").outputs["result-path"]
    assert project.model.calls == []
    assert json.loads(path.read_text())["unresolved"][0]["labels"] == ["bug"]


def test_a_forks_unchanged_pr_keeps_the_baselines_labels(project):
    runner = project.runner
    project.model.script = lambda request: (200, completion('{"action": "close", "labels": ["bug"]}'))
    project.run("push")
    runner.fake.open_pull(7, fork(1))
    runner.env = {"GITHUB_SERVER_URL": "https://github.com", "OPENAI_BASE_URL": project.model.origin}
    project.model.calls.clear()
    step = project.run("pull_request")
    units = json.loads((runner.workspace / step.outputs["result-path"]).read_text())["units"]
    assert project.model.calls == []
    assert all(unit["labels"] == ["bug"] for unit in units)
    assert runner.workflow_run(step.run).outputs["verdict"] == "unchanged"


def test_the_action_counts_unreadable_confidences(project):
    reply = completion('{"action": "merge", "confidence": 95}')
    project.model.script = lambda request: (200, reply) if len(project.model.calls) <= 2 else None
    assert "::warning::The agent's confidence could not be read on 2 PRs" in project.run("push").log


def test_the_action_says_what_it_spent(project):
    log = project.run("push").log
    assert f"This run spent {len(project.model.calls) / 1000:.4f} USD" in log


@pytest.mark.parametrize("event", ["push", "pull_request"])
def test_a_run_that_reaches_its_cost_cap_fails_and_is_resumed(project, event):
    project.inputs |= {"max_cost": 0.005, "fail_on": "never"}
    assert project.run(event).code == 3
    paid = len(project.model.calls)
    project.inputs["max_cost"] = 5
    assert 0 < paid <= 5
    assert f"left {paid} answers" in project.run(event).log
