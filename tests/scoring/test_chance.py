import pytest

from bot.scoring.chance import chance_of_overlap


def test_four_cards_are_all_aces_once_in_270725_hands():
    assert chance_of_overlap(4, drawn=4, marked=4, total=52) == pytest.approx(1 / 270725)


def test_an_overlap_that_cannot_be_avoided_is_certain():
    assert chance_of_overlap(1, drawn=8, marked=5, total=10) == pytest.approx(1)
