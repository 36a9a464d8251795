import pytest
from support.builders import T0, at, event, pull
from support.history import benchmark

from bot.history.timeline import Review
from bot.scoring.score import FEWEST_PRS_TO_JUDGE


def notes(merges, closes=0, **fields):
    merged = [pull(number=n + 1, merged_at=at(1), **fields) for n in range(merges)]
    closed = [pull(event("closed", 1), number=n + 100) for n in range(closes)]
    return "\n".join(benchmark(*merged, *closed).notes)


def test_an_action_over_nine_tenths_is_a_warning():
    assert "The truth is merge for 10 of 11" in notes(10, closes=1)


def test_an_action_at_nine_tenths_is_no_warning():
    assert "The truth is" not in notes(9, closes=1)


def test_unreviewed_self_merges_are_a_warning():
    assert "3 of 3 merges were made by the PR's own author" in notes(3, merged_by="author", reviews=[])


@pytest.mark.parametrize(
    ("merged_by", "reviews"),
    [("author", [Review(T0, "keeper", "", state="APPROVED")]), ("author", None), ("keeper", [])],
)
def test_other_merges_are_no_warning(merged_by, reviews):
    assert "own author" not in notes(3, merged_by=merged_by, reviews=reviews)


def test_an_action_is_too_rare_exactly_when_scoring_cannot_judge_it():
    said = notes(FEWEST_PRS_TO_JUDGE, closes=FEWEST_PRS_TO_JUDGE - 1)
    assert f"close ({FEWEST_PRS_TO_JUDGE - 1})" in said
    assert "hold (0)" in said
    assert "merge (" not in said
