"""What the Action does on each event that can start a workflow."""

import pytest
from support.artifacts import artifact_of
from support.comments import only_comment, verdict_of, verdicts_on
from support.github import fork
from support.workflows import BAD, GOOD


def test_a_fork_is_gated_without_writing(runner, github):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    step = runner.pull_request(7, BAD)
    assert step.code == 1
    assert step.outputs["verdict"] == "regressed"
    assert verdict_of(step.summary) == "regressed"
    assert step.log.count("::warning::") == 1
    assert github.comments == []


def test_dependabot_is_gated_without_writing_and_is_not_called_self_reported(runner, github):
    runner.push(GOOD)
    runner.env["GITHUB_ACTOR"] = "dependabot[bot]"
    step = runner.pull_request(7, GOOD, token="read-only")
    assert step.code == 0
    assert "read-only" in step.log
    runner.workflow_run(step.run)
    assert "self-reported" not in only_comment(github, 7)


def test_a_fork_without_a_key_is_not_evaluated_until_a_maintainer_runs_it(runner, github, synthetic):
    runner.push(GOOD)
    head = github.open_pull(7, fork(1))["head"]["sha"]
    step = runner.pull_request(7, agent="openai:model", benchmark=synthetic)
    assert step.code == 1
    assert step.outputs["verdict"] == "not_evaluated"

    runner.workflow_run(step.run)
    assert verdicts_on(github, 7) == ["not_evaluated"]
    assert f"{head}:refs/heads/paretobot/pr-7" in only_comment(github, 7)

    assert runner.on_branch("workflow_dispatch", BAD, "paretobot/pr-7", head).code == 1
    assert verdicts_on(github, 7) == ["regressed"]


def test_missing_proposals_without_secrets_are_not_evaluated_and_do_not_pass(runner, github):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    step = runner.pull_request(7, proposals="absent.jsonl")
    assert step.code == 1
    assert step.outputs["verdict"] == "not_evaluated"


@pytest.mark.parametrize(("answers", "code"), [(BAD, 1), (GOOD, 0)])
def test_a_merge_group_is_gated_against_its_base_with_no_comment(runner, github, answers, code):
    runner.push(GOOD)
    assert runner.merge_group(7, answers).code == code
    assert github.comments == []


def test_a_manual_run_on_a_prs_branch_compares_from_the_merge_base(runner, github):
    runner.push(GOOD)
    head = github.open_pull(7)["head"]
    runner.push(BAD)
    step = runner.on_branch("workflow_dispatch", BAD, head["ref"], head["sha"])
    assert step.code == 1
    assert artifact_of(github, step)["name"] == "paretobot-result-agent"
    assert verdicts_on(github, 7) == ["regressed"]


@pytest.mark.parametrize("event", ["workflow_dispatch", "schedule"])
def test_a_manual_or_scheduled_run_on_main_renews_the_baseline(runner, event):
    runner.push(BAD)
    runner.on_branch(event, GOOD)
    assert runner.pull_request(7, GOOD).outputs["verdict"] == "unchanged"


def test_a_manual_run_for_a_pr_judges_its_stored_answers_against_its_own_base(runner, github):
    tested = github.branches["main"]
    assert runner.pull_request(7, BAD).outputs["verdict"] == "no_baseline"
    runner.on_branch("push", GOOD, sha=tested)
    runner.push(BAD)
    stored = set(github.artifacts)
    step = runner.on_branch("workflow_dispatch", GOOD, pr_number="7")
    assert step.code == 0
    assert step.outputs["verdict"] == "regressed"
    assert verdicts_on(github, 7) == ["regressed"]
    assert set(github.artifacts) == stored


def test_an_empty_payload_falls_back_on_the_ref(runner, github):
    runner.push(GOOD)
    head = github.open_pull(7)["head"]
    merge = github.commit("merge", github.branches["main"], head["sha"])
    runner.step(github.add_run("pull_request", head["sha"], head["ref"]), merge, "refs/pull/7/merge", {}, BAD)
    assert verdicts_on(github, 7) == ["regressed"]


def test_pull_request_target_is_refused_in_favour_of_workflow_run(runner):
    step = runner.on_branch("pull_request_target", GOOD)
    assert step.code == 2
    assert "workflow_run" in step.log
