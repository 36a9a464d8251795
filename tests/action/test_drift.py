"""The model behind an alias gets worse: the weekly run says so, and no PR is blamed or praised for it."""

import json

import pytest
from support.creep import TRUTHS, after
from support.model import FakeModel, completion
from support.serving import served
from support.workflows import BAD, GOOD, Runner

from bot.formats.truth import Settled
from bot.storage.benchmark import read_truth


class Alias:
    """A project whose model is always right, until it gets worse and merges everything."""

    def __init__(self, runner, model, benchmark):
        self.runner, self.model = runner, model
        self.inputs = {"agent": "openai:latest", "benchmark": benchmark, "prompt": "prompt.j2", "jobs": 1}
        runner.env |= {"OPENAI_BASE_URL": model.origin, "OPENAI_API_KEY": "synthetic-key"}
        self.write_prompt("")
        self.truths = {one.work_unit_id: one.action for one in read_truth(benchmark).truths if isinstance(one, Settled)}
        self.is_worse = False
        self.credit = None
        model.script = self._answer

    def write_prompt(self, words):
        (self.runner.workspace / "prompt.j2").write_text(f"{words}<{{{{ workUnitId }}}}>")

    def _answer(self, request):
        if self.credit is not None and len(self.model.calls) > self.credit:
            return 402, {"error": {"message": "No credit is left."}}
        asked = request["messages"][-1]["content"].partition("<")[2].partition(">")[0]
        action, name = ("merge", "small-02") if self.is_worse else (self.truths[asked], "small-01")
        return 200, completion(json.dumps({"action": action})) | {"model": name}

    def get_worse(self, event="schedule", **inputs):
        self.is_worse = True
        return self.runner.on_branch(event, **self.inputs, **inputs)

    def pull_request(self, **more):
        return self.runner.pull_request(7, **self.inputs, **more)


@pytest.fixture
def alias(loopback, synthetic, tmp_path):
    with served(FakeModel()) as model:
        project = Alias(Runner(loopback, tmp_path), model, synthetic)
        assert project.runner.push(**project.inputs).code == 0
        yield project


def test_the_weekly_run_fails_and_says_what_fell_and_which_model_was_served(alias):
    step = alias.get_worse()
    (annotation,) = (line for line in step.log.splitlines() if line.startswith("::error::"))
    assert step.code == 1
    for text in (annotation, step.summary):
        assert "Fell beyond noise" in text
        assert "changed from `small-01` to `small-02`" in text


def test_an_unrelated_pr_is_not_blamed(alias):
    alias.get_worse()
    alias.write_prompt("Please judge ")
    step = alias.pull_request()
    assert (step.code, step.outputs["verdict"]) == (0, "unchanged")


@pytest.mark.slow
@pytest.mark.parametrize("again", ["re-run", "edit"])
def test_a_heads_stored_answers_are_void(alias, again):
    alias.write_prompt("Please judge ")
    before = alias.pull_request()
    alias.write_prompt("")
    alias.get_worse()
    alias.write_prompt("Please judge ")
    step = alias.runner.rerun(before) if again == "re-run" else alias.pull_request(changes={"title": {}})
    assert step.outputs["verdict"] == "unchanged"


@pytest.mark.slow
def test_answers_given_since_are_still_reused(alias):
    alias.get_worse()
    alias.runner.push(**alias.inputs)
    alias.write_prompt("Please judge ")
    step = alias.pull_request()
    alias.model.calls.clear()
    assert alias.runner.rerun(step).code == 0
    assert alias.model.calls == []


@pytest.mark.slow
def test_an_unfinished_runs_answers_are_void(alias):
    alias.write_prompt("Please judge ")
    alias.credit = len(alias.model.calls) + 40
    assert alias.pull_request().code == 3
    alias.credit = None
    alias.write_prompt("")
    alias.get_worse()
    alias.runner.push(**alias.inputs)
    alias.write_prompt("Please judge ")
    assert alias.pull_request().outputs["verdict"] == "unchanged"


def test_a_rerun_does_not_score_the_proposals_files_of_before(runner):
    path = runner.workspace / "paid.jsonl"
    call = {"call": {"seconds": 1.5}}
    lines = [{"pr": number, "action": answer, "paretobot": call} for number, answer in enumerate(GOOD, 1)]
    path.write_text("\n".join(json.dumps(line) for line in lines))
    runner.push(GOOD)
    before = runner.pull_request(7, proposals=path.name)
    runner.on_branch("schedule", BAD)
    for _ in range(2):
        step = runner.rerun(before)
        assert step.outputs["verdict"] == "error"
        assert "Re-run all jobs" in step.summary
    path.write_text("\n".join(json.dumps(line | {"action": "merge"}) for line in lines))
    assert runner.rerun(before).outputs["verdict"] == "unchanged"


def test_answers_whose_baseline_an_outage_hid_are_not_void(runner, github):
    runner.push(GOOD)
    runner.on_branch("schedule", BAD)
    github.fail("GET", "/zip$", 503)
    step = runner.pull_request(7, BAD)
    github.interceptors.clear()
    assert (step.code, runner.rerun(step).code) == (3, 0)


def test_a_model_that_got_better_voids_older_answers_too(runner):
    runner.push(BAD)
    before = runner.pull_request(7, BAD)
    assert runner.on_branch("schedule", GOOD).code == 0
    assert runner.rerun(before).outputs["verdict"] == "error"


@pytest.mark.parametrize(("event", "fail_on"), [("workflow_dispatch", "confirmed"), ("schedule", "never")])
def test_a_run_that_may_not_fail_warns_and_resets_the_standard(runner, event, fail_on):
    runner.set_truth(TRUTHS)
    runner.push(after(0))
    step = runner.on_branch(event, after(5), fail_on=fail_on)
    assert step.code == 0
    assert "::warning::Asked afresh" in step.log
    assert runner.pull_request(7, after(6)).code == 0


def test_a_loss_within_noise_passes_the_weekly_run_whatever_fail_on_is(runner):
    runner.set_truth(TRUTHS)
    runner.push(after(0))
    assert runner.on_branch("schedule", after(1), fail_on="any").code == 0


def test_slow_drift_fails_against_the_standard(runner):
    runner.set_truth(TRUTHS)
    runner.push(after(0))
    assert 1 in [runner.on_branch("schedule", after(week)).code for week in (1, 2, 3)]


def test_the_failed_runs_baseline_is_used_although_its_agent_skips_many_prs(runner):
    runner.push([*GOOD[:15], *[None] * 15, *GOOD[30:]])
    worse = [*BAD[:15], *[None] * 15, *BAD[30:]]
    assert runner.on_branch("schedule", worse).code == 1
    assert runner.pull_request(7, worse).outputs["verdict"] == "unchanged"
