"""The weekly run asks a sample, and the rest only if that has moved."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.model import FakeModel, completion
from support.serving import served
from support.workflows import Runner, in_process

from bot.cli import main
from bot.formats.config import Config
from bot.formats.truth import Settled
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import read_truth, write_benchmark


class Project:
    """A model that is right until `is_worse` is set. With `shards`, it is asked in a job of its own."""

    def __init__(self, runner, model, benchmark, shards):
        self.runner, self.model, self.benchmark, self.shards = runner, model, benchmark, shards
        runner.env |= {"OPENAI_BASE_URL": model.origin, "OPENAI_API_KEY": "synthetic-key"}
        self.truths = {one.work_unit_id: one.action for one in read_truth(benchmark).truths if isinstance(one, Settled)}
        self.prompt = runner.workspace / "prompt.j2"
        self.prompt.write_text("<{{ workUnitId }}>")
        self.max_cost = None
        self.is_worse, self.served, self.reason = False, "small-01", "at first"
        model.script = self._answer

    def _answer(self, request):
        asked = request["messages"][-1]["content"].partition("<")[2].partition(">")[0]
        answer = {"action": "merge" if self.is_worse else self.truths.get(asked, "hold"), "reason": self.reason}
        return 200, completion(json.dumps(answer)) | {"model": self.served}

    def _agents_job(self, env):
        def invoke(*arguments):
            outcome = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
            assert outcome.exit_code == 0 or "cost cap" in outcome.output, outcome.output

        folder = self.runner.folder
        invoke("fetch", folder / "earlier.json")
        outputs = dict(line.split("=", 1) for line in Path(env["GITHUB_OUTPUT"]).read_text().splitlines())
        options = ["--sample-seed", outputs["sample-seed"]] if outputs.get("sample-seed") else []
        options += ["--fresh"] * (outputs["ask"] == "afresh")
        options += ["--agent", "openai:latest", "--prompt", self.prompt, "--reuse", folder / "earlier.json"]
        if self.max_cost:
            options += ["--artifacts", outputs["cache"], "--max-cost", self.max_cost / self.shards]
        for shard in range(1, self.shards + 1):
            paths = ["--cache-dir", folder / f"{outputs['cache']}-{shard}", "--out", folder / f"shard-{shard}.jsonl"]
            invoke("run", self.benchmark, "--shard", f"{shard}/{self.shards}", "--jobs", 4, *options, *paths)
        return in_process(env)

    def run(self, event="schedule"):
        """Play the generated workflows, and return the Action's last step."""
        self.model.calls.clear()
        runner, inputs = self.runner, {"benchmark": self.benchmark, "agent_id": "agent"}
        if not self.shards:
            inputs["max_cost"] = self.max_cost or ""
            return runner.on_branch(event, agent="openai:latest", prompt=self.prompt.name, jobs=4, **inputs)
        runner.launch = self._agents_job
        inputs["proposals"] = runner.folder / "shard-*.jsonl"
        step = runner.on_branch(event, stage="sample" if event == "schedule" else "", **inputs)
        if step.outputs["ask-rest"] == "true":
            return runner.step(step.run, *step.trigger, stage="rest", **inputs)
        return step

    def asked(self):
        return sorted(call["messages"][-1]["content"] for call in self.model.calls)

    def asked_each_once(self):
        return len(self.asked()) == len(set(self.asked())) == len(self.truths)

    def stored(self, name):
        return json.loads((self.runner.workspace / "paretobot-out/agent" / name).read_text())


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    made, folder = freeze(synthetic_history(130), Criteria(), Config()), tmp_path_factory.mktemp("weekly")
    write_benchmark(folder, made.snapshot, made.truth, made.diffs, made.histories)
    return folder


@pytest.fixture(params=[0, 2], ids=["prompt", "shards"])
def project(request, loopback, benchmark, tmp_path):
    with served(FakeModel()) as model:
        yield Project(Runner(loopback, tmp_path), model, benchmark, request.param)


def test_an_unmoved_sample_has_the_old_answers_stored_again(project):
    project.run("push")
    before, project.reason = project.stored("result.json"), "later"
    step = project.run()
    assert (step.code, len(project.asked())) == (0, 100)
    assert project.stored("result.json") == before
    assert f"asked 100 of {len(project.truths)} PRs afresh, for 1,200 tokens and 0.1000 USD" in step.summary


@pytest.mark.slow
def test_a_model_that_got_worse_is_asked_the_rest_and_fails_the_run(project):
    project.run("push")
    project.is_worse = True
    step = project.run()
    assert (step.code, project.asked_each_once()) == (1, True)
    assert project.stored("run.json")["epoch"] == step.run["id"]


@pytest.mark.slow
def test_a_baseline_that_is_stored_again_keeps_the_epoch_and_the_standard(project):
    project.run("push")
    project.is_worse = True
    fell = project.run()
    project.runner.fake.commit("main")
    project.run()
    assert project.stored("run.json")["epoch"] == fell.run["id"]
    assert project.stored("standard.json")["sha"] == fell.run["head_sha"]


@pytest.mark.slow
def test_each_week_has_another_sample(project):
    project.run("push")
    project.run()
    first = project.asked()
    project.run()
    assert project.asked() != first


@pytest.mark.slow
@pytest.mark.parametrize("change", ["served model", "agent", "manual run"])
def test_every_pr_is_asked_after_a_change(project, change):
    project.run("push")
    if change == "served model":
        project.served = "small-02"
    elif change == "agent":
        project.prompt.write_text("Judge <{{ workUnitId }}>")
    step = project.run("workflow_dispatch" if change == "manual run" else "schedule")
    assert (step.code, project.asked_each_once()) == (0, True)


@pytest.mark.slow
def test_without_a_baseline_every_pr_is_asked(project):
    assert (project.run().code, project.asked_each_once()) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("project", [0, 1], indirect=True)
def test_the_sample_and_the_rest_share_one_cost_cap(project):
    project.run("push")
    project.is_worse, project.max_cost = True, 0.105
    assert (project.run().code > 1, len(project.model.calls)) == (True, 105)
