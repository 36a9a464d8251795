"""Shared commits, runs that store nothing, and rate limits."""

import pytest
from support.comments import only_comment, verdicts_on
from support.github import APP_ID, fork
from support.server import finished, payload, private_key
from support.workflows import BAD, GOOD, QUIET

from bot.errors import RateLimitError
from bot.github.app import App, HeldError
from bot.webhook.database import Database
from bot.webhook.handlers import handle
from bot.webhook.jobs import CheckPull

WORKFLOW = "on: pull_request\njobs:\n  score:\n    steps:\n      - uses: acme/paretobot@v1\n"


@pytest.fixture(autouse=True)
def workflows(github):
    github.files[".github/workflows/paretobot.yml"] = WORKFLOW
    github.files[".github/workflows/lint.yml"] = WORKFLOW.replace("paretobot", "lint")


def empty_run(github, number, workflow="paretobot.yml", **state):
    head = (github.pulls.get(number) or github.open_pull(number))["head"]
    run = github.add_run("pull_request", head["sha"], head["ref"], head["repo"], workflow)
    run.update({"conclusion": "failure", **state})
    return run


@pytest.fixture
def shared_head(runner, github, propose):
    """PR 7 is worse and PR 8 is not, and their two branches are at one commit."""
    runner.push(GOOD)
    head = propose(7, BAD)["head_sha"]
    github.open_pull(8)["head"]["sha"] = head
    propose(8, GOOD)
    assert github.check_on(head).conclusion == "failure"
    return head


def test_a_shared_commit_gets_the_worst_verdict_and_each_pr_its_own_comment(github, shared_head):
    assert github.check_on(shared_head).conclusion == "failure"
    assert verdicts_on(github, 7) == ["regressed"]
    assert verdicts_on(github, 8) == ["unchanged"]


def test_closing_a_pr_sets_the_check_from_the_rest(github, deliver, shared_head):
    github.pulls[7]["state"] = "closed"
    deliver("pull_request", payload("closed", pull_request=github.pulls[7]))
    assert github.check_on(shared_head).conclusion == "success"


def test_a_push_sets_the_former_heads_check_from_the_rest(github, deliver, shared_head):
    github.push_to(7)
    deliver("pull_request", payload("synchronize", pull_request=github.pulls[7], before=shared_head))
    assert github.check_on(shared_head).conclusion == "success"


def test_a_second_base_does_not_replace_the_first_ones_failure(runner, github, propose):
    runner.push(GOOD)
    head = propose(7, BAD)["head_sha"]
    github.branches["release"] = github.branches["main"]
    runner.on_branch("push", BAD, branch="release")
    second = github.open_pull(8)
    second["head"] = github.pulls[7]["head"]
    second["base"]["ref"] = "release"
    propose(8, BAD)
    assert verdicts_on(github, 8) == ["unchanged"]
    assert github.check_on(head).conclusion == "failure"


def test_a_retargeted_pr_is_not_green_until_its_new_run_ends(runner, github, deliver, propose):
    runner.push(GOOD)
    head = propose(7, GOOD)["head_sha"]
    run = empty_run(github, 7, status="in_progress", conclusion=None)
    deliver("pull_request", payload("edited", pull_request=github.pulls[7], changes={"base": {}}))
    assert github.check_on(head) == ("failure", "pending")
    run.update(status="completed", conclusion="cancelled")
    deliver(*finished(run))
    assert github.check_on(head).conclusion == "success"


def test_a_baseline_on_the_default_branch_has_a_stacked_pr_checked_again(runner, github, deliver, propose):
    github.branches["lower"] = github.branches["main"]
    github.open_pull(7)["base"]["ref"] = "lower"
    propose(7, BAD)
    deliver(*finished(runner.on_branch("push", GOOD).run))
    assert any(request.path.endswith("/pulls/7") for request in github.requests)


@pytest.mark.parametrize("conclusion", ["failure", "cancelled", "success"])
def test_a_run_that_stored_nothing_is_an_error(github, deliver, conclusion):
    run = empty_run(github, 7, conclusion=conclusion)
    deliver(*finished(run))
    assert github.check_on(run["head_sha"]) == ("failure", "error")
    assert f"Run {run['id']} has ended" in only_comment(github, 7)


def test_an_empty_run_is_no_error_while_another_is_going(github, deliver):
    cancelled = empty_run(github, 7, conclusion="cancelled")
    empty_run(github, 7, status="in_progress", conclusion=None)
    deliver(*finished(cancelled))
    assert github.bodies(7) == []


def test_another_workflows_failure_is_ignored(github, deliver):
    deliver(*finished(empty_run(github, 7, "lint.yml")))
    assert github.checks == []


def test_a_merge_group_that_stored_nothing_fails(runner, github, deliver):
    github.open_pull(7)
    run = runner.merge_group(7, GOOD, **QUIET).run
    github.artifacts.clear()
    deliver(*finished(run))
    assert github.check_on(run["head_sha"]) == ("failure", "error")


def test_the_actions_relay_reports_a_run_that_stored_nothing(runner, github):
    github.open_pull(7, fork(1))
    runner.workflow_run(empty_run(github, 7))
    assert verdicts_on(github, 7) == ["error"]


def test_a_rate_limit_stops_a_job_that_is_under_way(app, github):
    under_way = app.repository(9, "acme/widgets")
    github.fail("GET", "/pulls/7", 403, headers={"Retry-After": "60"})
    with pytest.raises(RateLimitError):
        app.repository(9, "acme/widgets").pull(7)
    with pytest.raises(HeldError):
        under_way.default_branch()


def test_a_rate_limit_holds_the_installation_on_other_replicas(app, github, tmp_path):
    database = Database(f"sqlite:///{tmp_path}/shared.sqlite")
    github.fail("GET", "/pulls/7", 403, headers={"Retry-After": "60"})
    with pytest.raises(RateLimitError):
        handle(CheckPull(9, "acme/widgets", 7), app, database)
    github.requests.clear()
    with pytest.raises(HeldError):
        handle(CheckPull(9, "acme/widgets", 8), App(APP_ID, private_key(), github.origin), database)
    database.engine.dispose()
    assert github.requests == []
