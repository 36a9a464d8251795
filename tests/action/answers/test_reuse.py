"""A re-run gates the stored answers again, and stores its own result whatever GitHub makes of the name."""

import pytest
from support.artifacts import artifact_of
from support.github import stamp
from support.model import FakeModel
from support.serving import served
from support.workflows import BAD, GOOD, Runner


def test_an_accepted_rerun_calls_no_model(loopback, tmp_path, synthetic):
    runner = Runner(loopback, tmp_path)
    with served(FakeModel()) as model:
        runner.env |= {"OPENAI_BASE_URL": model.origin, "OPENAI_API_KEY": "synthetic"}
        step = runner.pull_request(7, agent="openai:model", benchmark=synthetic, fail_on="any")
        assert step.code == 1
        assert model.calls
        model.calls.clear()
        runner.env["XDG_CACHE_HOME"] = str(tmp_path / "another-runner")
        runner.issue_comment(7, "/paretobot accept the first agent")
        assert runner.rerun(step).code == 0
        assert model.calls == []


def test_stored_answers_are_gated_against_the_base_that_they_were_tested_on(runner):
    runner.push(GOOD)
    step = runner.pull_request(7, BAD)
    runner.push(BAD)
    assert runner.rerun(step).outputs["verdict"] == "regressed"


def test_proposals_that_exist_are_scored_as_they_are(runner):
    runner.push(GOOD)
    step = runner.pull_request(7, BAD)
    assert runner.rerun(step, GOOD).outputs["verdict"] == "unchanged"


def test_without_stored_answers_a_rerun_scores_as_usual(runner, github, synthetic):
    step = runner.pull_request(7, agent="builtin:track-record", benchmark=synthetic)
    github.artifacts.clear()
    assert "The agent made" in runner.rerun(step).log


def test_another_agents_answers_are_not_taken(runner):
    runner.pull_request(7, GOOD, agent_id="a")
    step = runner.pull_request(7, proposals="absent.jsonl", agent_id="b")
    assert runner.rerun(step).code == 2


def test_a_name_that_is_taken_gets_the_attempts_number_and_is_still_read(runner, github):
    github.keeps_names_across_attempts = True
    runner.push(GOOD)
    step = runner.rerun(runner.pull_request(7, BAD), GOOD)
    assert step.outputs["artifact-name"] == "paretobot-result-agent.2"
    assert runner.workflow_run(step.run).outputs["verdict"] == "unchanged"


@pytest.mark.parametrize("distance", [0, 1])
def test_a_baseline_from_a_later_attempt_is_found(runner, github, distance):
    github.keeps_names_across_attempts = True
    runner.rerun(runner.push(BAD), GOOD)
    for _ in range(distance):
        github.commit("main")
    assert runner.pull_request(7, GOOD).outputs["verdict"] == "unchanged"


def test_the_newest_result_is_told_by_its_time_and_not_its_id(runner, github):
    runner.push(GOOD)
    step = runner.pull_request(7, BAD)
    artifact_of(github, step)["created_at"] = stamp(minutes=1)
    runner.rerun(step, GOOD)
    assert runner.workflow_run(step.run).outputs["verdict"] == "regressed"
