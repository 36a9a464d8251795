from support.builders import results_of

from bot.scoring.compare.pairing import pair_results
from bot.scoring.standings.interval import score_interval


def test_a_result_whose_calls_all_failed_has_an_interval_of_zero():
    assert score_interval(pair_results(*results_of((1, "merge", "failed", "failed")))) == (0.0, 0.0)


def test_a_scope_whose_only_pr_failed_has_an_interval_of_zero():
    results = results_of((1, "hold", "failed", "failed"), (1, "merge", "merge", "merge"))
    assert score_interval(pair_results(*results, ["hold"])) == (0.0, 0.0)
