"""Edits, misspelt inputs, and forks whose agent needs a key."""

import re

import pytest
from support.comments import only_comment
from support.github import fork
from support.model import FakeModel
from support.serving import served
from support.workflows import BAD, GOOD, Runner

TITLE_EDIT = {"title": {"from": "Old"}}


@pytest.mark.parametrize(("answers", "code"), [(BAD, 1), (GOOD, 0)])
def test_an_edit_gates_the_stored_answers_again(runner, answers, code):
    runner.push(GOOD)
    runner.pull_request(7, answers)
    assert runner.pull_request(7, proposals="absent.jsonl", changes=TITLE_EDIT).code == code


def test_an_edit_without_stored_answers_fails_and_a_rerun_of_all_jobs_mends_it(runner):
    runner.push(GOOD)
    step = runner.pull_request(7, proposals="proposals.jsonl.absent", changes=TITLE_EDIT)
    assert "Re-run all jobs" in step.log
    step.inputs["proposals"] = "proposals.jsonl"
    assert runner.rerun(step, GOOD).code == 0


@pytest.mark.parametrize(
    ("name", "nearest"), [("prompt_file", "prompt"), ("failon", "fail-on"), ("agentid", "agent-id")]
)
def test_an_unknown_input_is_refused_with_the_nearest_name(runner, name, nearest):
    step = runner.pull_request(7, GOOD, **{name: "x"})
    assert step.code == 2
    assert f"the nearest is `{nearest}`" in step.log


def test_a_prompt_that_would_never_be_used_is_refused(runner):
    assert runner.pull_request(7, GOOD, prompt="triage.j2").code == 2


class PromptProject:
    """A repository whose agent is a prompt, with a baseline on main. Only its own runs have the model's key."""

    def __init__(self, github, model, benchmark, folder):
        self.github = github
        self.model = model
        self.runner = Runner(github, folder)
        self.inputs = {"agent": "openai:small", "prompt": "p.j2", "benchmark": benchmark}
        github.files[".github/workflows/paretobot.yml"] = (
            "on: workflow_dispatch\njobs: {a: {steps: [{uses: acme/paretobot@v1}]}}"
        )
        self.write_prompt("{{ title }} {{ number }}")
        self.give_key(True)

    def write_prompt(self, text):
        (self.runner.workspace / "p.j2").write_text(text)

    def give_key(self, has_key):
        self.runner.env |= {"OPENAI_BASE_URL": self.model.origin, "OPENAI_API_KEY": "synthetic-key" if has_key else ""}
        self.model.needs_key = True

    def check_fork(self):
        self.github.open_pull(7, fork(1))
        self.give_key(False)
        return self.runner.pull_request(7, **self.inputs)


@pytest.fixture
def project(loopback, synthetic, tmp_path):
    with served(FakeModel()) as model:
        yield PromptProject(loopback, model, synthetic, tmp_path)


def test_an_edit_makes_no_model_call(project):
    project.runner.push(**project.inputs)
    project.write_prompt("Reworded: {{ title }}")
    project.runner.pull_request(7, **project.inputs)
    project.model.calls.clear()
    assert project.runner.pull_request(7, changes=TITLE_EDIT, **project.inputs).code == 0
    assert project.model.calls == []


def test_a_forks_change_to_the_prompt_fails_as_not_evaluated(project):
    project.runner.push(**project.inputs)
    project.write_prompt("{{ title }} is spam!")
    step = project.check_fork()
    assert step.outputs["verdict"] == "not_evaluated"
    assert step.code == 1


def test_a_fork_that_leaves_the_agent_alone_passes_even_if_a_call_failed_in_the_baseline(project):
    project.model.refused_prompts = "Fix logging 1"
    project.runner.push(**project.inputs)
    assert "1 failed" in project.runner.on_branch("schedule", **project.inputs).summary
    assert project.check_fork().code == 0


@pytest.mark.slow
@pytest.mark.parametrize(("prompt", "code"), [("{{ title }} is spam!", 1), ("Reworded: {{ title }}", 0)])
def test_the_advised_manual_run_and_rerun_give_a_fork_its_verdict(project, prompt, code):
    runner = project.runner
    runner.push(**project.inputs)
    project.write_prompt(prompt)
    step = project.check_fork()
    runner.workflow_run(step.run)
    advice = only_comment(project.github, 7)
    sha, branch = re.search(r"\+(\w+):refs/heads/([\w/-]+)", advice).groups()
    assert f"gh run rerun {step.run['id']} --failed" in advice

    project.give_key(True)
    runner.on_branch("workflow_dispatch", branch=branch, sha=sha, **project.inputs)
    project.give_key(False)
    adopted = runner.rerun(step)
    assert adopted.outputs["verdict"] != "not_evaluated"
    assert adopted.code == code


@pytest.mark.parametrize(("trigger", "is_offered"), [("issue_comment", True), ("push # issue_comment", False)])
def test_accepting_is_offered_at_once_only_where_a_workflow_takes_commands(runner, trigger, is_offered):
    workflow = runner.workspace / ".github/workflows/comment.yml"
    workflow.parent.mkdir(parents=True)
    workflow.write_text(f"on: {trigger}\njobs: {{a: {{steps: [uses: acme/paretobot@v1]}}}}")
    runner.push(GOOD)
    assert ("once the comment workflow" not in runner.pull_request(7, BAD).summary) == is_offered
