"""A check that compared nothing passes only where the base was never set up. Each piece of advice is followed."""

import re

import pytest
from support.builders import full_entry, write_lines
from support.comments import only_comment
from support.workflows import BAD, GOOD, TRUTHS

WORKFLOW = "on: [push, pull_request{more}]\njobs:\n  check:\n    steps:\n      - uses: acme/paretobot@v1\n"


def add_workflow(github, more=", workflow_dispatch"):
    github.files[".github/workflows/paretobot.yml"] = WORKFLOW.format(more=more)


def expire_everything(github):
    for artifact in github.artifacts.values():
        artifact["expired"] = True


def test_the_pr_that_sets_paretobot_up_passes(runner, github):
    github.files[".github/workflows/tests.yml"] = "on:\n  push:\n    paths-ignore: [.paretobot/**]\n"
    assert runner.pull_request(7, BAD).code == 0
    assert "Merging this PR makes the first baseline" in only_comment(github, 7)


def test_fail_on_any_fails_even_the_pr_that_sets_paretobot_up(runner):
    assert runner.pull_request(7, GOOD, fail_on="any").code == 1


def test_a_base_with_a_workflow_and_no_artifact_is_set_up(runner, github):
    add_workflow(github)
    assert runner.pull_request(7, BAD).code == 1


def test_a_base_whose_workflows_cannot_be_read_is_set_up(runner, github):
    github.fail("GET", "/contents/", 403)
    assert runner.pull_request(7, BAD).code == 1


def test_an_expired_baseline_fails_and_is_named(runner, github):
    runner.push(GOOD)
    expire_everything(github)
    assert runner.pull_request(7, BAD).code == 1
    assert "has expired" in only_comment(github, 7)


def test_the_advised_manual_run_mends_an_expired_baseline(runner, github):
    add_workflow(github)
    runner.push(GOOD)
    expire_everything(github)
    runner.pull_request(7, GOOD)
    github.commit("main")
    branch = re.search(r"gh workflow run paretobot.yml --ref (\w+)", only_comment(github, 7))[1]
    runner.on_branch("workflow_dispatch", GOOD, branch)
    assert runner.pull_request(7, GOOD).code == 0


def test_without_a_manual_trigger_the_advised_push_mends_it(runner, github):
    add_workflow(github, more="")
    runner.pull_request(7, GOOD)
    assert "push a commit to `main`" in only_comment(github, 7)
    runner.push(GOOD)
    assert runner.pull_request(7, GOOD).code == 0


def test_a_new_agent_id_fails_and_names_the_id_that_the_base_has(runner, github):
    runner.push(GOOD)
    assert runner.pull_request(7, BAD, agent_id="renamed").code == 1
    assert "`agent-id: agent`" in only_comment(github, 7)


def test_the_advised_agent_id_compares_a_subject_whose_version_changed(runner, github):
    for version in ("1.0", "1.1"):
        entries = [full_entry(number, action, f"triage-{version}") for number, action in enumerate(TRUTHS, 1)]
        write_lines(runner.workspace / version, entries)
    runner.push(proposals="1.0")
    runner.pull_request(7, proposals="1.1")
    agent_id = re.search("`agent-id: (.*?)`", only_comment(github, 7))[1]
    assert runner.pull_request(7, proposals="1.1", agent_id=agent_id).outputs["verdict"] == "unchanged"


def test_the_advised_fail_on_lets_a_new_agent_in_where_nothing_takes_commands(runner, github):
    runner.push(GOOD)
    runner.pull_request(7, GOOD, agent_id="second")
    assert "`fail-on: never`" in only_comment(github, 7)
    assert runner.pull_request(7, GOOD, agent_id="second", fail_on="never").code == 0


def test_a_missing_baseline_file_is_bad_input(runner):
    step = runner.pull_request(7, BAD, baseline="typo.json")
    assert step.code == 2
    assert "names no file" in step.log


def stack(github):
    """Open PR 8 on top of PR 7's branch."""
    github.branches["topic-7"] = github.open_pull(7)["head"]["sha"]
    return github.open_pull(8, into="topic-7")


@pytest.mark.parametrize(("answers", "code"), [(BAD, 1), (GOOD, 0)])
def test_a_stacked_pr_is_compared_with_the_default_branch(runner, github, answers, code):
    runner.push(GOOD)
    stack(github)
    assert runner.pull_request(8, answers).code == code
    assert "1 commit behind the base" in only_comment(github, 8)


def test_the_advice_for_a_stacked_pr_without_a_baseline_works(runner, github):
    add_workflow(github)
    stack(github)
    github.commit("main")
    runner.pull_request(8, GOOD)
    assert "--ref main`, and merge `main` into `topic-7`" in only_comment(github, 8)
    runner.on_branch("workflow_dispatch", GOOD)
    github.commit("topic-7", github.branches["topic-7"], github.branches["main"])
    assert runner.pull_request(8, GOOD).outputs["verdict"] == "unchanged"


def test_a_branch_whose_own_baseline_expired_does_not_fall_back(runner, github):
    runner.push(BAD)
    github.commit("release", github.branches["main"])
    released = runner.on_branch("push", GOOD, "release")
    for artifact in github.artifacts.values():
        artifact["expired"] = artifact["workflow_run"]["id"] == released.run["id"]
    github.open_pull(7, into="release")
    assert runner.pull_request(7, BAD).outputs["verdict"] == "no_baseline"


def test_a_retargeted_pr_is_scored_again(runner, github):
    runner.push(GOOD)
    pull = stack(github)
    runner.pull_request(8, GOOD)
    pull["base"] = github.pulls[7]["base"]
    assert runner.pull_request(8, BAD, changes={"base": {}}).code == 1


@pytest.mark.parametrize(("fail_on", "code"), [("confirmed", 1), ("never", 0)])
def test_a_pr_cannot_loosen_the_gate_that_judges_it(runner, github, fail_on, code):
    runner.push(GOOD)
    (runner.workspace / "paretobot.toml").write_text('gate.watch = ["merge.recall"]')
    assert runner.pull_request(7, BAD, fail_on=fail_on).code == code


def test_the_gate_is_that_of_the_base_branch(runner, github):
    runner.push(GOOD)
    stack(github)
    github.files_on["topic-7"] = {"paretobot.toml": 'gate.watch = ["merge.recall"]'}
    assert runner.pull_request(8, BAD).code == 0


def test_the_scope_is_that_of_the_base_branch(runner, github):
    runner.push(GOOD)
    (runner.workspace / "paretobot.toml").write_text('scope = ["merge"]')
    github.files["paretobot.toml"] = 'scope = ["close"]'
    assert runner.pull_request(7, BAD).outputs["regressed-actions"] == "close"


def test_a_base_whose_gate_can_judge_nothing_fails_with_an_error(runner, github):
    runner.push(GOOD)
    github.files["paretobot.toml"] = 'gate.watch = ["hold"]'
    assert runner.pull_request(7, BAD).outputs["verdict"] == "error"


@pytest.mark.parametrize("settings", ['gate.watch = ["hold"]', 'gate.watch = ["clsoe"]'])
def test_the_pr_that_corrects_such_a_gate_can_land(runner, github, settings):
    runner.push(GOOD)
    github.files["paretobot.toml"] = settings
    github.open_pull(7)
    github.changed[7] = ["paretobot.toml"]
    assert runner.pull_request(7, GOOD).code == 0


@pytest.mark.parametrize("settings", ['gate.watch = ["clsoe"]', 'gate.watch = ["hold"]', 'scope = ["hold"]'])
def test_a_pr_that_breaks_the_configuration_fails(runner, settings):
    runner.push(GOOD)
    (runner.workspace / "paretobot.toml").write_text(settings)
    assert runner.pull_request(7, GOOD).code == 2


def test_a_base_that_runs_paretobot_through_a_local_action_is_set_up(runner, github):
    github.files[".github/workflows/ci.yml"] = "on: push\njobs: {a: {steps: [uses: ./.github/check]}}"
    github.files[".github/check/action.yml"] = "runs: {using: composite, steps: [uses: acme/paretobot@v1]}"
    assert runner.pull_request(7, BAD).code == 1


@pytest.mark.parametrize(
    ("called", "code"), [(WORKFLOW.format(more=""), 1), ("jobs: {a: {steps: [run: make]}}", 0), (None, 1)]
)
def test_a_base_that_calls_a_reusable_workflow_is_set_up_unless_that_runs_no_paretobot(runner, github, called, code):
    github.files[".github/workflows/ci.yml"] = (
        "on: push\njobs: {a: {uses: acme/widgets/.github/workflows/shared.yml@v1}}"
    )
    github.files_on["v1"] = {".github/workflows/shared.yml": called} if called else {}
    assert runner.pull_request(7, BAD).code == code
