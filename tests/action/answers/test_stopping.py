"""A worse change is stopped early, only where the gate would fail it, and then never passes."""

import pytest
from click.testing import CliRunner
from support.github import fork
from support.serving import served
from support.stopping import FIRST_LOOK, TASKS, knowing_model, marked, write_project
from support.workflows import GOOD, Runner

from bot.cli import main

INPUTS = {"agent": "openai:small"}


@pytest.fixture
def model():
    with served(knowing_model()) as model:
        yield model


@pytest.fixture
def project(loopback, model, tmp_path):
    runner = Runner(loopback, tmp_path)
    (runner.workspace / ".paretobot/truth.json").unlink()
    write_project(runner.workspace)
    runner.env |= {"OPENAI_BASE_URL": model.origin, "OPENAI_API_KEY": "synthetic-key"}
    runner.push(prompt="good.j2", **INPUTS)
    model.calls.clear()
    return runner


def worsen(project, **inputs):
    return project.pull_request(7, prompt="bad.j2", **INPUTS, **inputs)


def test_a_worse_change_fails_at_the_first_look(project, model):
    step = worsen(project)
    assert (step.code, len(model.calls)) == (1, FIRST_LOOK)
    assert f"{FIRST_LOOK} of {TASKS} PRs were asked" in step.summary


def test_a_rerun_asks_the_rest_and_pays_for_no_answer_twice(project, model):
    step = project.rerun(worsen(project))
    assert (step.outputs["assessment"], len(model.calls)) == ("worse", TASKS)


@pytest.mark.slow
def test_a_stopped_run_cannot_be_accepted(project):
    worsen(project)
    project.issue_comment(7, "/paretobot accept it is worth it")
    assert any("Nothing was accepted: the run was stopped" in one["body"] for _, one in project.fake.comments)


@pytest.mark.slow
@pytest.mark.parametrize("inputs", [{"fail_on": "never"}, {"stop_early": "never"}])
def test_every_pr_is_asked_where_the_inputs_say_so(project, model, inputs):
    worsen(project, **inputs)
    assert len(model.calls) == TASKS


@pytest.mark.slow
def test_the_apps_gate_counts_in_place_of_fail_on(project, model):
    worsen(project, fail_on="never", stop_early="app")
    assert len(model.calls) == FIRST_LOOK


@pytest.mark.slow
def test_an_accepted_commit_is_asked_whole(project):
    worsen(project, stop_early="never")
    project.issue_comment(7, "/paretobot accept it is worth it")
    assert worsen(project, settings="seed=1").code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inputs", "may_stop"),
    [
        ("", True),
        (", fail-on: never", False),
        (", fail-on: '${{ vars.GATE }}'", False),
        (", fail-on: '${{ vars.GATE }}', stop-early: app", True),
        (", baseline: other.json", False),
    ],
)
def test_fetch_gives_a_baseline_only_if_the_gating_step_would_stop(project, tmp_path, inputs, may_stop):
    workflow = project.workspace / ".github/workflows/paretobot.yml"
    workflow.parent.mkdir(parents=True)
    workflow.write_text("jobs: {gate: {steps: [{uses: acme/paretobot@v1, with: {agent-id: agent" + inputs + "}}]}}")
    project.launch = lambda env: (CliRunner().invoke(main, ["fetch", str(tmp_path / "a.json")], env=env).exit_code, "")
    step = project.pull_request(7)
    assert (step.code, "against" in step.outputs) == (0, may_stop)


def test_a_forks_mark_fails_the_relay_although_its_answers_are_good(runner):
    runner.push(GOOD)
    runner.fake.open_pull(7, fork(7))
    step = runner.pull_request(7, proposals=marked(runner, GOOD), fail_on="never")
    summary = runner.workflow_run(step.run).summary
    assert (step.code, "stopped early" in summary, "The check fails." in summary) == (1, True, True)


def test_a_stopped_run_makes_no_baseline(runner):
    step = runner.push(proposals=marked(runner, GOOD))
    assert (step.code, runner.fake.artifacts) == (2, {})
