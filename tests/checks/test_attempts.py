"""Every reader takes a run's last attempt, though its artifact has the lower id, and whatever name it was given."""

import pytest
from support.artifacts import rerun_with_a_lower_id
from support.comments import verdicts_on
from support.github import fork, stamp
from support.workflows import BAD, GOOD


@pytest.fixture(autouse=True, params=[False, True], ids=["the name is free", "the name gets a 409"])
def names(request, github):
    github.keeps_names_across_attempts = request.param


def test_the_relay_comments_with_the_last_attempt(runner, github):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    step = rerun_with_a_lower_id(runner, runner.pull_request(7, GOOD), BAD)
    runner.workflow_run(step.run)
    assert verdicts_on(github, 7) == ["regressed"]


@pytest.mark.parametrize("distance", [0, 1])
def test_the_baseline_is_the_last_attempt(runner, github, distance):
    rerun_with_a_lower_id(runner, runner.push(BAD), GOOD)
    for _ in range(distance):
        github.commit("main")
    assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"


def test_the_trend_ends_with_the_last_attempt(runner, cli):
    runner.push(GOOD).run["created_at"] = stamp(days=-2)
    rerun_with_a_lower_id(runner, runner.push(BAD), GOOD)
    assert "No confirmed drift" in cli("trend", "acme/widgets", env={"GH_TOKEN": "personal"}).stdout
