"""The Action judges the automated acts under `[automate]` as the PR leaves it."""

import pytest
from msgspec.json import encode
from support.automated import BY_WEAK_RULE, inputs, propose_config, set_up, table, truth

FORK = {"id": 2, "full_name": "stranger/widgets"}


@pytest.fixture(autouse=True)
def _base(runner, github):
    set_up(runner, github, table())


def test_the_comment_leads_with_what_would_happen_unattended(runner, github):
    assert runner.pull_request(7, **inputs(runner, raised=BY_WEAK_RULE)).code == 1
    [comment] = github.bodies(7)
    assert "unattended, the agent would close 168 PRs, 18 of them wrongly (was 154, with 4 wrong)." in comment[:400]
    assert "Newly wrong automated closes: `#174`, `#173`" in comment


def test_a_pr_that_only_lowers_the_threshold_is_no_refresh(runner, github):
    propose_config(github, 7, table(0.5))
    step = runner.pull_request(7, **inputs(runner))
    assert step.code == 1
    assert "fails on automated_closes" in step.log


def test_a_lower_threshold_can_be_accepted(runner, github):
    propose_config(github, 7, table(0.5))
    step = runner.pull_request(7, **inputs(runner))
    runner.issue_comment(7, "/paretobot accept it is worth it")
    assert runner.rerun(step).code == 0


def test_the_prs_own_gate_is_not_trusted(runner, github):
    propose_config(github, 7, 'fail-on = "never"\nscope = ["merge"]\ngate.watch = ["merge"]\n' + table(0.5, 0.5))
    assert runner.pull_request(7, **inputs(runner)).code == 1


@pytest.mark.parametrize(("config", "code"), [(table(0.8), 1), (f"# A comment.\n{table()}", 0)])
def test_a_refresh_must_leave_the_table_as_it_was(runner, github, config, code):
    refreshed = truth()
    del refreshed.truths[-1]
    (runner.workspace / ".paretobot/truth.json").write_bytes(encode(refreshed))
    propose_config(github, 7, config)
    step = runner.pull_request(7, **inputs(runner))
    assert (step.code, "is no refresh" in step.summary) == (code, bool(code))


@pytest.mark.parametrize("head", [table(0.5), table(0.5, more="since = 2025-01-01")])
def test_a_head_that_is_behind_is_not_blamed_for_the_older_threshold(runner, github, head):
    propose_config(github, 7, head)
    github.files_on[github.branches["main"]] = {"paretobot.toml": table(0.5)}
    runner.push(**inputs(runner))
    assert runner.pull_request(7, **inputs(runner)).code == 0


def test_a_merge_group_is_judged_by_its_own_table(runner, github, monkeypatch):
    commit = github.commit

    def commit_with_table(*arguments):
        sha = commit(*arguments)
        github.files_on[sha] = {"paretobot.toml": table(0.5)}
        return sha

    monkeypatch.setattr(github, "commit", commit_with_table)
    assert "fails on automated_closes" in runner.merge_group(7, None, **inputs(runner)).log


def test_the_relay_judges_a_forks_table(runner, github):
    propose_config(github, 7, table(0.5), source=FORK)
    runner.workflow_run(runner.pull_request(7, **inputs(runner)).run)
    [comment] = github.bodies(7)
    assert "18 of them wrongly" in comment
    assert "The check fails." in comment


def test_a_lower_promise_is_news(runner, github):
    propose_config(github, 7, table(precision=0.5))
    assert runner.pull_request(7, comment="changes", **inputs(runner)).code == 0
    assert "goes from 90.0% to 50.0%" in github.bodies(7)[0]


def test_a_scheduled_run_fails_when_the_confidences_drift(runner):
    (runner.workspace / "paretobot.toml").write_text(table())
    assert runner.on_branch("schedule", **inputs(runner, raised=BY_WEAK_RULE)).code == 1


@pytest.mark.parametrize(("confidence", "code"), [(0.5, 1), (0.8, 0)])
def test_a_manual_run_on_the_branch_is_judged_by_its_table(runner, github, confidence, code):
    propose_config(github, 7, table(confidence))
    head = github.pulls[7]["head"]
    step = runner.on_branch("workflow_dispatch", None, head["ref"], head["sha"], **inputs(runner))
    assert (step.code, "fails on automated_closes" in step.log) == (code, bool(code))


def test_comparing_again_by_hand_judges_the_prs_table(runner, github):
    propose_config(github, 7, table(0.5))
    runner.pull_request(7, comment="never", **inputs(runner))
    runner.on_branch("workflow_dispatch", pr_number=7, **inputs(runner))
    assert "18 of them wrongly" in github.bodies(7)[0]
