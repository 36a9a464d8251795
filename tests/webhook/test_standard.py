"""The bot judges a PR against the standard in the baseline's artifact."""

import pytest
from support.creep import TRUTHS, after, merge
from support.server import commented, finished
from support.workflows import QUIET


@pytest.fixture(autouse=True)
def _first_baseline(runner):
    runner.set_truth(TRUTHS)
    runner.push(after(0), **QUIET)


@pytest.mark.slow
def test_of_twelve_prs_that_each_lose_a_little_the_third_fails_at_the_latest(runner, github, propose):
    conclusions = []
    for number in range(1, 13):
        conclusions.append(github.check_on(propose(number, after(number))["head_sha"]).conclusion)
        merge(runner, number, after(number), **QUIET)
    assert conclusions[0] == "success"
    assert conclusions[2:] == ["failure"] * 10


def test_a_pr_that_the_bot_accepted_becomes_the_standard(runner, github, deliver, propose):
    propose(7, after(5))
    deliver(*commented(github, 7, "/paretobot accept it is worth it"))
    merge(runner, 7, after(5), **QUIET)
    assert github.check_on(propose(8, after(6))["head_sha"]).conclusion == "success"


def test_answers_from_before_the_agent_got_worse_are_not_praised(runner, github, deliver, propose):
    run = propose(7, after(0))
    runner.on_branch("schedule", after(12))
    deliver(*finished(run))
    assert github.check_on(run["head_sha"]) == ("failure", "error")
    assert "Re-run all jobs" in github.bodies(7)[-1]
