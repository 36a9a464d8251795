import pytest
from scipy.stats import binom

from bot.scoring.stats.chance import binomial_cdf, hypergeometric_tail


def test_four_cards_are_all_aces_once_in_270725_hands():
    assert hypergeometric_tail(4, drawn=4, marked=4, total=52) == pytest.approx(1 / 270725)


def test_an_overlap_that_cannot_be_avoided_is_certain():
    assert hypergeometric_tail(1, drawn=8, marked=5, total=10) == pytest.approx(1)


@pytest.mark.parametrize(("hits", "trials", "chance"), [(0, 59, 0.05), (3, 40, 0.2), (30, 40, 0.2), (900, 20000, 0.05)])
def test_the_binomial_tail_agrees_with_scipy(hits, trials, chance):
    assert binomial_cdf(hits, trials, chance) == pytest.approx(binom.cdf(hits, trials, chance))
