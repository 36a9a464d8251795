"""The Action from push to comment, against the fake GitHub."""

import re
import time

import pytest
from support.artifacts import BASELINE, artifact_of
from support.comments import verdict_of, verdicts_on
from support.workflows import BAD, BETTER, GOOD


def test_a_push_stores_a_baseline(runner, github):
    step = runner.push(GOOD)
    assert step.code == 0
    assert artifact_of(github, step)["name"] == BASELINE
    assert verdict_of(step.summary) == step.outputs["verdict"]


def test_a_regression_fails_the_step_and_is_reported(runner, github):
    runner.push(GOOD)
    step = runner.pull_request(7, BAD)
    assert step.code == 1
    assert verdict_of(step.summary) == "regressed"
    assert verdicts_on(github, 7) == ["regressed"]


def test_a_fix_passes_and_edits_the_same_comment(runner, github, sleeps):
    runner.push(GOOD)
    broken = runner.pull_request(7, BAD)
    github.push_to(7)
    fixed = runner.pull_request(7, BETTER)
    assert fixed.code == 0
    assert verdicts_on(github, 7) == ["improved"]
    assert fixed.outputs["comment-url"] == broken.outputs["comment-url"]
    assert sleeps == []


def test_a_matrix_keeps_each_agents_comment_and_baseline(runner, github):
    runner.push(GOOD, agent_id="a")
    runner.on_branch("push", BAD, agent_id="ab")
    for agent_id in ("ab", "a", "A"):
        runner.pull_request(7, GOOD, agent_id=agent_id)
    assert verdicts_on(github, 7) == ["regressed", "unchanged", "no_baseline"]


def test_a_secondary_rate_limit_is_waited_out(runner, github, sleeps):
    runner.push(GOOD)
    github.fail("GET", "/runs$", 403, times=1, message="You have exceeded a secondary rate limit")
    assert runner.pull_request(7, GOOD).code == 0
    assert sleeps == [60]


def test_an_hourly_rate_limit_is_not_waited_out(runner, github, sleeps):
    runner.push(GOOD)
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3600)}
    github.fail("GET", "", 403, headers=spent, message="API rate limit exceeded")
    step = runner.pull_request(7, GOOD)
    assert step.code == 3
    assert "at most 120 s" in step.log
    assert sleeps == []


@pytest.mark.parametrize("path", ["/git/commits/", "/runs$", "/artifacts$", "/zip$", "^/blob/", "/comments$"])
def test_an_outage_is_exit_3_after_bounded_retries(runner, github, sleeps, path):
    runner.push(GOOD)
    github.fail(".*", path, 503)
    step = runner.pull_request(7, GOOD, fail_on="never")
    assert step.code == 3
    assert step.outputs.get("verdict") != "no_baseline"
    attempts = [request for request in github.requests if re.search(path, request.path)]
    assert len(attempts) > 1
    assert sum(sleeps) < 60
    assert "signed-secret" not in step.shown_log + step.summary


def test_a_token_that_cannot_comment_is_a_warning_with_the_yaml_to_add(runner):
    step = runner.pull_request(7, GOOD, token="read-only")
    assert step.code == 0
    assert "permissions:%0A  pull-requests: write" in step.log


def test_a_token_that_cannot_read_artifacts_is_an_error_with_the_yaml_to_add(runner, github):
    github.fail("GET", "/actions/", 403)
    step = runner.pull_request(7, GOOD)
    assert step.code == 3
    assert "permissions:\n  actions: read" in step.log
