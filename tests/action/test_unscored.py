"""The check of a labeller that cannot be scored, from end to end."""

import pytest
from support.github import fork
from support.unscorable import labeller_inputs


@pytest.fixture(autouse=True)
def baseline(runner):
    return runner.push(**labeller_inputs(runner, "size/XL"))


def test_the_baseline_run_passes_without_a_score(baseline):
    assert baseline.code == 0
    assert "cannot be scored" in baseline.summary
    assert "%" not in baseline.summary


def test_a_scheduled_run_passes_although_the_answers_moved(runner):
    assert runner.on_branch("schedule", **labeller_inputs(runner, "size/L")).code == 0


def test_the_same_answers_pass(runner):
    step = runner.pull_request(7, **labeller_inputs(runner, "size/XL"))
    assert (step.code, step.outputs["verdict"]) == (0, "unchanged")


def test_a_change_fails_until_it_is_accepted(runner):
    step = runner.pull_request(7, **labeller_inputs(runner, "size/L"))
    assert (step.code, step.outputs["verdict"]) == (1, "not_evaluated")
    assert "/paretobot accept" in step.summary
    runner.issue_comment(7, "/paretobot accept as intended")
    assert runner.rerun(step).code == 0


def test_the_relay_shows_a_forks_change(runner, github):
    github.open_pull(7, fork(1))
    step = runner.pull_request(7, **labeller_inputs(runner, "size/L"))
    assert runner.workflow_run(step.run).outputs["verdict"] == "not_evaluated"
    assert "differs on 60 past PRs" in github.bodies(7)[-1]
