import re

import pytest
from support.builders import result_of, results_of
from support.rendering import comment, view_of

from bot.formats.proposals import Call
from bot.formats.result import Answered
from bot.render.outcome.tables import usage
from bot.scoring.compare.verdict import judge


def row(action, *cells):
    return next(row for row in view_of(judge(*results_of(*cells))).rows if row.action == action)


def test_each_figure_in_a_row_has_its_own_mark():
    close = row(
        "close", (40, "close", "close", "close"), (1, "close", "close", "hold"), (30, "merge", "close", "merge")
    )
    assert close.precision_cell.mark == "▲▲"
    assert close.recall_cell.mark == "▼"


def test_recall_counts_an_unanswered_pr_as_a_miss():
    close = row("close", (69, "close", "close", "close"), (172, "close", "abstain", "abstain"))
    assert (close.recall_cell.value, close.found_cell.value) == ("28.6%", "69 of 241")
    assert close.right_cell.value == "100.0%"


def test_abstaining_on_wrong_closes_is_no_confirmed_gain_in_merge_recall():
    merge = row("merge", (200, "merge", "merge", "merge"), (50, "merge", "close", "abstain"))
    assert (merge.recall_cell.mark, merge.right_cell.mark) == ("", "▲")


def test_answering_more_prs_less_well_is_a_rise_in_recall_in_the_words_and_the_table():
    cells = (40, "merge", "merge", "merge"), (50, "merge", "abstain", "merge"), (10, "merge", "abstain", "hold")
    assert "Rose beyond noise: merge recall." in view_of(judge(*results_of(*cells))).reasons
    assert row("merge", *cells).recall_cell.mark == "▲▲"


def test_a_tiny_movement_gets_enough_digits_to_show():
    merge = row("merge", (4999, "merge", "merge", "merge"), (1, "merge", "merge", "hold"))
    assert merge.recall == "100.00% → 99.98%"


def test_an_action_whose_only_call_failed_is_not_said_never_to_occur():
    text = comment(*results_of((99, "merge", "merge", "merge"), (1, "hold", "hold", "failed")))
    assert "Never occurs here: close, request_changes and “labelled only”." in text


def test_harmful_flips_come_first():
    pair = results_of((1, "merge", "merge", "close"), (1, "merge", "merge", "hold"), (1, "merge", "merge", None))
    assert [pr.name for pr in view_of(judge(*pair)).broken.prs] == ["#1", "#2", "#3"]


def test_a_flip_shows_that_its_truth_was_reversed():
    old, new = results_of((1, "merge", "merge", "close"))
    new.units[0].reversal = "reversal_reverted"
    assert "merge, later reverted" in comment(old, new)


@pytest.mark.parametrize("said", ["1.00 s → 2.00 s", "10 → 30", "0.5000 USD → 0.2500 USD"])
def test_usage_is_shown_beside_the_baselines(said):
    old, new = results_of((1, "merge", "merge", "merge"))
    old.units[0].call = Call(seconds=1, tokens=10, cost=0.5)
    new.units[0].call = Call(seconds=2, tokens=30, cost=0.25)
    assert said in comment(old, new)


def test_repeats_list_the_always_wrong_apart_from_the_flaky():
    old, new = results_of((1, "merge", "merge", "merge"), (1, "merge", "hold", "hold"))
    new.units[0].call = Call(votes=("merge",) * 3 + ("hold",) * 2)
    new.units[1].call = Call(votes=("hold",) * 5)
    assert re.search(r"Always wrong: 1<.*?#2.*?right 0 of 5.*?Flaky: 1<.*?#1.*?right 3 of 5", comment(old, new), re.S)


def test_a_cost_that_covers_only_some_prs_is_marked_as_partial():
    units = result_of(["merge"] * 3, ["merge"] * 3).units
    units[0].call = Call(cost=0.5)
    (cost,) = usage([units])
    assert cost.value == "0.5000 USD (partial: 1 of 3 PRs)"


def test_the_bill_covers_unresolved_prs_and_a_call_that_failed_on_one_side():
    old, new = results_of((499, "merge", "merge", "merge"), (1, "merge", "merge", "failed"))
    for result in (old, new):
        result.unresolved = [Answered(f"acme/widgets#{number}", "merge") for number in range(501, 564)]
        for pr in result.every_pr():
            pr.call = Call(cost=0.03)
    assert set(re.findall(r"[\d.]+ USD", comment(old, new))) == {"16.8900 USD"}
