import pytest

from bot import Case, compare_backtest_scores, score_backtest


def test_the_scorer_counts_only_its_rule():
    assert score_backtest("a", [Case("a", True, 1), Case("b", True, 1)], lambda case: True).case_count == 1


def test_the_scorer_honours_counts():
    cases = [Case("a", True, 1, count=5), Case("a", False, 1, count=3), Case("a", True, 0)]
    found = score_backtest("a", cases, lambda case: case.payload)
    assert found.precision == 5 / 8
    assert found.recall == 5 / 6


def test_a_null_axis_is_left_out_of_a_comparison():
    silent = score_backtest("a", [Case("a", True, 0)], lambda case: False)
    perfect = score_backtest("a", [Case("a", True, 0)], lambda case: True)
    assert compare_backtest_scores(silent, perfect).improved_axes == ["recall"]


def test_different_rules_cannot_be_compared():
    with pytest.raises(ValueError, match="different rules"):
        compare_backtest_scores(score_backtest("a", [], bool), score_backtest("b", [], bool))
