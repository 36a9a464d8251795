"""The `workflow:` kind, from the command line to the answers, in the real sandbox."""

import json
import shutil
from pathlib import Path

import pytest
from support.outside import SEARCH_PATH, program

from bot.agents.kinds.processes import Children
from bot.replay.workflow.act import why_no_act
from bot.storage.benchmark import read_truth

AGENT = "workflow:triage.yml"
COMMENT = 'GH_TOKEN=${{ github.token }} gh api "repos/$GITHUB_REPOSITORY/issues/${{ github.event.number }}/comments"'


def write_workflow(*steps, **filters):
    trigger = {"types": ["opened", "ready_for_review"], **filters}
    job = {"runs-on": "ubuntu-latest", "steps": steps}
    Path("triage.yml").write_text(json.dumps({"on": {"pull_request": trigger}, "jobs": {"triage": job}}))


@pytest.fixture
def ask(cli, synthetic, monkeypatch):
    program("bwrap"), program("act")
    monkeypatch.setenv("PATH", SEARCH_PATH)
    pr = next(one.work_unit_id.partition("#")[2] for one in read_truth(synthetic).truths if hasattr(one, "action"))

    def run(*options, agent=AGENT):
        done = cli("eval", synthetic, "--agent", agent, "--pr", pr, "--format", "json", *options)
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


def test_syntax_that_act_rejects_is_refused_before_the_first_task(ask, cli, synthetic, monkeypatch):
    write_workflow({"run": "true", "retries": 3})
    monkeypatch.delattr(Children, "start")
    said = " ".join(cli("eval", synthetic, "--agent", AGENT, code=2).stderr.split())
    assert "act cannot run the syntax of triage.yml" in said
    assert "retries" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trigger", "expected"),
    [
        ({"schedule": [{"cron": "0 3 * * *"}]}, "schedule 0 3 * * * "),
        ({"workflow_dispatch": {"inputs": {"pr": {}, "dry": {"type": "boolean"}}}}, "workflow_dispatch  false"),
    ],
)
def test_a_workflow_that_no_pr_starts_is_judged_on_the_tasks_pr(ask, trigger, expected):
    comment = COMMENT.replace("github.event.number", "inputs.pr || env.PARETOBOT_PR")
    said = "${{ github.event_name }} ${{ github.event.schedule }} ${{ inputs.dry }}"
    steps = [{"uses": "actions/checkout@v5"}, {"run": f"{comment} -f body='{said}'"}]
    Path("triage.yml").write_text(json.dumps({"on": trigger, "jobs": {"triage": {"runs-on": "x", "steps": steps}}}))
    assert ask()["reason"] == expected.strip()


@pytest.mark.slow
def test_a_changed_variable_or_action_makes_the_workflow_run_again(ask, monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("action")
    write_workflow({"uses": "actions/checkout@v5"}, {"uses": "acme/say@v1", "env": {"WORD": "${{ vars.GH_WORD }}"}})
    for first, second in [("a", "b"), ("a", "c"), ("d", "c")]:
        steps = [{"shell": "bash", "run": f"test -f triage.yml; {COMMENT} -f body={first}$WORD"}]
        (folder / "action.yml").write_text(json.dumps({"runs": {"using": "composite", "steps": steps}}))
        monkeypatch.setenv("GH_WORD", second)
        assert ask(f"--action=acme/say={folder}")["reason"] == first + second


@pytest.mark.slow
def test_act_runs_the_copy_as_github_would_run_the_original(ask, monkeypatch):
    shutil.copytree(Path(__file__).with_name("conformance"), ".github")
    monkeypatch.setenv("MODEL_KEY", "a-synthetic&key")
    monkeypatch.setattr("bot.replay.agent.can_trace", lambda: False)  # Probes would only repeat the run.
    reason = ask(agent="workflow:.github/workflows/triage.yml")["reason"]
    assert dict(line.partition("=")[::2] for line in reason.splitlines()) == {
        "own_action": "ran",
        "job_env": "Text ${{ secrets.MODEL_KEY }}",
        "job_env_in_step_env": "Text ${{ secrets.MODEL_KEY }}",
        "changed_env": "changed",
        "skipped_output": "",
        "called_outputs": "/no",
        "case": "0",
        "actor": "true true",
        "repository_id": "set",
        "workflow": ".github/workflows/triage.yml true",
        "tmp": "",
        "background": "/tmp/late",
        "secret": "30",
        "secret_on_disk": "0",
        "python_secret": "15",
    }, reason


@pytest.mark.slow
def test_a_job_that_always_runs_gives_its_answer_after_a_container_job(ask):
    label = {"needs": "greet", "if": "always()", "steps": [{"run": f"{COMMENT} -f body=Hello"}]}
    jobs = {"greet": {"container": "node"}, "label": label}
    Path("triage.yml").write_text(json.dumps({"on": "pull_request_target", "jobs": jobs}))
    Path("paretobot.toml").write_text('[replay]\nignore = ["greet"]\n')
    assert ask()["reason"] == "Hello"


@pytest.mark.slow
def test_a_container_job_that_would_start_fails_by_name(ask):
    steps = {"runs-on": "ubuntu-latest", "steps": [{"run": "true"}]}
    jobs = {"greet": steps | {"container": "node"}, "label": steps}
    Path("triage.yml").write_text(json.dumps({"on": "pull_request_target", "jobs": jobs}))
    assert "job greet: It has `container`" in " ".join(ask()["reason"].split())


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Install act (see https://nektosact.com/installation) and node" in why_no_act()
