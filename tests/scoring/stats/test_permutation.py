import numpy as np

from bot.scoring.stats.permutation import draws_for, rises_beyond_noise, seeded_random, swap_at_random


def shift(observed, seed):
    return np.array([observed, *np.random.RandomState(seed).standard_normal(1999)])


def test_the_first_row_holds_the_observed_totals():
    old, new = swap_at_random(np.array([[1.0], [1.0]]), np.array([[0.0], [1.0]]), np.array([7, 3]), 9, seeded_random())
    assert old[0] == 10
    assert new[0] == 3


def test_a_rise_that_stands_out_alone_is_confirmed():
    assert rises_beyond_noise({"a": shift(2, 0)}, 0.05) == {"a"}


def test_the_same_rise_is_chance_among_ten_measures():
    others = {seed: shift(0, seed) for seed in range(1, 10)}
    assert rises_beyond_noise({"a": shift(2, 0), **others}, 0.05) == set()


def test_confirmed_measures_no_longer_count_against_the_rest():
    others = {seed: shift(6, seed) for seed in range(1, 10)}
    assert "a" in rises_beyond_noise({"a": shift(2, 0), **others}, 0.05)


def test_a_small_level_gets_more_draws():
    assert draws_for(0.001) == 20000
