"""`paretobot explain`"""

import json
from pathlib import Path

import pytest
from support.builders import at, event, pull, write_lines
from support.history import benchmark

from bot.storage.benchmark import write_benchmark

RELEASE_1 = Path(__file__).parents[1] / "formats" / "1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = benchmark(
        pull(event("labeled", 1, label="bug"), number=2, merged_at=at(30), merged_by="keeper", title="Fix it"),
        pull(event("closed", 1), event("reopened", 2), number=3),
        pull(event("closed", 1, "author"), number=4),
        pull(number=8, merged_at=at(1), merged_by="keeper"),
        config='[overrides]\n8 = "hold"',
        keep_unresolved=False,
    )
    write_benchmark(Path(".paretobot"), made.snapshot, made.truth, {})


@pytest.fixture
def explain(cli):
    return lambda *arguments, code=0: " ".join(cli("explain", *arguments, code=code).output.split())


@pytest.mark.parametrize(
    ("pr", "words"),
    [
        (2, "Title: Fix it"),
        (2, "Truth: label"),
        (2, "keeper added the label “bug”"),
        (2, "only after the window of 14 days had ended. So the truth stands."),
        (3, "keeper reopened it"),
        (3, "The decision stays the truth."),
        (3, "still open"),
        (4, "Truth: unresolved, so not scored Why: closed by its author"),
        (8, "This is an override"),
    ],
)
def test_a_truth_shows_its_evidence(explain, pr, words):
    assert words in explain(pr)


def test_an_override_is_not_said_to_be_a_maintainers_decision(explain):
    assert "decided" not in explain(8).lower()


@pytest.mark.parametrize(
    ("pr", "words"),
    [(9, "newest PR is #8"), (1, "oldest PR is #2"), (5, "an issue's"), ("other/repo#2", "only PRs of acme/widgets")],
)
def test_an_absent_pr_gets_its_likely_reason(explain, pr, words):
    assert words in explain(pr, code=2)


def test_the_usual_files_are_found(cli, explain):
    write_lines(Path("proposals.jsonl"), [{"pr": 2, "action": "merge", "reason": "small"}])
    cli("score", ".paretobot", "proposals.jsonl", "--out", "result.json")
    output = explain(2)
    assert "result.json: merge (wrong). Reason: small" in output
    assert "proposals.jsonl: merge (wrong)" in output


def test_one_shard_is_enough(explain):
    write_lines(Path("shard.jsonl"), [{"pr": 2, "action": "label", "paretobot": {"shard": [1, 2]}}])
    assert "shard.jsonl: label (right)" in explain(2, "shard.jsonl")


@pytest.mark.parametrize("name", ["result.json", "proposals.jsonl"])
def test_another_benchmarks_file_is_passed_over_unless_it_is_named(explain, name):
    Path(name).write_bytes((RELEASE_1 / name).read_bytes())
    assert "None at hand" in explain(2)
    assert name in explain(2, name, code=2)


def test_a_benchmark_of_version_1_says_how_to_get_evidence(explain):
    assert "no evidence, as format version 1 stored none. Refresh it" in explain(1, "--benchmark", RELEASE_1)


def test_a_result_gives_its_answer_to_an_unresolved_pr(cli, explain):
    made = benchmark(pull(event("closed", 1), number=3), pull(number=4), keep_unresolved=True)
    write_benchmark(Path(".paretobot"), made.snapshot, made.truth, {})
    cli("eval", "--agent", "builtin:always-merge")
    assert "result.json: merge" in explain(4, "last")


def test_the_last_trys_answer_is_shown(cli, synthetic):
    tried = cli("eval", synthetic, "--agent", "builtin:always-merge", "--sample", 5, "--format", "json")
    cli("eval", synthetic)
    pr = json.loads(tried.stdout)["units"][0]["workUnitId"]
    assert "try 1: merge" in cli("explain", pr, "--benchmark", synthetic).stdout
