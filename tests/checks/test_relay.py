"""The relay: a trusted workflow comments from the artifact that a fork's run stored."""

import pytest
from support.artifacts import artifact_of, tamper
from support.comments import only_comment, verdict_of, verdicts_on
from support.github import fork
from support.workflows import BAD, GOOD


@pytest.fixture
def forked(runner, github):
    """The step that scored a regression in PR 7, which comes from a fork."""
    runner.push(GOOD)
    github.open_pull(7, fork(1), "patch-1")
    return runner.pull_request(7, BAD)


def test_a_forks_verdict_is_relayed_as_self_reported(runner, github, forked):
    assert runner.workflow_run(forked.run).code == 0
    assert verdicts_on(github, 7) == ["regressed"]
    assert "self-reported" in only_comment(github, 7)


def test_a_fork_cannot_choose_the_pr_that_gets_the_comment(runner, github, forked):
    github.open_pull(8, fork(2), "patch-1")
    tamper(github, forked, "run.json", lambda record: record.update(prNumber=8, number=8))
    runner.workflow_run(forked.run)
    assert verdicts_on(github, 7) == ["regressed"]
    assert github.bodies(8) == []


def test_a_forks_figures_are_computed_again(runner, github, forked):
    tamper(github, forked, "result.json", lambda result: result["report"]["macro"].update(recall=0.987))
    runner.workflow_run(forked.run)
    assert verdicts_on(github, 7) == ["regressed"]
    assert "98.7" not in only_comment(github, 7)


def test_the_template_comes_from_the_default_branch(runner, github, forked):
    github.files["own.j2"] = '{% extends "comment.md.j2" %}{% block footer %}from main{% endblock %}'
    (runner.workspace / "own.j2").write_text("from the fork")
    runner.workflow_run(forked.run, template="own.j2")
    assert "from main" in only_comment(github, 7)


@pytest.mark.parametrize("damage", ["oversized", "missing"])
def test_a_forks_unusable_artifact_never_leaves_a_green_verdict(runner, github, damage):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    runner.workflow_run(runner.pull_request(7, GOOD).run)
    assert verdicts_on(github, 7) == ["unchanged"]

    github.push_to(7)
    step = runner.pull_request(7, GOOD)
    artifact = artifact_of(github, step)
    if damage == "oversized":
        artifact["size_in_bytes"] = 2**27
    else:
        del github.artifacts[artifact["id"]]
    runner.workflow_run(step.run)
    assert verdict_of(only_comment(github, 7)) in ("error", "pending")


def test_a_maintainers_run_outranks_a_later_run_without_secrets(runner, github):
    runner.push(GOOD)
    head = github.open_pull(7, fork(1))["head"]["sha"]
    runner.workflow_run(runner.pull_request(7, proposals="absent.jsonl").run)
    runner.on_branch("workflow_dispatch", GOOD, "paretobot/pr-7", head)
    runner.workflow_run(runner.pull_request(7, proposals="absent.jsonl").run)
    assert verdicts_on(github, 7) == ["unchanged"]


@pytest.fixture
def two_stale_comments(runner, github):
    github.open_pull(7, fork(1))
    for agent_id in ("a", "b"):
        runner.workflow_run(runner.pull_request(7, GOOD, agent_id=agent_id).run)
    github.push_to(7)


def test_the_relay_retracts_a_verdict_that_it_cannot_renew(runner, github, two_stale_comments):
    runner.workflow_run(runner.pull_request(7, GOOD, agent_id="a").run)
    assert verdicts_on(github, 7) == ["no_baseline", "pending"]


def test_a_missing_template_is_reported_in_every_agents_comment(runner, github, two_stale_comments):
    runner.workflow_run(runner.pull_request(7, GOOD, agent_id="a").run, template="absent.j2")
    first, second = github.bodies(7)
    assert "absent.j2" in first
    assert "absent.j2" in second
