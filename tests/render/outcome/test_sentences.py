"""The opening of the comment, which says whether the change may be merged."""

import pytest
from support.builders import result_of, results_of
from support.comments import first_line
from support.rendering import Shown, comment, view_of

from bot.formats.config import GatePolicy
from bot.render.outcome.comment import render_comment
from bot.scoring.compare.outcome import Failed, NoBaseline, NotEvaluated
from bot.scoring.compare.verdict import judge

STEADY = (100, "merge", "merge", "merge"), (20, "close", "close", "close")
CHANGES = {
    "better": results_of(*STEADY, (58, "close", "merge", "close"), (9, "merge", "merge", "label")),
    "no_real_change": results_of(*STEADY, (3, "close", "merge", "close"), (2, "close", "close", "merge")),
    "trade": results_of(*STEADY, (40, "label", "hold", "label"), (12, "close", "close", "hold")),
    "worse": results_of(*STEADY, (25, "close", "close", "merge")),
}
RESULT = result_of(["merge", "close"], ["merge", "merge"])
OUTCOMES = {
    **{name: judge(*pair) for name, pair in CHANGES.items()},
    "not_comparable": judge(RESULT, result_of(["merge", "hold", "close"], ["merge"] * 3)),
    "no_baseline": judge(NoBaseline("No trusted run on main has a result."), RESULT),
    "error": Failed("a:1: x\nb:2: y"),
    "not_evaluated": NotEvaluated("There is no key."),
}


@pytest.mark.parametrize("name", OUTCOMES)
def test_each_kind_of_comment_matches_its_golden_file(golden, name):
    golden(f"tests/golden/{name}.md", render_comment(view_of(OUTCOMES[name])))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("better", "✅ **paretobot: better** — the score rose from 59.9% to 97.8%. **The check passes.**"),
        ("worse", "❌ **paretobot: worse** — the score fell from 100.0% to 75.2%. **The check fails.**"),
    ],
)
def test_the_first_line_gives_the_assessment_the_scores_and_the_ruling(name, line):
    assert first_line(comment(*CHANGES[name])) == line


def test_the_first_line_says_when_only_fail_on_lets_a_change_pass():
    assert "passes, because fail-on is never" in first_line(comment(*CHANGES["worse"], fail_on="never"))


def test_the_first_line_says_when_only_fail_on_fails_a_change():
    assert "fails, because fail-on is any" in first_line(comment(*CHANGES["better"], fail_on="any"))


def test_the_first_line_says_when_the_score_is_not_watched():
    text = comment(*CHANGES["worse"], policy=GatePolicy(watch=["merge.recall"]))
    assert "passes, because the gate does not watch the score" in first_line(text)


def test_a_better_change_keeps_its_pareto_verdict():
    assert "Pareto verdict: **regressed**" in comment(*CHANGES["better"])


def test_an_outweighed_loss_is_named():
    assert "outweighed by the higher score: merge recall." in comment(*CHANGES["better"])


def test_a_protected_loss_is_named():
    text = comment(*CHANGES["better"], policy=GatePolicy(protect=["merge"]))
    assert "The gate protects merge recall" in text


def test_a_broken_floor_is_named():
    text = comment(*CHANGES["better"], policy=GatePolicy(floors={"merge.recall": 0.95}))
    assert "Below its floor of 95.0%: merge recall, at 91.7%." in text


def test_fixed_prs_lead_a_better_change():
    shown = Shown(comment(*CHANGES["better"])).unfolded_text
    assert "Fixed: 58" in shown
    assert "Newly wrong" not in shown


def test_no_real_change_is_a_few_lines_with_the_rest_folded():
    shown = Shown(comment(*CHANGES["no_real_change"])).unfolded_text
    assert len([line for line in shown.splitlines() if line]) <= 3


@pytest.mark.parametrize("name", ["trade", "worse"])
def test_a_failing_change_says_what_to_do_next(name):
    assert "/paretobot accept REASON" in Shown(comment(*CHANGES[name])).unfolded_text


def test_calls_that_fail_on_one_action_are_said_to_be_misses():
    text = comment(*results_of((493, "merge", "merge", "merge"), (7, "hold", "hold", "failed")))
    assert "failed calls fall on hold beyond chance" in text


def test_a_stray_failed_call_is_said_to_be_left_out():
    assert "because a call failed: 1 PR." in comment(*results_of(*STEADY, (1, "merge", "merge", "failed")))


def test_a_near_perfect_score_is_pointed_out():
    assert "near perfect" in comment(*results_of(*STEADY))
