import pytest
from support.builders import results_of

from bot.scoring.compare.outcome import Failed, Pending, is_partial, result_of
from bot.scoring.compare.verdict import judge


@pytest.mark.parametrize(("outcome", "verdict"), [(Failed("crashed"), "error"), (Pending(), "pending")])
def test_an_outcome_without_a_result_names_its_state(outcome, verdict):
    assert outcome.verdict == verdict


def test_a_failed_run_has_no_result_to_show():
    assert result_of(Failed("crashed")) is None


def test_a_comparison_with_a_partial_baseline_is_partial():
    baseline, candidate = results_of((5, "merge", "merge", "merge"))
    baseline.partial = "sample"
    assert is_partial(judge(baseline, candidate))
