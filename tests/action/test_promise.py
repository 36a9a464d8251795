"""The control group refutes what `[automate]` promises, and nobody can miss it."""

from datetime import UTC, datetime, timedelta

import pytest
from support.builders import write_lines
from support.deployed import acted, benchmark_of

from bot.storage.benchmark import write_benchmark

TABLE = "[automate]\nclose = { precision = 0.9 }\nsince = 2020-01-01\n"


def refresh(folder, merged, days_old=0):
    """Twenty control PRs, which the agent would all close. Return the inputs that name the files."""
    numbers = range(10, 201, 10)
    made = benchmark_of(
        [acted(n, merged=True) if n <= 10 * merged else acted(n, ("closed", "keeper")) for n in numbers]
    )
    for history in made.histories:
        history.captured_at = datetime.now(UTC) - timedelta(days=days_old)
    write_benchmark(folder / "benchmark", made.snapshot, made.truth, made.diffs, made.histories)
    (folder / "paretobot.toml").write_text(TABLE)
    write_lines(folder / "answers.jsonl", [{"pr": number, "action": "close"} for number in numbers])
    return {"benchmark": "benchmark", "proposals": "answers.jsonl"}


def test_a_baseline_run_says_that_the_promise_stands(runner):
    step = runner.push(**refresh(runner.workspace, merged=1))
    assert step.code == 0
    assert "still stands: 19 of 20" in step.summary


@pytest.mark.parametrize(("fail_on", "code", "level"), [("confirmed", 1, "error"), ("never", 0, "warning")])
def test_a_baseline_run_raises_the_alarm_and_is_still_stored(runner, github, fail_on, code, level):
    step = runner.push(**refresh(runner.workspace, merged=10), fail_on=fail_on)
    assert step.code == code
    assert f"::{level}::🚨 The promise of 90" in step.log
    assert github.artifacts


def test_a_weekly_run_on_an_old_benchmark_fails_and_still_leaves_a_baseline(runner, github):
    inputs = refresh(runner.workspace, merged=1, days_old=61)
    step = runner.on_branch("schedule", **inputs)
    assert step.code == 1
    assert "::error::The benchmark is 61 days old" in step.log
    assert "`paretobot snapshot --out benchmark`" in step.summary
    for run in github.runs.values():
        run["conclusion"] = "failure"
    github.files["paretobot.toml"] = TABLE
    github.open_pull(7)
    assert runner.pull_request(7, **inputs).outputs["verdict"] == "unchanged"


@pytest.mark.parametrize(
    ("event", "days_old", "table", "fail_on"),
    [
        ("schedule", 60, TABLE, "confirmed"),
        ("push", 61, TABLE, "confirmed"),
        ("schedule", 61, "", "confirmed"),
        ("schedule", 61, "[automate]", "confirmed"),
        ("schedule", 61, TABLE, "never"),
    ],
)
def test_no_other_run_fails_for_the_benchmarks_age(runner, event, days_old, table, fail_on):
    inputs = refresh(runner.workspace, merged=1, days_old=days_old)
    (runner.workspace / "paretobot.toml").write_text(table)
    assert runner.on_branch(event, **inputs, fail_on=fail_on).code == 0


def test_a_benchmark_without_a_history_is_dated_by_its_last_pr(runner):
    inputs = refresh(runner.workspace, merged=1)
    (runner.workspace / "benchmark/history.jsonl").unlink()
    assert "days old" in runner.on_branch("schedule", **inputs).log


def test_score_says_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "refuted" in cli("score", *refresh(tmp_path, merged=10).values()).output


def test_a_refresh_says_it_and_can_still_be_merged(runner, github):
    github.files["paretobot.toml"] = TABLE
    runner.push(**refresh(runner.workspace, merged=1))
    github.open_pull(7)
    github.changed[7] = ["benchmark/truth.json"]
    step = runner.pull_request(7, **refresh(runner.workspace, merged=10))
    assert step.code == 0
    assert "is refuted: 10 of 20" in step.summary
