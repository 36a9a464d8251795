"""A run whose agent died makes no baseline."""

import pytest
from support.workflows import BAD, GOOD

DIED = GOOD[:3]


@pytest.mark.parametrize("status", ["failure", "cancelled"])
def test_a_run_whose_agent_failed_makes_no_baseline(runner, github, status):
    assert runner.push(GOOD, agent_status=status).code == 3
    assert github.artifacts == {}


@pytest.mark.parametrize("event", ["push", "schedule"])
def test_a_run_that_lost_most_of_its_entries_makes_no_baseline(runner, event):
    runner.push(GOOD)
    assert runner.on_branch(event, DIED).code == 3
    assert runner.pull_request(7, BAD).outputs["assessment"] == "worse"


def test_abstaining_is_not_dying(runner):
    runner.push(GOOD)
    assert runner.push([*DIED, *["abstain"] * 47]).code == 0


def test_an_agent_that_always_skipped_many_prs_keeps_making_baselines(runner):
    runner.push(GOOD[:20])
    assert runner.push(GOOD[:15]).code == 0


def test_a_manual_run_overrides_the_refusal(runner):
    runner.push(GOOD)
    runner.on_branch("workflow_dispatch", DIED)
    assert runner.pull_request(7, DIED).outputs["verdict"] == "unchanged"


def test_a_stored_baseline_of_a_failed_run_that_is_mostly_silent_is_passed_over(runner):
    runner.push(DIED).run["conclusion"] = "failure"
    step = runner.pull_request(7, BAD)
    assert step.outputs["verdict"] == "no_baseline"
    assert step.code == 1


def test_a_whole_baseline_survives_an_unrelated_failure_in_its_run(runner):
    runner.push(GOOD).run["conclusion"] = "failure"
    assert runner.pull_request(7, GOOD).outputs["verdict"] == "unchanged"


def test_the_weekly_workflows_baseline_replaces_the_pushs(runner):
    runner.push(BAD)
    runner.on_branch("schedule", GOOD).run["path"] = ".github/workflows/paretobot-weekly.yml"
    assert runner.pull_request(7, GOOD).outputs["verdict"] == "unchanged"
