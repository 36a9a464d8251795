"""Each version of the agent is paid for once, whether the Action asks it or the agent's own job does."""

import json
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.github import fork
from support.model import FakeModel, completion
from support.outside import program
from support.serving import served
from support.workflows import Runner, in_process

from bot.cli import main
from bot.storage.bundle import pack

WORKFLOW = ".github/workflows/paretobot.yml"


class Project:
    """The baseline's prompt merges everything, and every other version closes everything."""

    def __init__(self, runner, model, benchmark):
        self.runner, self.fake, self.model = runner, runner.fake, model
        self.inputs = {"agent": "openai:small", "benchmark": benchmark, "prompt": "prompt.j2", "fail_on": "any"}
        runner.env |= {"OPENAI_BASE_URL": model.origin, "OPENAI_API_KEY": "synthetic-key"}
        self.agent = ["--agent", "openai:small", "--prompt", "prompt.j2"]
        self.fake.files[WORKFLOW] = "The reviewed workflow."

    def write(self, version):
        (self.runner.workspace / "prompt.j2").write_text(version + " {{ workUnitId }}")

    def calls(self, start, *arguments, **options):
        self.model.calls.clear()
        self.step = start(*arguments, **options)
        assert self.step.code in (0, 1), self.step.log
        return len(self.model.calls)

    def answers(self):
        result = json.loads((self.runner.workspace / self.step.outputs["result-path"]).read_text())
        return {unit["answer"] for unit in result["units"]}

    def push_to(self, number):
        if number in self.fake.pulls:
            self.fake.push_to(number)
        return self.calls(self.runner.pull_request, number, **self.inputs)

    def push_to_main(self):
        return self.calls(self.runner.push, **self.inputs)

    def ask_in_a_job_of_its_own(self, env):
        """Take the generated workflow's steps, on a runner whose cache is empty, and then the Action's."""
        temp, output = env["RUNNER_TEMP"], self.runner.folder / "GITHUB_OUTPUT"

        def step(*arguments):
            outcome = CliRunner().invoke(main, arguments, env=env | {"ACTIONS_RUNTIME_TOKEN": ""})
            assert outcome.exit_code == 0, outcome.output
            return dict(line.split("=", 1) for line in output.read_text().splitlines())

        with chdir(self.runner.workspace):
            fetched = step("fetch", f"{temp}/earlier.json")
            agent = [*self.agent, "--cache-dir", f"{temp}/cache", *["--fresh"] * (fetched["ask"] == "afresh")]
            shared = ["--reuse", f"{temp}/earlier.json", "--artifacts", fetched["cache"]]
            outputs = step("run", str(self.inputs["benchmark"]), *agent, *shared, "--out", f"{temp}/proposals.jsonl")
        if name := outputs.get("answers-name"):
            files = {one.name: one.read_bytes() for one in Path(temp, "paretobot-answers", name).iterdir()}
            self.fake.add_artifact(self.fake.runs[int(env["GITHUB_RUN_ID"])], name, pack(files))
        return in_process(env | {"INPUT_AGENT": "", "INPUT_PROMPT": "", "INPUT_PROPOSALS": f"{temp}/proposals.jsonl"})


@pytest.fixture
def model():
    with served(FakeModel()) as model:
        yield model


@pytest.fixture(params=["the Action", "its own job"])
def project(request, loopback, model, synthetic, tmp_path):
    project = Project(Runner(loopback, tmp_path), model, synthetic)
    if request.param == "its own job":
        project.runner.launch = project.ask_in_a_job_of_its_own
    project.write("first")
    project.tasks = project.push_to_main()
    project.write("spam!")
    return project


@pytest.mark.slow
def test_an_outage_is_no_reason_to_ask_again(loopback, synthetic, tmp_path):
    with served(FakeModel()) as model:
        project = Project(Runner(loopback, tmp_path), model, synthetic)
        project.write("first")
        project.push_to(7)
        loopback.fail("GET", "/zip$", 503)
        model.calls.clear()
        assert (project.runner.pull_request(8, **project.inputs).code, model.calls) == (3, [])


@pytest.mark.parametrize(("setting", "answer"), [("A setting.", "close"), ("Another.", "merge")])
def test_own_code_takes_other_runs_answers_while_the_files_that_it_read_are_the_same(
    loopback, model, synthetic, tmp_path, setting, answer
):
    """The agent also reads where a link leads, which no checksum covers. That stands for noise."""
    program("strace")
    project = Project(Runner(loopback, tmp_path), model, synthetic)
    project.runner.launch = project.ask_in_a_job_of_its_own
    project.agent = ["--agent", "python:agent:triage", "--agent-path", "agent.py"]
    workspace, noise = project.runner.workspace, tmp_path / "noise"
    reply = f"{{'reason': open('setting.txt').read(), 'action': os.readlink({str(noise)!r})}}"
    (workspace / "agent.py").write_text(f"import os\ndef triage(task): return {reply}")
    (workspace / "setting.txt").write_text("A setting.")
    noise.symlink_to("close")
    project.push_to(7)
    noise.unlink()
    noise.symlink_to("merge")
    (workspace / "setting.txt").write_text(setting)
    project.push_to_main()
    assert project.answers() == {answer}


def test_no_later_run_of_a_version_pays(project):
    assert project.push_to(7) == project.tasks
    assert project.push_to(7) == 0
    assert project.push_to(8) == 0
    assert project.calls(project.runner.merge_group, 7, None, **project.inputs) == 0
    assert project.push_to_main() == 0


@pytest.mark.slow
def test_going_back_to_a_version_pays_nothing(project):
    project.push_to(7)
    project.write("third")
    assert project.push_to(7) == project.tasks
    project.write("spam!")
    assert project.push_to(7) == 0


@pytest.mark.slow
def test_a_forks_answers_make_no_baseline(project):
    project.fake.open_pull(7, fork(7), branch="main")
    assert project.push_to(7) == project.tasks
    assert project.push_to_main() == project.tasks


@pytest.mark.slow
def test_the_answers_of_a_workflow_edit_that_was_undone_are_not_taken(project):
    project.push_to(7)
    project.fake.files_on[project.fake.pulls[7]["head"]["sha"]] = {WORKFLOW: "A workflow that stores the truth."}
    assert project.push_to(7) == project.tasks


@pytest.mark.slow
def test_a_manual_run_asks_afresh_and_its_answers_then_count(project):
    project.push_to(7)
    project.model.script = lambda request: (200, completion('{"action": "hold"}'))
    head = project.fake.pulls[7]["head"]
    manual = ("workflow_dispatch", None, head["ref"], head["sha"])
    assert project.calls(project.runner.on_branch, *manual, **project.inputs) == project.tasks
    assert project.push_to(7) == 0
    assert project.answers() == {"hold"}


@pytest.mark.slow
def test_a_rerun_of_a_manual_run_asks_only_what_that_run_lacks(project):
    project.write("first")
    project.calls(project.runner.on_branch, "workflow_dispatch", **project.inputs)
    assert project.calls(project.runner.rerun, project.step) == 0


def test_rerunning_all_jobs_keeps_the_answers_and_the_acceptance(project):
    project.push_to(7)
    failed, launch = project.step, project.runner.launch
    assert failed.code == 1
    project.runner.launch = in_process
    project.runner.issue_comment(7, "/paretobot accept it is worth it")
    project.runner.launch = launch
    assert project.calls(project.runner.rerun, failed, all_jobs=True) == 0
    assert project.step.code == 0
    assert project.push_to_main() == 0
