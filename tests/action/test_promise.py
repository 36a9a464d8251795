"""The control group refutes what `[automate]` promises, and nobody can miss it."""

import pytest
from support.builders import write_lines
from support.deployed import acted, benchmark_of

from bot.storage.benchmark import write_benchmark

TABLE = "[automate]\nclose = { precision = 0.9 }\nsince = 2020-01-01\n"


def refresh(folder, merged):
    """Twenty control PRs, which the agent would all close. Return the inputs that name the files."""
    numbers = range(10, 201, 10)
    made = benchmark_of(
        [acted(n, merged=True) if n <= 10 * merged else acted(n, ("closed", "keeper")) for n in numbers]
    )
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
