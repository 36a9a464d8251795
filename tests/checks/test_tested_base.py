"""A stored result counts only against a base that its PR has."""

import pytest
from support.artifacts import tamper
from support.comments import only_comment
from support.github import fork, stamp
from support.workflows import BAD, GOOD


@pytest.mark.parametrize("claim", ["an older commit", "another branch's commit", "no commit"])
def test_a_fork_cannot_choose_its_base(runner, github, claim):
    older = runner.push(BAD).run["head_sha"]
    claims = {"an older commit": older, "another branch's commit": github.commit("side", older), "no commit": "f" * 40}
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    step = runner.pull_request(7, BAD)
    tamper(github, step, "run.json", lambda record: record.update(baseSha=claims[claim]))
    assert runner.workflow_run(step.run).outputs["verdict"] == "error"
    assert "another base" in only_comment(github, 7)


def test_a_fork_cannot_reach_an_old_base_by_branching_from_it(runner, github):
    older = runner.push(BAD).run["head_sha"]
    pull = github.open_pull(7, fork(1))
    runner.push(GOOD).run["created_at"] = stamp(minutes=-1)
    pull["base"]["sha"] = github.branches["main"]
    step = runner.pull_request(7, BAD)
    tamper(github, step, "run.json", lambda record: record.update(baseSha=older))
    assert runner.workflow_run(step.run).outputs["verdict"] == "error"


def test_a_forks_rerun_keeps_the_verdict_of_a_maintainers_manual_run(runner, github):
    runner.push(GOOD)
    pull = github.open_pull(7, fork(1))
    runner.push(BAD).run["created_at"] = stamp(minutes=-1)
    pull["base"]["sha"] = github.branches["main"]
    step = runner.pull_request(7, proposals="absent.jsonl")
    runner.on_branch("workflow_dispatch", BAD, "paretobot/pr-7", pull["head"]["sha"])
    assert runner.workflow_run(runner.rerun(step).run).outputs["verdict"] == "regressed"


@pytest.mark.parametrize("base_sha_follows", [False, True])
def test_a_fork_is_judged_against_the_commit_that_it_was_tested_on(runner, github, base_sha_follows):
    runner.push(BAD)
    pull = github.open_pull(7, fork(1))
    runner.push(GOOD)
    step = runner.pull_request(7, BAD)
    runner.push(BAD).run["created_at"] = stamp(minutes=1)
    if base_sha_follows:
        pull["base"]["sha"] = github.branches["main"]
    assert runner.workflow_run(step.run).outputs["verdict"] == "regressed"


def test_a_result_does_not_outlive_a_base_that_was_force_pushed_away(runner, github):
    start = github.branches["main"]
    pull = github.open_pull(7)
    runner.push(BAD)
    step = runner.pull_request(7, BAD)
    pull["base"]["sha"] = github.commit("main", start)
    assert runner.workflow_run(step.run).outputs["verdict"] == "error"
