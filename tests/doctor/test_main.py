"""`paretobot doctor`, on a checkout that `init` set up and the fake GitHub."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.github import REPO, stamp
from support.workflows import GOOD

WORKFLOW = Path(".github/workflows/paretobot.yml")
COMPANION = WORKFLOW.with_name("paretobot-comment.yml")
USES = ("--uses", "acme/paretobot@v1")


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("add", "-A")
    git("commit", "-m", "Set up")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def doctor(cli, github, runner, synthetic, monkeypatch):
    """Runs the command in a sound set-up, and returns its lines of one level."""
    checkout = Path.cwd()
    runner.push(GOOD)
    monkeypatch.chdir(checkout)
    git("init", "-b", "main")
    git("remote", "add", "origin", "git@github.com:acme/widgets.git")
    shutil.copytree(synthetic, ".paretobot")
    cli("init", *USES)
    commit()
    github.workflow_states = {path.as_posix(): "active" for path in WORKFLOW.parent.iterdir()}
    github.requests.clear()
    monkeypatch.setenv("GITHUB_TOKEN", "personal")

    def run(level, *arguments, code=0):
        lines = cli("doctor", *arguments, code=code).stdout.splitlines()
        return "\n".join(line for line in lines if line.startswith(level))

    return run


TRIAGE = ".github/workflows/paretobot-triage.yml"


@pytest.fixture
def with_triage(doctor, github):
    Path(TRIAGE).write_text("on: pull_request_target\njobs: {}\n")
    github.workflow_states[TRIAGE] = "active"


def policy(event="pull_request_target", include=(TRIAGE,), exclude=(), enforcement="active"):
    return {
        "name": f"Only {event}",
        "enforcement": enforcement,
        "conditions": {"workflow_path": {"include": include, "exclude": exclude}},
        "rules": [{"type": "restrict_action_events", "parameters": {"allowed_events": [event]}}],
    }


@pytest.mark.parametrize(
    ("policies", "said"),
    [
        ([], "in a public repository"),
        ([policy(enforcement="evaluate"), policy(include=["other.yml"])], "in a public repository"),
        ([policy(include=[], exclude=[".github/workflows/*"]), policy() | {"rules": []}], "in a public repository"),
        ([policy(), policy("push", include=["~ALL"])], "'Only push' blocks"),
    ],
)
def test_a_triage_workflow_that_github_would_not_start_is_a_problem(doctor, with_triage, github, policies, said):
    github.policies = policies
    problems = doctor("problem", code=2)
    assert said in problems and "Settings, Actions, Policies" in problems


def test_a_policy_can_allow_the_triage_workflow(doctor, with_triage, github):
    github.policies = [policy(), policy("push", include=[], exclude=[TRIAGE])]
    assert f"may start {TRIAGE}" in doctor("ok")


def test_a_private_repository_needs_no_policy(doctor, with_triage, monkeypatch):
    monkeypatch.setitem(REPO, "private", True)
    assert f"may start {TRIAGE}" in doctor("ok")


def test_policies_that_the_token_cannot_read_are_a_warning(doctor, with_triage, github):
    github.fail("GET", "/policies", 403)
    assert "cannot see whether it is allowed" in doctor("warning")


@pytest.mark.parametrize("options", [[], ["--bot"], ["--shards", "2"], ["--uses", "acme/gate@v1"]])
def test_what_init_writes_is_sound(doctor, cli, options):
    cli("init", "--force", *USES, *options)
    assert all("benchmark" in line for line in doctor("warning").splitlines())  # The synthetic one is small.


def test_two_workflows_in_one_concurrency_group_are_a_problem(doctor):
    edit(WORKFLOW, "github.workflow_ref", "github.workflow")
    shutil.copy(WORKFLOW, WORKFLOW.with_name("second.yml"))
    assert "one cancels the other" in doctor("problem", code=2)


def test_a_placeholder_in_the_triage_workflow_is_a_problem(doctor, cli):
    cli("init", "--triage", "--agent", "builtin:track-record", "--uses", "OWNER/paretobot@v1")
    assert "placeholder, in .github/workflows/paretobot-triage.yml" in doctor("problem", code=2)


def test_nothing_is_written(doctor, github, tmp_path):
    before = set(tmp_path.rglob("*"))
    doctor("ok", "--agent", """echo '{"action": "merge"}'""")
    assert {request.verb for request in github.requests} == {"GET"}
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        (WORKFLOW, '["main"]', "[master]", "`push` for main"),
        (WORKFLOW, '["main"]', "['**', '!ma*']", "`push` for main"),
        (WORKFLOW, 'branches: ["main"]', "tags: [v1]", "`push` for main"),
        (WORKFLOW, "  pull_request:", "  pull_request_target:", "no PR is checked"),
        (WORKFLOW, ", edited]", "]", "PR is edited"),
        (WORKFLOW, "acme/paretobot", "OWNER/paretobot", "placeholder"),
        (WORKFLOW, "actions: read", "checks: read", "`actions: read`"),
        (WORKFLOW, "pull-requests: write", "pull-requests: read", "`pull-requests: write`"),
        (WORKFLOW, "pr-number: $", "prompt-file: $", "nearest is `prompt`"),
        (WORKFLOW, "pr-number: ${{ inputs.pr-number }}", "template: lost.j2", "lost.j2"),
        (WORKFLOW, "pr-number: ${{ inputs.pr-number }}", "fail-on: sometimes", "sometimes"),
        (WORKFLOW, "agent-id: agent", "agent-id: renamed", "To make a baseline"),
        (WORKFLOW, "pr-number: $", "fail-on: never\n          comment: never\n          pr-number: $", "Rename"),
        (WORKFLOW, "jobs:", "jobs: [", "not valid YAML"),
        (COMPANION, "actions: write", "actions: read", "`actions: write`"),
        (Path(".paretobot/snapshot.json"), '"title":"', '"title":"x', "edited"),
        (Path("paretobot.toml"), "\n", "\nnonsense\n", "paretobot.toml"),
    ],
)
def test_a_fault_is_a_problem(doctor, path, old, new, said):
    edit(path, old, new)
    assert said in doctor("problem", code=2)


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        (WORKFLOW, "workflow_dispatch:", "release:", "workflow_dispatch"),
        (WORKFLOW, "workflow_call:", "schedule:", "60 days"),
        (WORKFLOW, "builtin:track-record", "openai:m", "OPENAI_API_KEY"),
        (WORKFLOW, "builtin:track-record", "${{ vars.AGENT }}", "Pass --agent"),
        (WORKFLOW, "    timeout-minutes: 20\n", "", "`timeout-minutes`"),
        (WORKFLOW.with_name("paretobot-weekly.yml"), "    uses:", "    secrets: inherit\n    uses:", "every secret"),
        (COMPANION, "issue_comment:", "#", "/paretobot accept"),
    ],
)
def test_a_risk_is_a_warning(doctor, path, old, new, said):
    edit(path, old, new)
    edit(COMPANION, "    types: [created]\n", "")
    assert said in doctor("warning")


def test_an_ignored_benchmark_is_a_problem(doctor):
    git("rm", "-r", "--cached", ".paretobot")
    Path(".gitignore").write_text(".paretobot")
    commit()
    assert "git ignores" in doctor("problem", code=2)


def test_a_disabled_workflow_is_a_problem(doctor, github):
    github.workflow_states[".github/workflows/paretobot-weekly.yml"] = "disabled_inactivity"
    assert "gh workflow enable paretobot-weekly.yml" in doctor("problem", code=2)


@pytest.mark.parametrize(("days", "level"), [(80, "ok"), (3, "warning")])
def test_the_baselines_expiry_is_shown(doctor, github, days, level):
    (artifact,) = github.artifacts.values()
    artifact["expires_at"] = stamp(days=days)
    assert f"expires on {artifact['expires_at'][:10]}" in doctor(level)


def test_a_missing_permission_is_named(doctor, github):
    github.fail("GET", "/actions/", 403)
    assert "cannot read Actions" in doctor("problem", code=2)


def test_the_checks_go_on_after_github_fails(doctor, github):
    github.fail("GET", "", 503)
    assert "answered PR" in doctor("ok", code=3)


def test_a_checkout_without_an_origin_needs_the_name(doctor):
    git("remote", "remove", "origin")
    assert "OWNER/REPO" in doctor("problem", code=2)
    assert doctor("problem", "acme/widgets") == ""


def test_the_agent_of_the_run_line_is_called_once(doctor, cli, tmp_path):
    Path("my agent.sh").write_text(f"""echo call >> {tmp_path}/calls; echo '{{"action": "hold"}}'""")
    cli("init", "--force", *USES, "--agent", "sh 'my agent.sh'", "--agent-path", "my agent.sh")
    assert "`hold`" in doctor("ok")
    assert (tmp_path / "calls").read_text() == "call\n"


@pytest.mark.slow
def test_an_agent_that_fails_exits_with_3(doctor):
    assert "failed on PR" in doctor("problem", "--agent", "false", code=3)


@pytest.mark.parametrize(
    ("cost", "cap", "level", "words"),
    [
        ("1", "999", "ok", ".00 USD"),
        ("1", "5", "warning", "cap of 5 USD would stop it"),
        ("null", "5", "problem", "needs a price"),
    ],
)
def test_a_checks_cost_is_held_against_the_cap(doctor, cli, cost, cap, level, words):
    Path("agent.sh").write_text(f"""echo '{{"action": "hold", "cost": {cost}}}'""")
    cli(
        "init", "--force", *USES, "--agent", "sh agent.sh", "--agent-path", "agent.sh", "--max-cost", cap, "--shards", 2
    )
    assert words in doctor(level, code=2 if level == "problem" else 0)
