"""`init`, `action.yml`, the examples and the docs that must agree with them."""

import py_compile
import re
import subprocess
from importlib.metadata import PathDistribution
from pathlib import Path

import msgspec
import pytest
import yaml
from support.outside import ROOT, SEARCH_PATH, program

from bot.action.settings import Inputs
from bot.checks.workflows import parse_workflow
from bot.storage.tries import AgentOptions, Tries

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = Path(".github/workflows/paretobot.yml")
WEEKLY = WORKFLOW.with_name("paretobot-weekly.yml")
TRIAGE = WORKFLOW.with_name("triage.yml")
SETUPS = {
    "builtin": [],
    "prompt": ["--agent", "openai:MODEL"],
    "own-code": ["--agent", "python agent/main.py", "--agent-path", "agent", "--secret", "OPENAI_API_KEY"],
    "github": ["--agent", "github:./triage.sh {pr}"],
    "workflow": ["--agent", f"workflow:{TRIAGE}"],
    "shards": ["--agent", "openai:MODEL", "--shards", "4"],
    "bot": [
        "--bot",
        "--agent",
        "python:agent:triage",
        "--agent-path",
        "agent.py",
        "--uses",
        "acme/paretobot@" + "a" * 40,
    ],
}


@pytest.fixture
def cli(cli):
    """The checkout has a workflow that can be scored."""
    TRIAGE.parent.mkdir(parents=True)
    step = {"run": "./triage.sh", "env": {"KEY": "${{ secrets.MODEL_KEY }}", "MODEL": "${{ vars.MODEL }}"}}
    step["env"]["GH_TOKEN"] = "${{ secrets.GH_PAT }}"  # Replay makes this one up.
    TRIAGE.write_text(yaml.dump({"on": "pull_request", "jobs": {"triage": {"steps": [step]}}}))
    return cli


def agents_step():
    (step,) = (one for one in yaml.safe_load(WORKFLOW.read_text())["jobs"]["agent"]["steps"] if "--shard" in str(one))
    return step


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
    if name in ("prompt", "own-code", "shards", "workflow"):
        golden(f"examples/{name}.yml", WORKFLOW.read_text())
    if name == "prompt":
        golden("examples/fork-comment.yml", WORKFLOW.with_name("paretobot-comment.yml").read_text())
        golden("examples/weekly.yml", WEEKLY.read_text())
    lint(*Path.cwd().glob(".github/workflows/paretobot*"))


def test_the_action_the_examples_and_our_own_workflows_pass_the_linters(tmp_path):
    readme = tmp_path / "readme.yml"
    readme.write_text(re.search("```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1])
    # The weekly example calls a file that exists only once `init` has run, so it is linted with that file above.
    examples = [path for path in ROOT.glob("examples/*.yml") if path.name != "weekly.yml"]
    lint(ROOT / "action.yml", readme, *examples, *ROOT.glob(".github/workflows/*"))


def test_the_step_that_init_writes_runs(cli, synthetic, tmp_path):
    Path("my agent.py").write_text("""print('{"action": "merge"}')""")
    agent = ["--agent", "python -S 'my agent.py'", "--agent-path", "my agent.py"]
    cli("init", *agent, "--benchmark", synthetic.rename("b m"), "--shards", "9")
    step = agents_step()
    (tmp_path / "earlier-answers.json").write_text("[]")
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
def test_every_job_has_a_time_limit(cli, name):
    cli("init", *SETUPS[name])
    for path in set(WORKFLOW.parent.glob("paretobot*")) - {WEEKLY}:
        assert all(job["timeout-minutes"] for job in yaml.safe_load(path.read_text())["jobs"].values())


@pytest.mark.parametrize(
    ("name", "secrets"),
    [("builtin", []), ("github", []), ("prompt", ["OPENAI_API_KEY"]), ("workflow", ["MODEL_KEY"])],
)
def test_the_workflows_get_only_the_secrets_that_the_agent_names(cli, name, secrets):
    cli("init", *SETUPS[name])
    assert re.findall(r"secrets\.(\w+)", WORKFLOW.read_text()) == secrets
    assert list(yaml.safe_load(WEEKLY.read_text())["jobs"]["renew"].get("secrets", {})) == secrets


def test_a_script_gets_the_keys_that_it_or_its_library_names(cli):
    Path("triage.py").write_text("import anthropic\nos.environ['SEARCH_API_KEY']")
    cli("init", "--agent", "github:python triage.py")
    assert re.findall(r"secrets\.(\w+)", WORKFLOW.read_text()) == ["ANTHROPIC_API_KEY", "SEARCH_API_KEY"]


def test_a_workflow_that_cannot_be_replayed_is_refused(cli):
    TRIAGE.write_text("on: push")
    assert "cannot be replayed" in cli("init", *SETUPS["workflow"], code=2).stderr


def test_init_says_that_the_weekly_run_is_paid_for(cli):
    assert "if those have moved. You pay" in cli("init", *SETUPS["prompt"]).stderr


def test_init_asks_for_the_files_of_an_agent_that_has_not_run(cli):
    assert "--agent-path" in cli("init", "--agent", "python:agent:triage", code=2).stderr
    assert not WORKFLOW.exists()


def test_init_takes_the_files_that_the_agent_read_in_eval(cli, synthetic):
    Path("agent.py").write_text("import rules\ndef triage(task): return {'action': rules.ACTION}")
    Path("rules.py").write_text("ACTION = open('action.txt').read()")
    Path("action.txt").write_text("merge")
    Path("unrelated.py").write_text("")
    py_compile.compile("rules.py")
    synthetic.rename(".paretobot")
    cli("eval", "--agent", "python:agent:triage")
    cli("init")
    assert re.findall(r"--agent-path (\S+)", agents_step()["run"]) == ["action.txt", "agent.py", "rules.py"]


@pytest.mark.parametrize("name", SETUPS)
def test_the_schedule_calls_the_main_workflow_with_the_permissions_of_its_gate(cli, name):
    cli("init", *SETUPS[name])
    weekly = yaml.safe_load(WEEKLY.read_text())
    assert set(weekly[True]) == {"schedule"}
    assert weekly["jobs"]["renew"]["uses"] == f"./{WORKFLOW}"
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
    assert "as text" in cli("init", "--agent", "github:echo ${{ secrets.KEY }}", code=2).stderr


def test_the_code_has_the_inputs_and_outputs_of_action_yml(runner):
    defaults = {name: str(value or "") for name, value in msgspec.to_builtins(Inputs()).items()}
    declared = {name: given.get("default", "") for name, given in ACTION["inputs"].items()}
    assert defaults == declared | {"github-token": "", "agent-status": "success", "problem": ""}
    assert set(runner.pull_request(7, ["merge"]).outputs) | {"answers-name"} == set(ACTION["outputs"])


@pytest.mark.parametrize(("fresh", "option"), [("yes", "--fresh"), ("", "--out")])
def test_the_own_code_step_asks_afresh_only_when_told_to(cli, fresh, option):
    cli("init", *SETUPS["own-code"])
    step = agents_step()
    script = f'paretobot() {{ echo "$@"; }}\n{step["run"]}'
    words = subprocess.check_output(["bash", "-c", script], env={"PARETOBOT_FRESH": fresh}, text=True).split()
    assert [word for word in words if word.startswith("--")][-1] == option


@pytest.mark.parametrize("is_pushed", [True, False])
def test_an_editable_clone_is_pinned_by_its_commit_once_that_is_pushed(cli, tmp_path, monkeypatch, is_pushed):
    def git(*arguments):
        identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
        return subprocess.check_output(["git", "-C", clone, *identity, *arguments], text=True).strip()

    (clone := tmp_path / "clone").mkdir()
    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("remote", "add", "origin", "https://github.com/acme/paretobot.git")
    git("update-ref", "refs/remotes/origin/main" if is_pushed else "refs/heads/other", "HEAD")
    (clone / "direct_url.json").write_bytes(
        msgspec.json.encode({"url": clone.as_uri(), "dir_info": {"editable": True}})
    )
    monkeypatch.setattr("bot.cli.init.distributions", lambda name: [PathDistribution(clone)])
    cli("init")
    assert (f"acme/paretobot@{git('rev-parse', 'HEAD')}" in WORKFLOW.read_text()) == is_pushed


@pytest.mark.parametrize("name", ["prompt", "own-code"])
def test_the_triage_workflow_stands_alone_and_runs_only_the_default_branch(cli, golden, name):
    cli("init", "--triage", *SETUPS[name])
    path = WORKFLOW.with_name("paretobot-triage.yml")
    workflow = yaml.safe_load(path.read_text())
    assert not WORKFLOW.exists()
    assert workflow[True] == {"pull_request_target": {"types": ["opened", "ready_for_review"]}}
    assert gate_job(workflow)["steps"][0]["with"] == {"ref": "main", "persist-credentials": False}
    assert gate_job(workflow)["permissions"]["actions"] == "read"
    assert re.findall(r"secrets\.(\w+)", path.read_text()) == ["OPENAI_API_KEY"]
    parsed = parse_workflow(str(path), path.read_text())
    assert not (parsed.looks_like_triage or parsed.steps or parsed.agent_commands)
    if name == "prompt":
        golden("examples/triage.yml", path.read_text())
    lint(path.resolve())


def test_the_steps_for_triage_say_how_to_allow_its_event(cli):
    assert "Settings, Actions, Policies" in " ".join(cli("init", "--triage", *SETUPS["prompt"]).output.split())


def test_an_agent_that_deploys_itself_gets_no_triage_workflow(cli):
    assert "docs/automation.md" in cli("init", "--triage", *SETUPS["workflow"], code=2).stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ['settings: "seed=1\\ntop_p=0.5"', "repeats: 3"]),
        (["--shards", "2"], ["--setting seed=1", "--setting top_p=0.5", "--repeats 3"]),
    ],
)
def test_the_workflows_run_the_agent_with_the_options_that_it_was_tried_with(cli, options, expected):
    tried = AgentOptions(agent="openai:MODEL", settings=("seed=1", "top_p=0.5"), repeats=3)
    Tries(Path(".paretobot")).write_agent(tried)
    cli("init", *options)
    written = "".join(path.read_text() for path in WORKFLOW.parent.glob("paretobot*.yml"))
    assert [line for line in expected if line not in written] == []


@pytest.mark.parametrize("options", [[], ["--shards", "2"], ["--triage"]])
def test_the_key_goes_to_the_provider_that_it_was_tried_with(cli, monkeypatch, options):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://models.example.test/v1")
    cli("init", "--agent", "openai:MODEL", *options)
    written = "".join(path.read_text() for path in WORKFLOW.parent.glob("paretobot*.yml"))
    assert '          OPENAI_BASE_URL: "https://models.example.test/v1"\n' in written


def test_an_address_with_a_login_is_not_written(cli, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://me:synthetic@models.example.test/v1")
    assert "--secret OPENAI_BASE_URL" in " ".join(cli("init", "--agent", "openai:MODEL", code=2).stderr.split())
    assert not WORKFLOW.exists()
