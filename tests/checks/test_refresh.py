"""A benchmark may be refreshed only by a PR that changes nothing else."""

import pytest
from support.workflows import BAD, GOOD, TRUTHS

REFRESH = [".paretobot/truth.json", ".paretobot/diffs/12.diff", "paretobot.toml"]


@pytest.fixture
def refresh(runner, github):
    """Runs the Action on a PR that changes the truth and touches the given files."""

    def run(changed_files):
        runner.push(GOOD)
        runner.set_truth([*TRUTHS[:-1], "hold", "label"])
        github.open_pull(7)
        github.changed[7] = changed_files
        return runner.pull_request(7, GOOD)

    return run


def test_a_refresh_on_its_own_passes(refresh):
    step = refresh(REFRESH)
    assert step.code == 0
    assert step.outputs["verdict"] == "not_comparable"


@pytest.mark.parametrize("changed_files", [["agent.py"], [*REFRESH, ".paretobot/prompt.md"]])
def test_a_refresh_that_also_changes_the_agent_fails(refresh, changed_files):
    step = refresh(changed_files)
    assert step.code == 1
    assert "1 PRs added, 0 removed, 1 relabelled" in step.summary


def test_a_refresh_in_a_merge_queue_does_not_hide_the_pr_ahead_of_it(runner, github):
    runner.push(GOOD)
    github.changed = {7: ["agent.py"], 8: [".paretobot/truth.json"]}
    ahead = runner.merge_group(7, BAD).run["head_sha"]
    runner.set_truth([*TRUTHS, "hold"])
    assert runner.merge_group(8, GOOD).code == 0
    assert runner.merge_group(8, BAD, ahead).code == 1


@pytest.mark.parametrize("spelling", ["{workspace}/.paretobot", "./.paretobot/", ".paretobot/truth.json"])
def test_a_refresh_passes_however_the_benchmarks_path_is_written(runner, github, spelling):
    benchmark = spelling.format(workspace=runner.workspace)
    runner.push(GOOD, benchmark=benchmark)
    runner.set_truth([*TRUTHS, "hold"])
    github.open_pull(7)
    github.changed[7] = [".paretobot/truth.json"]
    assert runner.pull_request(7, GOOD, benchmark=benchmark).code == 0


def test_a_queued_refresh_is_not_blamed_for_what_has_landed_since_the_baseline(runner, github):
    runner.push(GOOD)
    github.commit("main")
    github.changed = {7: ["README.md"], 8: [".paretobot/truth.json"]}
    runner.set_truth([*TRUTHS, "hold"])
    assert runner.merge_group(8, GOOD).code == 0


def test_a_queued_refresh_does_not_hide_the_pr_ahead_of_it_from_a_baseline_file(runner, github):
    (runner.workspace / runner.push(GOOD).outputs["result-path"]).rename(runner.workspace / "baseline.json")
    github.changed = {7: ["agent.py"], 8: [".paretobot/truth.json"]}
    ahead = runner.merge_group(7, BAD, baseline="baseline.json").run["head_sha"]
    runner.set_truth([*TRUTHS, "hold"])
    assert runner.merge_group(8, BAD, ahead, baseline="baseline.json").code == 1
