"""No output shows a held-out PR, unless a local command is given --reveal."""

from pathlib import Path

import pytest
from support.builders import at, event, pull, write_lines
from support.history import benchmark
from support.rendering import comment

from bot.checks.commands.explain import explain_reply
from bot.checks.review import Review
from bot.render.shared.context import RenderContext
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.storage.benchmark import write_benchmark
from bot.storage.results import read_result

VISIBLE, HELD_OUT = 71717171, 93939393
SECRETS = str(HELD_OUT), "Unseen title", f"reason {HELD_OUT}"
EVERY_VARIABLE = "{{ groups | string }} {{ broken | string }} {{ folded | string }} {{ notes }} {{ reasons }}"
LISTS = [
    "score .paretobot after.jsonl",
    "score .paretobot after.jsonl --format html",
    "compare before.json after.json --fail-on never",
    "compare before.json after.json --fail-on never --format markdown",
    "compare before.json after.json --fail-on never --format markdown --template own.j2",
    "compare before.json after.json --fail-on never --format html",
    "readiness after.json",
    "readiness after.json --format json",
    "readiness after.json --format html",
]
FIGURES = ["score .paretobot after.jsonl --format json", "compare before.json after.json --fail-on never --format json"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, cli):
    """The candidate wrongly closes one visible PR and one that is held out."""
    monkeypatch.chdir(tmp_path)
    made = benchmark(
        pull(event("closed", 1), number=1),
        pull(number=VISIBLE, merged_at=at(1), merged_by="keeper", title="Seen title"),
        pull(number=HELD_OUT, merged_at=at(1), merged_by="keeper", title="Unseen title"),
        keep_unresolved=True,
    )
    for entry in made.truth.truths:
        entry.held_out = entry.work_unit_id.endswith(str(HELD_OUT))
    write_benchmark(Path(".paretobot"), made.snapshot, made.truth, {})
    Path("own.j2").write_text(EVERY_VARIABLE)
    for name, action in (("before", "merge"), ("after", "close")):
        answers = [{"pr": pr, "action": action, "reason": f"reason {pr}"} for pr in (1, VISIBLE, HELD_OUT)]
        write_lines(Path(f"{name}.jsonl"), answers)
        cli("score", ".paretobot", f"{name}.jsonl", "--out", f"{name}.json")


def results():
    return read_result(Path("before.json")), read_result(Path("after.json"))


def reply(pr, baseline, candidate):
    outcome = judge(baseline, candidate)
    return explain_reply(str(pr), [Review("agent", outcome, decide(outcome, "never"), RenderContext())], "")


@pytest.mark.parametrize("command", LISTS + FIGURES)
def test_no_output_shows_a_held_out_pr(cli, command):
    output = cli(*command.split()).output
    assert [secret for secret in SECRETS if secret in output] == []


@pytest.mark.parametrize("command", LISTS)
def test_every_list_shows_a_visible_pr(cli, command):
    assert str(VISIBLE) in cli(*command.split()).output


@pytest.mark.parametrize("command", [*LISTS, f"explain {HELD_OUT}"])
def test_reveal_shows_a_held_out_pr(cli, command):
    assert "Unseen title" in cli(*command.split(), "--reveal").output


def test_explain_refuses_a_held_out_pr(cli):
    assert "--reveal" in cli("explain", str(HELD_OUT), code=2).output


def test_a_change_cannot_bring_a_pr_into_view_by_editing_the_truth():
    baseline, candidate = results()
    for unit in candidate.units:
        unit.held_out = False
    assert "Unseen title" not in comment(baseline, candidate)
    assert "That PR is held out" in reply(HELD_OUT, baseline, candidate)


def test_the_explain_command_still_shows_a_visible_pr():
    assert "Seen title" in reply(VISIBLE, *results())


def test_the_comment_counts_what_it_hides():
    text = comment(*results())
    assert "Newly wrong: 2 (1 held out)" in text
    assert "more are in the full report" not in text


def test_readiness_counts_what_it_hides(cli):
    assert "2 PRs wrong (1 held out" in cli("readiness", "after.json").output
