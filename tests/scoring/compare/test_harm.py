import pytest
from support.builders import results_of
from support.labelled import fated_result, labelled_results

from bot.formats.comparison import MergedPrsClosed
from bot.formats.config import GatePolicy
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide

SETTLED = (5, "merge", "merged", "close", None)
RIGHT = (100, "merge", "merge", "merge")
JUNK = [f"junk {number}" for number in range(20)]


def faults(results, policy=None, scope=None):
    return decide(judge(*results, scope=scope), "confirmed", policy).faults


@pytest.mark.parametrize(("action", "truth"), [("close", "merge"), ("merge", "close")])
def test_first_proposals_that_are_harmful_fail(action, truth):
    assert faults(results_of((100, "label", "label", "label"), (131, truth, "abstain", action))) == [action]


def test_first_closes_that_are_mostly_right_pass():
    assert not faults(results_of(RIGHT, (30, "close", "abstain", "close"), (10, "merge", "abstain", "close")))


def test_a_baseline_whose_few_closes_are_all_wrong_excuses_no_more_of_them():
    assert faults(results_of(RIGHT, (6, "merge", "close", "close"), (50, "merge", "abstain", "close"))) == ["close"]


def test_wrong_closes_that_only_move_between_prs_are_noise():
    assert not faults(results_of(RIGHT, (10, "merge", "close", "abstain"), (10, "merge", "abstain", "close")))


def test_first_closes_are_held_against_a_change_only_where_close_is_protected():
    assert not faults(results_of(RIGHT, (131, "merge", "abstain", "close")), GatePolicy(protect=[]))


def test_harm_fails_outside_the_scope():
    assert faults(results_of((20, "hold", "hold", "hold"), (131, "merge", "abstain", "close")), scope=["hold"]) == [
        "close"
    ]


def test_starting_to_give_junk_labels_fails():
    assert faults(labelled_results((50, ["bug"], [], ["bug", *JUNK[1:]]))) == ["labels"]


def test_first_labels_are_not_harmful_on_prs_that_nobody_labelled():
    assert not faults(labelled_results((20, ["bug"], [], ["bug"]), (80, [], [], ["bug"])))


@pytest.mark.parametrize("before", ["abstain", None])
def test_newly_closing_unresolved_prs_that_were_merged_fails(before):
    settled = (40, "close", "closed", "close", None), (100, "merge", "merged", "merge", None)
    baseline = fated_result(*settled, (105, None, "merged", before, None))
    assert faults([baseline, fated_result(*settled, (105, None, "merged", "close", None))]) == ["close"]


def test_closing_unresolved_prs_of_unknown_fate_is_no_harm():
    settled = (40, "close", "closed", "close", None)
    sides = [fated_result(settled, (105, None, "unknown", answer, None)) for answer in ("abstain", "close")]
    assert not faults(sides)


def test_closes_of_merged_prs_are_counted_on_unresolved_prs_too():
    baseline = fated_result(SETTLED, (3, None, "merged", "hold", None))
    candidate = fated_result(SETTLED, (3, None, "merged", "close", None))
    assert judge(baseline, candidate).comparison.merged_prs_closed == MergedPrsClosed(5, 8, 8)


def test_they_are_not_counted_when_the_candidate_lacks_the_unresolved_prs():
    baseline = fated_result(SETTLED, (3, None, "merged", "close", None))
    candidate = fated_result(SETTLED, (3, None, "merged", None, None))
    assert judge(baseline, candidate).comparison.merged_prs_closed is None


def test_they_are_not_counted_when_a_fate_is_not_recorded():
    result = fated_result(SETTLED, (3, None, None, "close", None))
    assert judge(result, result).comparison.merged_prs_closed is None
