import pytest

from bot.scoring.outcome import Failed, Pending, result_of


@pytest.mark.parametrize(("outcome", "verdict"), [(Failed("crashed"), "error"), (Pending(), "pending")])
def test_an_outcome_without_a_result_names_its_state(outcome, verdict):
    assert outcome.verdict == verdict


def test_a_failed_run_has_no_result_to_show():
    assert result_of(Failed("crashed")) is None
