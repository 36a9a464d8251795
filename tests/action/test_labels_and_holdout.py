"""The check from end to end, on a synthetic benchmark that has labels and held-out PRs."""

import pytest
from msgspec.json import encode
from support.builders import REF, unit, write_lines
from support.github import fork

from bot.formats.truth import Settled, Truth

TRUTHS = ["merge", "close"] * 100
VISIBLE = 140
# The baseline finds every other close. The overfit agent has learnt the visible PRs, and merges all others.
HALF = ["merge", "close", "merge", "merge"] * 50
OVERFIT = TRUTHS[:VISIBLE] + ["merge"] * 60
LOSSES = {"labels": (HALF, "banana"), "held-out": (OVERFIT, "bug")}


def proposals(runner, answers, label):
    entries = [{"pr": number, "action": answer, "labels": [label]} for number, answer in enumerate(answers, 1)]
    return {"proposals": write_lines(runner.workspace / "proposals.jsonl", entries).name}


@pytest.fixture(autouse=True)
def baseline(runner):
    entries = [Settled(unit(n), action, labels=["bug"], held_out=n > VISIBLE) for n, action in enumerate(TRUTHS, 1)]
    truth = Truth(schema_version=2, snapshot_ref=REF, truths=entries)
    (runner.workspace / ".paretobot/truth.json").write_bytes(encode(truth))
    runner.push(**proposals(runner, HALF, "bug"))


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_fails_until_it_is_accepted(runner, loss):
    step = runner.pull_request(7, **proposals(runner, *LOSSES[loss]))
    assert step.code == 1
    assert step.outputs["assessment"] == "worse"
    runner.issue_comment(7, "/paretobot accept worth it")
    assert runner.rerun(step).code == 0
    assert runner.merge_group(7, None, **proposals(runner, *LOSSES[loss])).code == 0


@pytest.mark.parametrize("loss", LOSSES)
def test_a_forks_loss_is_found_again_from_its_stored_answers(runner, github, loss):
    github.open_pull(7, fork(1))
    step = runner.pull_request(7, **proposals(runner, *LOSSES[loss]))
    assert runner.workflow_run(step.run).outputs["assessment"] == "worse"


@pytest.mark.parametrize(("watched", "code"), [("labels", 1), ("labels.recall", 1), ("close", 0)])
def test_the_base_branch_says_whether_labels_are_watched(runner, github, watched, code):
    github.files["paretobot.toml"] = f'[gate]\nwatch = ["{watched}"]\n[repos."acme/widgets"]\nbots = ["robo"]'
    assert runner.pull_request(7, **proposals(runner, HALF, "banana")).code == code


def test_the_summary_names_no_held_out_pr(runner):
    summary = runner.pull_request(7, **proposals(runner, OVERFIT, "bug")).summary
    assert "/pull/4)" in summary
    assert not [number for number in range(VISIBLE + 1, len(TRUTHS) + 1) if f"/pull/{number})" in summary]
