"""Bad inputs are explained, and never leave an earlier verdict standing."""

import pytest
from support.comments import only_comment
from support.workflows import GOOD


@pytest.mark.parametrize(
    ("inputs", "message"), [({"fail_on": "sometimes"}, "fail-on"), ({"agent": "builtin:always-merge"}, "exactly one")]
)
def test_a_bad_input_is_explained(runner, inputs, message):
    step = runner.push(GOOD, **inputs)
    assert step.code == 2
    assert message in step.log


def test_a_bad_input_replaces_an_earlier_verdict(runner, github):
    runner.pull_request(7, GOOD)
    github.push_to(7)
    step = runner.pull_request(7, GOOD, jobs=0)
    assert step.code == 2
    assert step.outputs["verdict"] == "error"
    assert "`jobs`" in only_comment(github, 7)


def test_a_bad_pr_number_does_not_make_a_baseline_instead(runner, github):
    step = runner.on_branch("workflow_dispatch", GOOD, pr_number="seven")
    assert step.code == 2
    assert "pr-number" in step.log
    assert github.artifacts == {}


def test_a_choice_may_be_written_in_capitals(runner):
    assert runner.pull_request(7, GOOD, fail_on="ANY").code == 1
