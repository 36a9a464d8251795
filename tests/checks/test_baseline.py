"""Which earlier result a PR is compared with, seen through the Action."""

import pytest
from support.artifacts import BASELINE, artifact_of, files_of, tamper
from support.comments import only_comment
from support.github import REPO, fork
from support.workflows import BAD, GOOD

from bot.storage.bundle import pack


def test_a_pr_pushed_twice_is_compared_with_main_both_times(runner, github):
    runner.push(GOOD)
    for _ in range(2):
        assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"
        runner.on_branch("push", BAD, "topic-7", github.pulls[7]["head"]["sha"])  # An unfiltered `on: push`.
        github.push_to(7)


def test_the_base_that_was_tested_is_used_and_named(runner, github):
    runner.push(BAD)
    github.open_pull(7)
    tested = runner.push(GOOD)
    assert runner.pull_request(7, GOOD).outputs["verdict"] == "unchanged"
    assert f"runs/{tested.run['id']}) on {tested.run['head_sha'][:7]}, the base itself" in github.bodies(7)[0]


@pytest.mark.parametrize(
    ("event", "source"), [("pull_request", fork(1)), ("push", fork(1)), ("workflow_run", REPO), ("issue_comment", REPO)]
)
def test_an_untrusted_artifact_on_main_is_skipped(runner, github, event, source):
    planted = files_of(github, runner.push(BAD))
    runner.push(GOOD)
    untrusted_run = github.add_run(event, github.commit("main"), "main", source)
    github.add_artifact(untrusted_run, BASELINE, pack(planted))
    assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"
    assert "Passed over" in only_comment(github, 7)


def test_expired_artifacts_fall_back_on_an_ancestor(runner, github):
    runner.push(GOOD)
    del github.blobs[artifact_of(github, runner.push(BAD))["id"]]  # This one is still listed as present.
    artifact_of(github, runner.push(BAD))["expired"] = True
    assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"
    assert "2 commits behind" in only_comment(github, 7)
    assert only_comment(github, 7).count("has expired") == 2


def test_when_every_artifact_has_expired_the_scores_stand_alone(runner, github):
    artifact_of(github, runner.push(GOOD))["expired"] = True
    step = runner.pull_request(7, BAD)
    assert step.code == 1
    assert step.outputs["verdict"] == "no_baseline"
    assert "To make a baseline" in step.summary
    assert "60.0%" in step.summary


def test_an_ancestor_is_found_among_many_artifacts_of_another_workflow(runner, github):
    runner.push(GOOD)
    for _ in range(130):
        github.add_artifact(github.add_run("push", github.commit("side"), "main", workflow="x.yml"), BASELINE, b"")
        github.commit("main")
    assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda result: result.update(schemaVersion=99), "schemaVersion"),
        (lambda result: result["report"]["perAction"].pop("hold"), "lacks hold"),
    ],
)
def test_an_unreadable_baseline_is_not_comparable(runner, github, change, cause):
    tamper(github, runner.push(GOOD), "result.json", change)
    step = runner.pull_request(7, GOOD)
    assert step.code == 1
    assert step.outputs["verdict"] == "not_comparable"
    assert cause in only_comment(github, 7)


def test_a_baseline_that_does_not_match_its_digest_is_not_used(runner, github):
    artifact_of(github, runner.push(GOOD))["digest"] = "sha256:" + "0" * 64
    step = runner.pull_request(7, GOOD)
    assert step.code == 1
    assert "digest" in step.summary


def test_a_baseline_file_replaces_the_artifact(runner, github):
    (runner.workspace / "base.json").write_bytes(files_of(github, runner.push(GOOD))["result.json"])
    runner.push(BAD)
    assert runner.pull_request(7, BAD, baseline="base.json").outputs["verdict"] == "regressed"
