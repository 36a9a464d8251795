"""After a change of base, GitHub may hand a run the old test merge, and a re-run gets the old payload too."""

from copy import deepcopy

import pytest
from support.comments import only_comment, verdicts_on
from support.workflows import BETTER, GOOD, SLIP


@pytest.fixture
def stacked(runner, github):
    """PR 8 has passed on top of PR 7. The step keeps the payload that it had then."""
    runner.push(SLIP)
    github.branches["topic-7"] = github.open_pull(7)["head"]["sha"]
    step = runner.pull_request(8, GOOD, deepcopy(github.open_pull(8, into="topic-7")))
    assert step.outputs["verdict"] == "improved"
    return step


def retarget(runner, github, parent="squashed"):
    """Give `main` a better agent than PR 8 has, and make it the base of PR 8."""
    merged = [github.branches["topic-7"]] if parent == "merged" else []
    if parent != "open":
        github.commit("main", github.branches["main"], *merged)
    runner.on_branch("push", BETTER)
    github.pulls[8]["base"].update(ref="main", sha=github.branches["main"])


def edit_with_the_old_merge(runner, github, old, changes):
    sha, ref, _ = old.trigger
    run = github.add_run("pull_request", old.run["head_sha"], "topic-8")
    return runner.step(run, sha, ref, {"action": "edited", "changes": changes, "pull_request": github.pulls[8]}, GOOD)


@pytest.mark.parametrize("changed", ["base", "title"])
@pytest.mark.parametrize("parent", ["open", "merged", "squashed"])
def test_the_old_test_merge_is_not_judged(runner, github, stacked, parent, changed):
    retarget(runner, github, parent)
    assert edit_with_the_old_merge(runner, github, stacked, {changed: {}}).code == 2
    assert "close and reopen" in only_comment(github, 8)


def test_the_old_test_merge_is_not_judged_when_the_payloads_base_commit_lags(runner, github, stacked):
    retarget(runner, github)
    github.pulls[8]["base"]["sha"] = github.branches["topic-7"]
    assert edit_with_the_old_merge(runner, github, stacked, {"base": {}}).code == 2


@pytest.mark.parametrize("answers", [None, GOOD])
def test_a_rerun_from_before_the_change_is_not_judged(runner, github, stacked, answers):
    retarget(runner, github)
    assert runner.rerun(stacked, answers).code == 2
    assert verdicts_on(github, 8) == ["error"]


def test_a_run_that_waited_through_the_change_is_not_judged(runner, github, stacked):
    retarget(runner, github)
    run = github.add_run("pull_request", stacked.run["head_sha"], "topic-8")
    assert runner.step(run, *stacked.trigger, GOOD).code == 2


def test_the_relay_shows_the_error_and_not_the_old_verdict(runner, github, stacked):
    retarget(runner, github, "merged")
    step = edit_with_the_old_merge(runner, github, stacked, {"base": {}})
    assert runner.workflow_run(step.run).outputs["verdict"] == "error"


def test_a_new_test_merge_is_judged_against_the_new_base(runner, github, stacked):
    retarget(runner, github, "merged")
    assert runner.pull_request(8, GOOD, changes={"base": {}}).outputs["verdict"] == "regressed"


def test_an_old_rerun_takes_the_answers_for_the_new_base(runner, github, stacked):
    retarget(runner, github)
    runner.pull_request(8, BETTER)
    assert runner.rerun(stacked, GOOD).outputs["verdict"] == "unchanged"
