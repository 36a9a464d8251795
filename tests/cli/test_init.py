"""`init`, `action.yml`, the examples and the docs that must agree with them."""

import re
import subprocess
from pathlib import Path

import msgspec
import pytest
import yaml
from support.outside import ROOT, SEARCH_PATH, program

from bot.action.settings import Inputs

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = Path(".github/workflows/paretobot.yml")
WEEKLY = WORKFLOW.with_name("paretobot-weekly.yml")
SETUPS = {
    "builtin": [],
    "prompt": ["--agent", "openai:MODEL"],
    "own-code": ["--agent", "python agent/main.py", "--agent-path", "agent"],
    "shards": ["--agent", "openai:MODEL", "--shards", "4"],
    "bot": ["--bot", "--agent", "python:agent:triage", "--uses", "acme/paretobot@" + "a" * 40],
}


def gate_job(workflow):
    return list(workflow["jobs"].values())[-1]


def gate_inputs(workflow):
    return next(step["with"] for step in gate_job(workflow)["steps"] if "paretobot" in step["uses"])


def lint(*paths):
    for command in ([program("actionlint")], [program("zizmor"), "--offline"]):
        wanted = [path for path in paths if "zizmor" in command[0] or path.name != "action.yml"]
        done = subprocess.run([*command, *wanted], capture_output=True, text=True, check=False, cwd=ROOT)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", SETUPS)
def test_what_init_writes_is_least_privileged_and_uses_real_inputs(cli, golden, name):
    cli("init", *SETUPS[name])
    workflow = yaml.safe_load(WORKFLOW.read_text())
    assert set(workflow[True]) == {"push", "pull_request", "merge_group", "workflow_call", "workflow_dispatch"}
    for job in workflow["jobs"].values():
        if "write" in job["permissions"].values():
            assert name != "bot" and not any("run" in step for step in job["steps"])
    assert set(gate_inputs(workflow)) <= set(ACTION["inputs"])
    if name in ("prompt", "own-code", "shards"):
        golden(f"examples/{name}.yml", WORKFLOW.read_text())
        golden("examples/fork-comment.yml", WORKFLOW.with_name("paretobot-comment.yml").read_text())
        golden("examples/weekly.yml", WEEKLY.read_text())
    lint(*Path.cwd().glob(".github/workflows/*"))


def test_the_action_the_examples_and_our_own_workflows_pass_the_linters(tmp_path):
    readme = tmp_path / "readme.yml"
    readme.write_text(re.search("```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1])
    # The weekly example calls a file that exists only once `init` has run, so it is linted with that file above.
    examples = [path for path in ROOT.glob("examples/*.yml") if path.name != "weekly.yml"]
    lint(ROOT / "action.yml", readme, *examples, *ROOT.glob(".github/workflows/*"))


def test_the_step_that_init_writes_runs(cli, synthetic, tmp_path):
    Path("my agent.py").write_text("""print('{"action": "merge"}')""")
    cli("init", "--agent", "python -S 'my agent.py'", "--benchmark", synthetic.rename("b m"), "--shards", "9")
    (step,) = (one for one in yaml.safe_load(WORKFLOW.read_text())["jobs"]["agent"]["steps"] if "--shard" in str(one))
    env = {"PATH": SEARCH_PATH, "PARETOBOT_SHARD": "2", "RUNNER_TEMP": str(tmp_path)}
    subprocess.run(["bash", "-e", "-c", step["run"]], env=env, check=True)
    assert '"shard":[2,9]' in (tmp_path / "proposals-2.jsonl").read_text()


def test_only_the_command_job_can_start_runs_and_it_checks_out_nothing(cli):
    cli("init")
    jobs = yaml.safe_load(WORKFLOW.with_name("paretobot-comment.yml").read_text())["jobs"]
    assert [name for name, job in jobs.items() if job["permissions"]["actions"] == "write"] == ["slash-command"]
    assert len(jobs["slash-command"]["steps"]) == 1
    assert "paretobot" not in jobs


@pytest.mark.parametrize("name", SETUPS)
def test_the_required_job_is_never_skipped(cli, name):
    cli("init", *SETUPS[name])
    job = gate_job(yaml.safe_load(WORKFLOW.read_text()))
    assert job.get("if") == ("${{ always() }}" if "needs" in job else None)


@pytest.mark.parametrize("name", SETUPS)
def test_the_schedule_calls_the_main_workflow_with_the_permissions_of_its_gate(cli, name):
    cli("init", *SETUPS[name])
    weekly = yaml.safe_load(WEEKLY.read_text())
    assert set(weekly[True]) == {"schedule"}
    assert weekly["jobs"]["renew"]["uses"] == f"./{WORKFLOW}"
    assert weekly["jobs"]["renew"]["secrets"] == "inherit"
    assert weekly["jobs"]["renew"]["permissions"] == gate_job(yaml.safe_load(WORKFLOW.read_text()))["permissions"]


def test_a_retargeted_pr_is_checked_again(cli):
    cli("init")
    assert "edited" in yaml.safe_load(WORKFLOW.read_text())[True]["pull_request"]["types"]


def test_the_gate_is_told_how_the_agents_job_ended(cli):
    cli("init", *SETUPS["own-code"])
    inputs = gate_inputs(yaml.safe_load(WORKFLOW.read_text()))
    assert inputs["agent-status"] == "${{ needs.agent.result }}"


@pytest.mark.parametrize("options", [["--bot"], SETUPS["bot"]])
def test_no_job_has_the_name_of_the_apps_check(cli, options):
    cli("init", *options)
    for path in WORKFLOW.parent.iterdir():
        assert "paretobot" not in yaml.safe_load(path.read_text())["jobs"]


def test_init_can_be_repeated(cli):
    cli("init")
    first = WORKFLOW.read_text()
    cli("init")
    assert WORKFLOW.read_text() == first


def test_init_writes_nothing_if_a_workflow_was_edited(cli):
    cli("init")
    WORKFLOW.write_text("mine")
    assert "--force" in cli("init", "--agent", "openai:m", code=2).stderr
    assert WORKFLOW.read_text() == "mine"
    assert not Path("paretobot-prompt.md.j2").exists()


def test_force_overwrites_workflows_but_not_the_configuration(cli):
    cli("init")
    WORKFLOW.write_text("mine")
    Path("paretobot.toml").write_text("# mine")
    cli("init", "--force")
    assert WORKFLOW.read_text() != "mine"
    assert Path("paretobot.toml").read_text() == "# mine"


def test_an_expression_in_an_option_is_refused(cli):
    assert "as text" in cli("init", "--agent", "echo ${{ secrets.KEY }}", code=2).stderr


def table(heading):
    section = (ROOT / "docs/action.md").read_text().partition(f"## {heading}\n\n")[2].partition("\n\n")[0]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in section.splitlines()[2:]]


def test_the_docs_tables_equal_action_yml():
    inputs = [
        [f"`{k}`", f"`{v['default']}`" if "default" in v else "", v["description"]] for k, v in ACTION["inputs"].items()
    ]
    assert table("Inputs") == inputs
    assert table("Outputs") == [[f"`{name}`", output["description"]] for name, output in ACTION["outputs"].items()]


def test_the_code_has_the_inputs_and_outputs_of_action_yml(runner):
    defaults = {name: str(value or "") for name, value in msgspec.to_builtins(Inputs()).items()}
    declared = {name: given.get("default", "") for name, given in ACTION["inputs"].items()}
    assert defaults == declared | {"github-token": "", "agent-status": "success", "problem": ""}
    assert set(runner.pull_request(7, ["merge"]).outputs) == set(ACTION["outputs"])


@pytest.mark.parametrize(("fresh", "option"), [("yes", "--fresh"), ("", "--out")])
def test_the_own_code_step_asks_afresh_only_when_told_to(cli, fresh, option):
    cli("init", *SETUPS["own-code"])
    (step,) = (one for one in yaml.safe_load(WORKFLOW.read_text())["jobs"]["agent"]["steps"] if "--shard" in str(one))
    script = f'paretobot() {{ echo "$@"; }}\n{step["run"]}'
    words = subprocess.check_output(["bash", "-c", script], env={"PARETOBOT_FRESH": fresh}, text=True).split()
    assert [word for word in words if word.startswith("--")][-1] == option


def test_the_own_code_cache_is_keyed_by_the_epoch_that_a_fresh_baseline_saves(cli):
    cli("init", *SETUPS["own-code"])
    jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"]
    named = {step.get("id"): step for step in jobs["agent"]["steps"]}
    saved, sought = jobs["paretobot"]["steps"][-1]["with"], named["epoch"]["with"]
    assert saved["path"] == sought["path"]
    assert saved["key"].startswith(sought["restore-keys"])
    assert "steps.epoch.outputs.cache-matched-key" in named["answers"]["env"]["EPOCH"]
    assert "env.EPOCH" in named["answers"]["with"]["restore-keys"]
