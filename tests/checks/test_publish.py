"""Each agent has one comment on a PR, and it is always about the newest commit."""

from copy import deepcopy

import pytest
from support.artifacts import BASELINE
from support.builders import full_entry, write_lines
from support.comments import only_comment, verdict_of, verdicts_on
from support.github import ACCOUNTS
from support.workflows import BAD, GOOD, SLIP, TRUTHS


@pytest.mark.parametrize("token", ["workflow", "app", "personal"])
def test_two_runs_leave_one_comment_in_few_requests(runner, github, token):
    for _ in range(250):
        github.add_artifact(github.add_run("push", github.commit("main"), "main"), BASELINE, b"older")
    runner.push(GOOD)
    for answers in (BAD, GOOD):
        runner.pull_request(7, answers, token=token)
        is_plain = answers == GOOD and token != "personal"
        # A failing run also reads the PR's files, and a personal token must ask whose it is.
        assert len(github.rest_calls()) <= (10 if is_plain else 11)
    assert verdict_of(only_comment(github, 7)) == "unchanged"


@pytest.mark.parametrize("token", ["workflow", "app", "personal"])
def test_a_persons_copy_of_the_marker_is_untouched_even_pages_away(runner, github, token):
    theirs = [f"<!-- paretobot agent {'0' * 40} -->\nquoted"] + ["chatter"] * 120
    for body in theirs:
        github.add_comment(7, body, {"login": "someone", "type": "User"})
    for answers in (BAD, GOOD):
        runner.pull_request(7, answers, token=token)
    assert github.bodies(7)[:-1] == theirs


def test_a_run_for_an_older_head_that_ends_last_changes_nothing(runner, github):
    runner.push(GOOD)
    older = deepcopy(github.open_pull(7))
    github.push_to(7)
    runner.pull_request(7, GOOD)
    before = github.bodies(7)
    assert runner.pull_request(7, BAD, pull=older).code == 1
    assert github.bodies(7) == before


def test_an_older_heads_failure_starts_no_comment_beside_a_newer_verdict(runner, github):
    older = deepcopy(github.open_pull(7))
    github.push_to(7)
    runner.pull_request(7, GOOD, agent_id="named")
    runner.pull_request(7, pull=older, proposals="absent.jsonl")
    assert len(github.bodies(7)) == 1


@pytest.mark.parametrize("rival_is_newer", [True, False])
def test_two_first_runs_that_race_leave_the_newest_heads_comment(runner, github, rival_is_newer):
    def rival(request):
        if request.verb == "POST" and request.path.endswith("/comments"):
            if rival_is_newer:
                github.push_to(7)
            head = github.pulls[7]["head"]["sha"] if rival_is_newer else "1" * 40
            github.add_comment(7, f"<!-- paretobot agent {head} -->\nrival", ACCOUNTS["workflow"])

    github.interceptors.append(rival)
    runner.pull_request(7, GOOD)
    (body,) = github.bodies(7)
    assert ("rival" in body) == rival_is_newer


@pytest.mark.parametrize("stored", [True, False])
def test_a_502_on_create_leaves_one_comment(runner, github, stored):
    github.fail("POST", "/comments$", 502, times=1, stored=stored)
    assert runner.pull_request(7, GOOD).code == 0
    assert len(github.bodies(7)) == 1


@pytest.mark.parametrize(("mode", "answers"), [("never", BAD), ("changes", GOOD)])
def test_the_comment_input_can_keep_a_pr_quiet(runner, github, mode, answers):
    runner.push(GOOD)
    runner.pull_request(7, answers, comment=mode)
    assert github.bodies(7) == []


def test_a_comment_on_changes_is_updated_when_the_change_is_undone(runner, github):
    runner.push(GOOD)
    assert runner.pull_request(7, SLIP, comment="changes").code == 0
    runner.pull_request(7, GOOD, comment="changes")
    assert verdicts_on(github, 7) == ["unchanged"]


@pytest.mark.parametrize(
    "inputs", [{"proposals": "absent.jsonl"}, {"proposals": "bad.jsonl"}, {"template": "bad.jsonl"}]
)
def test_a_failure_replaces_an_earlier_green_verdict(runner, github, inputs):
    write_lines(runner.workspace / "full.jsonl", [full_entry(1, subject="named")])
    runner.push(proposals="full.jsonl")
    assert runner.pull_request(7, proposals="full.jsonl").outputs["verdict"] == "unchanged"
    github.push_to(7)
    (runner.workspace / "bad.jsonl").write_text("{{ ##[error]x")
    step = runner.pull_request(7, **{"proposals": "full.jsonl", "fail_on": "never", **inputs})
    assert step.code == 2
    assert step.outputs["verdict"] == "error"
    assert verdicts_on(github, 7) == ["error"]
    assert "##[" not in step.log


def test_a_failure_that_names_no_agent_is_taken_over_by_the_first_result(runner, github):
    write_lines(runner.workspace / "full.jsonl", [full_entry(1, subject="named")])
    runner.pull_request(7, proposals="absent.jsonl")
    runner.pull_request(7, proposals="full.jsonl")
    assert verdicts_on(github, 7) == ["no_baseline"]


def test_a_check_that_fails_on_an_unchanged_verdict_is_news(runner, github):
    answers = [*TRUTHS[:-1], "abstain"]
    runner.set_truth([*TRUTHS[:-1], "label"])
    runner.push(answers)
    github.files["paretobot.toml"] = '[gate]\nfloors = { "hold.precision" = 0.9 }'
    step = runner.pull_request(7, [*answers[:-1], "hold"], comment="changes")
    assert step.code == 1
    assert verdicts_on(github, 7) == ["unchanged"]
