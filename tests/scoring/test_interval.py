from bot.scoring.interval import score_interval


def test_a_result_whose_calls_all_failed_has_an_interval_of_zero():
    assert score_interval({("merge", "failed"): 1}) == (0.0, 0.0)
