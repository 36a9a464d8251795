"""The standard travels from baseline to baseline, so that small losses do not add up."""

import json

import pytest
from support.artifacts import files_of, tamper
from support.creep import TRUTHS, after, merge
from support.github import stamp


@pytest.fixture(autouse=True)
def first(runner):
    runner.set_truth(TRUTHS)
    return runner.push(after(0))


def standard_in(github, step):
    """The commit whose result is the standard for PRs on this baseline."""
    stored = files_of(github, step).get("standard.json")
    return json.loads(stored)["sha"] if stored else step.run["head_sha"]


@pytest.mark.slow
def test_of_twelve_prs_that_each_lose_a_little_the_third_fails_at_the_latest(runner):
    codes = []
    for number in range(1, 13):
        codes.append(runner.pull_request(number, after(number)).code)
        merge(runner, number, after(number))
    assert codes[0] == 0
    assert codes[2:] == [1] * 10


def test_a_pr_that_lowers_nothing_passes_below_the_standard(runner):
    runner.push(after(5))
    assert runner.pull_request(7, after(5)).code == 0


def test_a_better_result_becomes_the_standard(runner, github):
    better = runner.push(after(0, right_closes=60))
    assert standard_in(github, runner.push(after(1, right_closes=60))) == better.run["head_sha"]


def test_a_gain_within_noise_leaves_the_standard(runner, github, first):
    assert standard_in(github, runner.push(after(0, right_closes=44))) == first.run["head_sha"]


def test_a_new_benchmark_has_a_new_standard(runner, github):
    runner.push(after(1))
    runner.set_truth([*TRUTHS, "merge"])
    step = runner.push([*after(5), "merge"])
    assert standard_in(github, step) == step.run["head_sha"]


def test_an_accepted_pr_becomes_the_standard(runner):
    runner.pull_request(7, after(5))
    runner.issue_comment(7, "/paretobot accept it is worth it")
    merge(runner, 7, after(5))
    assert runner.pull_request(8, after(6)).code == 0


def test_an_acceptance_is_found_behind_a_commit_without_a_baseline(runner, github):
    runner.pull_request(7, after(5))
    runner.issue_comment(7, "/paretobot accept it is worth it")
    github.merge_pull(7)
    step = runner.push(after(5))
    assert standard_in(github, step) == step.run["head_sha"]


def test_a_strangers_acceptance_leaves_the_standard(runner, github, first):
    runner.pull_request(7, after(5))
    runner.issue_comment(7, "/paretobot accept please", "stranger")
    assert standard_in(github, merge(runner, 7, after(5))) == first.run["head_sha"]


def test_an_acceptance_of_an_earlier_head_leaves_the_standard(runner, github, first):
    runner.pull_request(7, after(5))
    runner.issue_comment(7, "/paretobot accept it is worth it")
    github.push_to(7)
    runner.pull_request(7, after(1)).run["created_at"] = stamp(minutes=1)
    assert standard_in(github, merge(runner, 7, after(1))) == first.run["head_sha"]


def test_unchanged_answers_need_no_search_for_an_acceptance(runner, github):
    runner.push(after(0))
    assert not [request for request in github.requests if request.path.endswith("/pulls")]


@pytest.mark.parametrize("path", ["/pulls$", "/zip$"])
def test_an_outage_stores_no_baseline_and_keeps_the_standard(runner, github, first, path):
    github.fail("GET", path, 503)
    assert runner.push(after(1)).code == 3
    github.interceptors.clear()
    assert standard_in(github, runner.push(after(1))) == first.run["head_sha"]


def test_a_token_that_cannot_read_prs_keeps_the_standard_and_says_so(runner, github, first):
    github.fail("GET", "/pulls$", 403)
    step = runner.push(after(1))
    assert "pull-requests: read" in step.log
    assert standard_in(github, step) == first.run["head_sha"]


def test_a_damaged_standard_fails_a_pr_and_is_replaced_with_a_warning(runner, github):
    tamper(github, runner.push(after(1)), "standard.json", lambda standard: standard.pop("answers"))
    assert runner.pull_request(7, after(1)).outputs["verdict"] == "not_comparable"
    assert "::warning::The last baseline could not be read" in runner.push(after(1)).log
    assert runner.pull_request(8, after(1)).code == 0
