"""`/paretobot` commands with the Action alone, and the re-run that turns the check green."""

import pytest
from support.artifacts import artifact_of
from support.github import ACCOUNTS, fork, stamp
from support.workflows import BAD, GOOD, TRUTHS

ACCEPT = "/paretobot accept fewer wrong closes"


@pytest.fixture
def failed(runner):
    runner.push(GOOD)
    return runner.pull_request(7, BAD)


def comment_with(github, text):
    return next(comment for _, comment in github.comments if text in comment["body"])


def test_accepting_starts_the_failed_run_again_and_it_passes(runner, github, failed):
    assert runner.issue_comment(7, ACCEPT).code == 0
    assert github.reruns == [failed.run["id"]]
    assert runner.rerun(failed).code == 0


def test_the_comment_says_who_accepted_and_why(runner, github, failed):
    runner.issue_comment(7, ACCEPT)
    assert "`keeper`" in github.bodies(7)[0]
    assert "fewer wrong closes" in github.bodies(7)[0]


def test_another_workflows_failure_is_not_run_again(runner, github, failed):
    other = github.add_run("pull_request", failed.run["head_sha"], "topic-7", workflow="tests.yml")
    other["conclusion"] = "failure"
    runner.issue_comment(7, ACCEPT)
    assert github.reruns == [failed.run["id"]]


def test_a_stranger_cannot_accept(runner, github, failed):
    runner.issue_comment(7, ACCEPT, "stranger")
    assert github.reruns == []
    assert runner.rerun(failed).code == 1


def test_a_later_push_is_not_covered(runner, github, failed):
    runner.issue_comment(7, ACCEPT)
    github.push_to(7)
    assert runner.pull_request(7, BAD).code == 1


def test_a_result_that_came_after_the_comment_is_not_accepted(runner, github, failed):
    artifact_of(github, failed)["created_at"] = stamp(minutes=1)
    runner.issue_comment(7, ACCEPT)
    assert "newer than that comment" in github.bodies(7)[-1]
    assert runner.rerun(failed).code == 1


def test_an_acceptance_carries_into_the_merge_queue(runner, failed):
    runner.issue_comment(7, ACCEPT)
    assert runner.merge_group(7, BAD).code == 0


def test_a_changed_benchmark_can_be_accepted(runner):
    runner.push(GOOD)
    runner.set_truth(["close", *TRUTHS[1:]])
    step = runner.pull_request(7, GOOD)
    assert step.code == 1
    runner.issue_comment(7, ACCEPT)
    assert runner.rerun(step).code == 0


def test_a_missing_baseline_is_accepted_under_the_runs_own_fail_on(runner):
    step = runner.pull_request(7, GOOD, fail_on="any")
    assert step.code == 1
    runner.issue_comment(7, ACCEPT)
    assert runner.rerun(step).code == 0


@pytest.mark.parametrize("inputs", [{"proposals": "absent.jsonl"}, {"answers": BAD}])
def test_a_fork_can_be_accepted(runner, github, inputs):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    step = runner.pull_request(7, **inputs)
    assert step.code == 1
    runner.issue_comment(7, ACCEPT)
    assert runner.rerun(step).code == 0


def test_an_error_cannot_be_accepted(runner, github):
    step = runner.pull_request(7, ["nonsense"])
    runner.issue_comment(7, ACCEPT)
    assert "Nothing was accepted" in github.bodies(7)[-1]
    assert runner.rerun(step, ["nonsense"]).code == 2


@pytest.mark.parametrize(
    "change",
    [
        {"body": "Looks good."},
        {"id": 1},
        {"user": {"login": "stranger", "type": "User"}},
        {"user": ACCOUNTS["app"]},
        {"created_at": "2020-01-01T00:00:00Z"},
    ],
)
def test_a_receipt_counts_only_if_a_writers_command_bears_it_out(runner, github, failed, change):
    runner.issue_comment(7, ACCEPT)
    comment_with(github, ACCEPT).update(change)
    assert runner.rerun(failed).code == 1


def test_a_damaged_receipt_is_ignored(runner, github, failed):
    runner.issue_comment(7, ACCEPT)
    receipt = comment_with(github, "<!-- receipt ")
    receipt["body"] = receipt["body"].replace("<!-- receipt ", "<!-- receipt A")
    assert runner.rerun(failed).code == 1


def test_a_refused_rerun_is_explained_and_the_acceptance_holds(runner, github, failed):
    github.fail("POST", "/rerun-failed-jobs$", 403, message="Unable to retry this workflow run")
    runner.issue_comment(7, ACCEPT)
    assert "close and reopen" in github.bodies(7)[-1]
    assert runner.pull_request(7, BAD).code == 0


@pytest.mark.parametrize(
    ("number", "text", "action"), [(7, "Try /paretobot help", "created"), (8, ACCEPT, "created"), (7, ACCEPT, "edited")]
)
def test_what_is_no_new_command_on_a_pr_is_passed_over(runner, github, failed, number, text, action):
    assert runner.issue_comment(number, text, action=action).code == 0
    assert github.rest_calls() == []


@pytest.mark.parametrize(("text", "reply"), [("help", "/paretobot accept REASON"), ("explain 31", "Truth: close")])
def test_a_question_is_answered_and_starts_no_run(runner, github, failed, text, reply):
    runner.issue_comment(7, f"/paretobot {text}")
    assert reply in github.bodies(7)[-1]
    assert github.reruns == []


def test_rerun_restores_the_comment_and_starts_the_failed_run(runner, github, failed):
    github.comments.clear()
    runner.issue_comment(7, "/paretobot rerun")
    assert "regressed" in github.bodies(7)[-1]
    assert github.reruns == [failed.run["id"]]


@pytest.mark.parametrize(
    ("text", "is_obeyed"),
    [
        ("Looks fine.\r\n/paretobot help", True),
        ("> /paretobot help", False),
        ("Write:\n```\n/paretobot help\n```", False),
        ("Try /paretobot help", False),
    ],
)
def test_a_command_may_start_any_line_that_is_not_quoted(runner, github, text, is_obeyed):
    github.open_pull(7)
    runner.issue_comment(7, text)
    assert bool(github.requests) == is_obeyed
