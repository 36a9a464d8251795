"""Executes the conditions of the generated workflows with GitHub's evaluator, and their steps against the fake."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from support.github import fork
from support.outside import ROOT, program, tool_file
from support.workflows import GOOD, in_process

from bot.cli import main

OWN_CODE = ("--agent", "python:agent:triage", "--agent-path", "agent.py")
TITLE = {"title": {"from": "WIP"}}


@pytest.fixture(scope="module")
def evaluate():
    """Return the text of a value that holds expressions."""
    script = (ROOT / "tests/support/expressions.mjs").read_text()
    folder = tool_file("node_modules/@actions/expressions").parents[2]
    command = [program("node"), "--input-type=module", "--eval", script]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def ask(expression, contexts):
            print(json.dumps([expression, contexts]), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield lambda text, contexts: re.sub(r"\$\{\{(.*?)\}\}", lambda found: ask(found[1], contexts), text)


@pytest.fixture
def holds(evaluate):
    def check(condition, contexts):
        return evaluate("${{ !!(" + condition.removeprefix("${{").removesuffix("}}") + ") }}", contexts) == "true"

    return check


def generated(cli, *options, name="paretobot.yml"):
    cli("init", *options)
    return yaml.safe_load(Path(".github/workflows", name).read_text())


def event(action, *, number=7, file="paretobot.yml", changes=None, **pull):
    payload = {"action": action, "changes": changes, "pull_request": {"number": number, "state": "open", **pull}}
    ref = f"acme/widgets/.github/workflows/{file}@refs/pull/{number}/merge"
    return {"github": {"event": payload, "workflow": "paretobot", "workflow_ref": ref, "run_id": 1}, "inputs": {}}


@pytest.fixture
def survivors(evaluate):
    """Return the runs that finish, of events that all come while the first is running.

    A group has one run in progress and one pending. A newcomer replaces the pending one, and may cancel the other.
    """

    def queue(workflow, *events):
        running, pending = {}, {}
        for one in events:
            group = evaluate(workflow["concurrency"]["group"], one)
            if group not in running:
                running[group] = one
                continue
            pending[group] = one
            if evaluate(workflow["concurrency"]["cancel-in-progress"], one) == "true":
                running[group] = None
        return [one for one in (*running.values(), *pending.values()) if one]

    return queue


@pytest.fixture
def fetch(runner, tmp_path):
    """Run the step that fetches answers, in one of the runner's events. Return its outputs."""

    def launch(env):
        arguments = ["fetch", str(tmp_path / "earlier.json")]
        outcome = CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)
        return outcome.exit_code, outcome.output

    def run(start, *arguments, **options):
        runner.launch = launch
        step = start(*arguments, agent_id="agent", **options)
        runner.launch = in_process
        assert step.code == 0, step.log
        return step.outputs

    return run


def agents_step(workflow):
    return next(step for step in workflow["jobs"]["agent"]["steps"] if step.get("name") == "Run the agent")


def after(outputs):
    return {"steps": {"earlier": {"outputs": outputs}}}


def test_an_edit_that_replaces_a_pending_push_runs_the_agent(cli, survivors, holds, runner, fetch):
    workflow, edit = generated(cli, *OWN_CODE), event("edited", changes=TITLE)
    assert survivors(workflow, event("opened"), event("synchronize"), edit) == [edit]
    assert holds(workflow["jobs"]["agent"]["if"], edit)
    runner.push(GOOD)
    assert holds(agents_step(workflow)["if"], after(fetch(runner.pull_request, 7, changes=TITLE)))


def test_an_edit_waits_for_the_push_and_then_asks_nothing(cli, survivors, holds, runner, fetch):
    workflow, push, edit = generated(cli, *OWN_CODE), event("synchronize"), event("edited", changes=TITLE)
    assert survivors(workflow, push, edit) == [push, edit]
    runner.push(GOOD, agent_id="agent")
    runner.pull_request(7, GOOD, agent_id="agent")
    assert not holds(agents_step(workflow)["if"], after(fetch(runner.pull_request, 7, changes=TITLE)))


@pytest.mark.parametrize("later", [event("synchronize"), event("edited", changes={"base": {"ref": {"from": "old"}}})])
def test_a_push_or_a_new_base_cancels_the_run_in_progress(cli, survivors, later):
    assert survivors(generated(cli), event("opened"), later) == [later]


@pytest.mark.parametrize("other", [event("opened", file="second.yml"), event("opened", number=8)])
def test_a_copy_of_the_workflow_or_another_pr_cancels_nothing(cli, survivors, other):
    assert survivors(generated(cli), event("opened"), other) == [event("opened"), other]


@pytest.mark.parametrize("options", [OWN_CODE, ("--agent", "openai:m"), ("--bot",)])
def test_an_edit_of_a_merged_pr_starts_no_job(cli, holds, options):
    edit = event("edited", changes=TITLE, state="closed", merged=True)
    assert not any(holds(job["if"], edit) for job in generated(cli, *options)["jobs"].values())


@pytest.mark.parametrize("options", [OWN_CODE, ("--agent", "openai:m")])
@pytest.mark.parametrize(
    "contexts",
    [event("opened"), event("edited", state="closed", merged=False), {"github": {"event": {}}, "inputs": {}}],
)
def test_the_required_job_is_skipped_for_nothing_that_can_still_be_merged(cli, holds, options, contexts):
    job = generated(cli, *options)["jobs"]["paretobot"]
    assert holds(job["if"], contexts)
    assert "needs" not in job or "always()" in job["if"]


def test_the_action_passes_over_an_edit_of_a_merged_pr(runner, github):
    github.open_pull(7)
    github.merge_pull(7)
    assert runner.pull_request(7, changes=TITLE, agent="openai:m").code == 0
    assert github.bodies(7) == []


def test_an_edit_of_a_closed_pr_makes_no_call_and_no_comment_and_does_not_pass(cli, holds, runner, github):
    assert not holds(generated(cli, *OWN_CODE)["jobs"]["agent"]["if"], event("edited", state="closed"))
    github.open_pull(7)["state"] = "closed"
    step = runner.pull_request(7, changes=TITLE, agent="openai:m")
    assert (step.code, github.bodies(7)) == (2, [])
    assert "Reopen it" in step.log


@pytest.mark.parametrize(("name", "fresh"), [("schedule", "yes"), ("workflow_dispatch", "yes"), ("push", "")])
def test_only_a_scheduled_or_manual_baseline_asks_afresh(cli, evaluate, runner, fetch, name, fresh):
    variable = agents_step(generated(cli, *OWN_CODE))["env"]["PARETOBOT_FRESH"]
    assert evaluate(variable, after(fetch(runner.on_branch, name))) == fresh


def test_a_command_on_a_later_line_starts_the_companion(cli, holds):
    job = generated(cli, name="paretobot-comment.yml")["jobs"]["slash-command"]
    payload = {"issue": {"pull_request": {}}, "comment": {"body": "Fine.\n/paretobot accept a trade"}}
    assert holds(job["if"], {"github": {"event": payload}})


def test_a_fork_fetches_the_baselines_answers_without_their_truth(runner, github, fetch, tmp_path):
    runner.push(GOOD, agent_id="agent")
    github.open_pull(7, fork(7))
    fetch(runner.pull_request, 7)
    answers = json.loads((tmp_path / "earlier.json").read_text())
    assert sorted(one["answer"] for one in answers) == sorted(GOOD)
    assert not any({"truth", "evidence"} & set(one) for one in answers)


def test_a_drift_gives_the_cache_new_keys(runner, fetch):
    runner.push(GOOD, agent_id="agent")
    before = fetch(runner.pull_request, 7)["cache"]
    runner.on_branch("schedule", ["merge"] * 50, agent_id="agent")
    assert fetch(runner.pull_request, 7)["cache"] != before


@pytest.mark.parametrize("asks_rest", ["true", "false"])
def test_the_weekly_run_has_the_rest_asked_only_where_the_action_says_so(cli, evaluate, holds, asks_rest):
    workflow = generated(cli, *OWN_CODE)
    job = workflow["jobs"]["paretobot"]
    of_job = evaluate(
        job["outputs"]["ask-rest"], {"steps": {job["steps"][-1]["id"]: {"outputs": {"ask-rest": asks_rest}}}}
    )
    value = workflow[True]["workflow_call"]["outputs"]["ask-rest"]["value"]
    outputs = {"ask-rest": evaluate(value, {"jobs": {"paretobot": {"outputs": {"ask-rest": of_job}}}})}
    rest = yaml.safe_load(Path(".github/workflows/paretobot-weekly.yml").read_text())["jobs"]["rest"]
    assert holds(rest["if"], {"needs": {"renew": {"outputs": outputs}}}) == (asks_rest == "true")
