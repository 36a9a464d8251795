from support.builders import results_of

from bot.scoring.verdict import judge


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
