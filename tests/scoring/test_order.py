from collections import Counter

from support.builders import hold_out_newest, result_of

from bot.scoring.order import rare_actions_first

TRUTHS = ["merge"] * 410 + ["close"] * 60 + ["request_changes"] * 30
RESULT = result_of(TRUTHS, TRUTHS)


def actions_in(ids):
    return Counter(unit.truth for unit in RESULT.units if unit.work_unit_id in ids)


def test_every_pr_has_one_place_and_an_unresolved_one_is_not_in_the_lead():
    result = result_of([None, *TRUTHS], ["merge", *TRUTHS])
    order = rare_actions_first(result)
    assert sorted(order) == sorted(pull.work_unit_id for pull in result.every_pr())
    assert order.index("acme/widgets#1") >= 150


def test_the_lead_has_two_thirds_of_each_rare_action():
    assert actions_in(rare_actions_first(RESULT)[:150]) == {"merge": 90, "close": 40, "request_changes": 20}


def test_every_stretch_mixes_the_actions():
    order = rare_actions_first(RESULT)
    for start in range(0, 500, 100):
        assert len(actions_in(order[start : start + 100])) == 3


def test_neither_the_answers_nor_the_holdout_change_the_order():
    other = hold_out_newest(result_of(TRUTHS, ["close"] * 500), 150)
    assert rare_actions_first(other) == rare_actions_first(RESULT)
