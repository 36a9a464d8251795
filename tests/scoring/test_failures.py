import pytest
from support.builders import results_of, score_of

from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide

STEADY = (100, "merge", "merge", "merge"), (20, "close", "close", "close")


def test_stray_failed_calls_leave_both_sides():
    found = judge(*results_of(*STEADY, (1, "close", "close", "failed"), (1, "close", "failed", "merge"))).comparison
    assert found.verdict == "unchanged"
    assert found.failed_calls == 2
    assert found.baseline.coverage.decided == 120


def test_failed_calls_in_proportion_to_the_actions_pass():
    outcome = judge(*results_of(*STEADY, (10, "merge", "merge", "failed"), (2, "close", "close", "failed")))
    assert decide(outcome, "any").passes


@pytest.mark.parametrize("fail_on", ["confirmed", "any"])
def test_crashing_on_all_seven_holds_fails(fail_on):
    outcome = judge(*results_of(*STEADY, (7, "hold", "hold", "failed")))
    assert "hold" in decide(outcome, fail_on).faults


def test_mending_a_crash_on_one_action_is_better():
    outcome = judge(*results_of(*STEADY, (7, "hold", "failed", "hold")))
    assert decide(outcome, "confirmed").assessed.assessment == "better"


def test_one_failed_call_is_never_a_pattern():
    assert judge(*results_of(*STEADY, (1, "hold", "hold", "failed"))).comparison.failed_calls == 1


def test_stray_failed_calls_do_not_lower_the_score():
    assert score_of({("merge", "merge"): 100, ("merge", "failed"): 3, ("hold", "hold"): 7}) == 1


def test_crashing_on_one_action_lowers_the_score():
    assert score_of({("merge", "merge"): 100, ("hold", "failed"): 7}) == 0.5
