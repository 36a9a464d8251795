from support.builders import results_of

from bot.formats.comparison import SCORE, Metric
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide


def is_confirmed(broken, fixed):
    return judge(
        *results_of(
            (broken, "close", "close", "hold"), (fixed, "close", "hold", "close"), (9, "close", "close", "close")
        )
    ).comparison.confirmed


def test_four_broken_prs_are_chance_one_time_in_sixteen_and_so_are_not_confirmed():
    assert not is_confirmed(4, 0)


def test_five_broken_prs_are_chance_one_time_in_thirty_two_and_so_are_confirmed():
    assert is_confirmed(5, 0)


def test_a_small_surplus_of_broken_prs_in_a_large_cell_is_not_confirmed():
    assert not is_confirmed(3010, 3000)


def test_a_large_surplus_of_broken_prs_in_a_large_cell_is_confirmed():
    assert is_confirmed(3400, 3000)


def test_five_fixed_prs_are_a_rise_in_the_score():
    assert SCORE in judge(*results_of((5, "close", "hold", "close"))).gains


def test_four_fixed_prs_are_no_gain():
    assert judge(*results_of((4, "close", "hold", "close"))).gains == []


def abstain_on_wrong_closes():
    return judge(
        *results_of(
            (100, "merge", "merge", "merge"),
            (41, "close", "close", "close"),
            (25, "merge", "close", "abstain"),
            (7, "label", "close", "abstain"),
            (7, "hold", "close", "abstain"),
        )
    )


def test_abstaining_on_wrong_closes_passes():
    assert decide(abstain_on_wrong_closes(), "confirmed").passes


def test_abstaining_on_wrong_closes_gains_precision_and_no_recall():
    assert abstain_on_wrong_closes().comparison.confirmed_gain_axes == {"close": ["precision", "f1"]}


def test_abstaining_on_right_answers_is_a_loss_of_recall():
    outcome = judge(*results_of((69, "close", "close", "close"), (172, "close", "close", "abstain")))
    assert Metric("close", "recall") in outcome.losses


def test_two_right_closes_set_no_standard_of_perfect_precision():
    outcome = judge(
        *results_of(
            (200, "merge", "merge", "merge"),
            (2, "close", "close", "close"),
            (40, "close", "merge", "close"),
            (4, "merge", "merge", "close"),
        )
    )
    assert Metric("close", "precision") not in outcome.losses
