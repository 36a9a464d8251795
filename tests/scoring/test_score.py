import pytest
from support.builders import score_of


def test_the_score_is_the_mean_f1_of_the_actions():
    tally = {("merge", "merge"): 10, ("close", "close"): 5, ("close", "merge"): 5}
    assert score_of(tally) == pytest.approx((20 / 25 + 10 / 15) / 2)


@pytest.mark.parametrize("silence", ["abstain", None])
def test_an_unanswered_pr_is_a_miss(silence):
    assert score_of({("close", "close"): 69, ("close", silence): 172}) == pytest.approx(138 / 310)


def test_an_action_with_four_prs_stays_out():
    assert score_of({("merge", "merge"): 10, ("hold", "label"): 4}) == 1


def test_an_action_with_five_prs_counts():
    assert score_of({("merge", "merge"): 10, ("hold", "label"): 5}) == 0.5


def test_every_action_that_occurs_counts_if_none_has_five_prs():
    assert score_of({("merge", "merge"): 4, ("hold", "label"): 1}) == 0.5


def test_no_prs_score_zero():
    assert score_of({}) == 0
