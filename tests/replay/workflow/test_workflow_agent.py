"""The `workflow:` kind, from the command line to the answers, in the real sandbox."""

import json
from pathlib import Path

import pytest
from support.outside import SEARCH_PATH, program

from bot.agents.kinds.processes import Children
from bot.replay.workflow.act import why_no_act
from bot.storage.benchmark import read_truth

AGENT = "workflow:triage.yml"
COMMENT = 'GH_TOKEN=${{ github.token }} gh api "repos/$GITHUB_REPOSITORY/issues/${{ github.event.number }}/comments"'


def write_workflow(*steps, runner="ubuntu-latest", **filters):
    trigger = {"types": ["opened", "ready_for_review"], **filters}
    job = {"runs-on": runner, "steps": steps}
    Path("triage.yml").write_text(json.dumps({"on": {"pull_request": trigger}, "jobs": {"triage": job}}))


@pytest.fixture
def ask(cli, synthetic, monkeypatch):
    program("bwrap"), program("act")
    monkeypatch.setenv("PATH", SEARCH_PATH)
    pr = next(one.work_unit_id.partition("#")[2] for one in read_truth(synthetic).truths if hasattr(one, "action"))

    def run(*options):
        done = cli("eval", synthetic, "--agent", AGENT, "--pr", pr, "--format", "json", *options)
        return json.loads(done.stdout)["units"][0]

    return run


def test_a_pr_that_the_filters_leave_out_abstains_without_a_process(ask, monkeypatch):
    write_workflow({"run": "exit 1"}, branches=["no-such-branch"])
    monkeypatch.delattr(Children, "start")
    assert ask()["answer"] == "abstain"


def test_a_missing_secret_is_named_before_the_first_task(ask, cli, synthetic, monkeypatch):
    write_workflow({"run": "echo ${{ secrets.MODEL_KEY }} ${{ secrets.GH_PAT }}"})
    monkeypatch.delattr(Children, "start")
    assert "environment: MODEL_KEY." in " ".join(cli("eval", synthetic, "--agent", AGENT, code=2).stderr.split())


@pytest.mark.slow
def test_a_failure_names_the_step_and_hides_the_secret(ask, monkeypatch):
    monkeypatch.setenv("WORD", "a-synthetic-secret")
    write_workflow({"name": "Ask the model", "run": "echo No credit for ${{ secrets.WORD }}; exit 3"})
    reason = ask()["reason"]
    assert "the step `Ask the model`" in reason
    assert "No credit for ***" in reason


@pytest.mark.slow
def test_a_job_that_act_skips_for_its_runner_is_a_failure(ask):
    write_workflow({"run": "true"}, runner="${{ format('ubuntu-{0}', 'slim') }}")
    assert ask()["answer"] == "failed"


@pytest.mark.slow
def test_a_changed_variable_or_action_makes_the_workflow_run_again(ask, monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("action")
    write_workflow({"uses": "actions/checkout@v5"}, {"uses": "acme/say@v1", "env": {"WORD": "${{ vars.GH_WORD }}"}})
    for first, second in [("a", "b"), ("a", "c"), ("d", "c")]:
        steps = [{"shell": "bash", "run": f"test -f triage.yml; {COMMENT} -f body={first}$WORD"}]
        (folder / "action.yml").write_text(json.dumps({"runs": {"using": "composite", "steps": steps}}))
        monkeypatch.setenv("GH_WORD", second)
        assert ask(f"--action=acme/say={folder}")["reason"] == first + second


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Install act (see https://nektosact.com/installation) and node" in why_no_act()
