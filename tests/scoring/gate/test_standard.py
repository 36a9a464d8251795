import pytest
from support.builders import result_of

from bot.formats.config import Config
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.scoring.gate.standard import is_better_than, standard_of

TRUTHS = ["merge"] * 400 + ["close"] * 40 + ["hold"] * 20


def agent(wrong_closes, right_closes=40, holds=20):
    merges = ["close"] * wrong_closes + ["abstain"] * (60 - wrong_closes) + ["merge"] * 340
    return result_of(TRUTHS, merges + ["close"] * right_closes + [None] * (40 - right_closes) + ["hold"] * holds)


def faults(standard, baseline, candidate):
    return decide(judge(baseline, candidate, standard=standard_of(standard, "a" * 40)), "confirmed").faults


@pytest.mark.parametrize("right_closes", [40, 0])
def test_the_third_pr_that_wrongly_closes_four_more_fails(right_closes):
    assert "close" in faults(*(agent(wrong, right_closes) for wrong in (0, 8, 12)))


def test_the_first_such_pr_passes():
    assert not faults(agent(0), agent(0), agent(4))


@pytest.mark.parametrize("right_closes", [40, 0])
def test_a_pr_is_not_blamed_for_a_figure_that_it_did_not_lower(right_closes):
    assert not faults(agent(0, right_closes), agent(30, right_closes, holds=19), agent(30, right_closes))


def test_only_a_better_result_replaces_the_standard():
    standard = standard_of(agent(30), "a" * 40)
    assert [is_better_than(standard, agent(wrong), Config()) for wrong in (29, 0)] == [False, True]
