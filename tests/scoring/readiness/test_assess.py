from datetime import date

import pytest
from support.builders import hold_out_newest, result_of
from support.labelled import fated_result

from bot.errors import InputError
from bot.formats.proposals import Call
from bot.formats.result import Facts
from bot.formats.trace import Trace
from bot.render.readiness.reasons import explain_no
from bot.scoring.readiness.assess import assess_readiness

SURE_CLOSES = (100, "close", "closed", "close", 0.99)
MERGES = (100, "merge", "merged", "merge", None)


def readiness_of(*cells, action="close"):
    return assess_readiness(fated_result(*cells), action, 0.95)


def test_the_threshold_leaves_out_the_unsure_answers():
    readiness = readiness_of(SURE_CLOSES, (100, "merge", "merged", "close", 0.5))
    assert readiness.threshold == 0.99
    assert readiness.share == 0.5
    assert readiness.bound >= 0.95


def test_an_agent_without_confidences_is_judged_as_it_is():
    assert readiness_of((60, "close", "closed", "close", None)).threshold == 0


def test_closing_unresolved_prs_that_were_merged_later_is_wrong():
    readiness = readiness_of(SURE_CLOSES, (30, None, "merged", "close", 0.99))
    assert readiness.threshold is None
    assert readiness.why == "too_imprecise"
    assert len(readiness.wrong) == 30


def test_closing_a_pr_that_is_still_open_is_wrong():
    assert readiness_of(SURE_CLOSES, (30, None, "open", "close", 0.99)).threshold is None


def test_a_close_is_right_when_the_pr_was_closed_in_the_end_whatever_its_truth():
    assert readiness_of((60, "label", "closed", "close", None)).threshold == 0


def test_an_unknown_fate_is_left_out_and_counted():
    readiness = readiness_of(SURE_CLOSES, (30, None, "unknown", "close", 0.99))
    assert readiness.precision == 1
    assert readiness.unknown_fate == 30


def test_another_action_is_wrong_on_an_unresolved_pr():
    assert readiness_of(MERGES, (30, None, "merged", "merge", None), action="merge").threshold is None


def test_a_reversed_merge_is_wrong():
    result = fated_result(MERGES)
    result.units[0].reversal = "reversal_reverted"
    assert assess_readiness(result, "merge", 0.9).wrong[0].was_reversed


def test_too_few_right_answers_say_how_many_more_prs_it_would_take():
    readiness = readiness_of((20, "close", "closed", "close", None), (80, "merge", "merged", "merge", None))
    assert readiness.why == "too_few_prs"
    assert readiness.more_prs == pytest.approx(195, abs=1)


def test_one_lucky_answer_does_not_make_an_imprecise_agent_look_promising():
    unsure = (50, "close", "closed", "close", 0.8), (50, "merge", "merged", "close", 0.8)
    assert readiness_of((1, "close", "closed", "close", 0.99), *unsure).why == "too_imprecise"


def test_an_action_that_is_never_proposed_has_no_threshold():
    assert readiness_of(MERGES).why == "never_proposed"


def test_the_number_a_month_follows_from_the_days_that_the_prs_span():
    result = fated_result(SURE_CLOSES)
    result.units[0].facts = Facts(date(2024, 1, 1), False, [])
    result.units[1].facts = Facts(date(2024, 12, 30), False, [])
    assert assess_readiness(result, "close", 0.95).per_month == pytest.approx(100 / 12, rel=0.01)


def test_a_result_without_its_unresolved_prs_is_refused():
    with pytest.raises(InputError, match="--keep-unresolved"):
        readiness_of(SURE_CLOSES, (30, None, "merged", None, None))


def test_a_result_without_fates_cannot_judge_a_close():
    with pytest.raises(InputError, match="what became of each PR"):
        assess_readiness(result_of(["close"], ["close"]), "close", 0.95)


def with_held_out(right, wrong):
    cells = (900, "close", "closed", "close", None), (right, "close", "closed", "close", None)
    return hold_out_newest(fated_result(*cells, (wrong, "merge", "merged", "close", None)), right + wrong)


def test_there_is_no_threshold_when_the_held_out_prs_fall_short_beyond_noise():
    readiness = assess_readiness(with_held_out(80, 20), "close", 0.95)
    assert readiness.threshold is None
    assert readiness.why == "fails_held_out"


def split_readiness(visible, held_out):
    result = hold_out_newest(fated_result(*visible, *held_out), sum(count for count, *_ in held_out))
    return assess_readiness(result, "close", 0.95)


def right(count, confidence=0.99):
    return count, "close", "closed", "close", confidence


def wrong(count, confidence=0.99):
    return count, "merge", "merged", "close", confidence


def missed(count):
    return count, "close", "closed", "merge", None


def test_perfect_visible_prs_do_not_make_up_for_held_out_ones_below_the_goal():
    assert split_readiness([right(900)], [right(93), wrong(7)]).why == "unproven_held_out"


@pytest.mark.parametrize("learnt", [40, 140])
@pytest.mark.parametrize("lucky", [0, 3])
def test_an_agent_that_is_sure_only_on_visible_prs_gets_a_no_and_no_forecast(learnt, lucky):
    readiness = split_readiness([right(learnt)], [right(lucky), right(40, 0.5), wrong(60, 0.5)])
    assert (readiness.why, readiness.looks_fitted, readiness.more_prs) == ("unproven_held_out", True, None)


def test_visible_prs_do_not_count_when_the_agent_finds_far_more_of_their_closes():
    assert split_readiness([right(200)], [right(30), missed(60)]).threshold is None


def test_an_honest_agent_needs_28_right_answers_on_held_out_prs():
    assert split_readiness([right(65)], [right(27)]).threshold is None
    assert split_readiness([right(65)], [right(28)]).threshold == 0.99


def test_an_honest_agent_keeps_its_yes_when_fewer_of_the_newest_prs_were_closed():
    assert split_readiness([right(141), MERGES], [right(38), MERGES, MERGES]).threshold == 0.99


def test_the_proven_precision_is_no_higher_than_the_held_out_prs_bear():
    assert split_readiness([right(900)], [right(38)]).bound == pytest.approx(0.25 ** (1 / 38), abs=1e-4)


def test_the_threshold_rises_to_one_that_the_held_out_prs_support():
    visible = right(200), right(200, 0.8), wrong(3, 0.8)
    assert split_readiness(visible, [right(40), right(30, 0.8), wrong(3, 0.8)]).threshold == 0.99


def test_a_fitted_agent_gets_the_yes_and_the_figures_that_the_held_out_prs_prove_alone():
    readiness = split_readiness([right(900)], [right(60), missed(240)])
    assert readiness.held_out_alone
    assert (readiness.bound, readiness.share) == (pytest.approx(0.9513, abs=1e-4), 0.2)


def test_the_counts_and_the_curve_of_a_held_out_proof_are_those_of_the_held_out_prs():
    unknown = (2, "label", "unknown", "close", 0.99)
    found = split_readiness([right(900), wrong(3), unknown], [right(100), wrong(1), unknown, missed(240)])
    assert found.held_out_alone
    assert (found.closers.maintainers, found.wrong, found.wrong_held_out, found.unknown_fate) == (100, [], 1, 2)
    assert found.automated == found.curve[-1].automated == 103


def test_unknown_fates_below_the_threshold_are_not_counted():
    assert readiness_of(SURE_CLOSES, (30, None, "unknown", "close", 0.5)).unknown_fate == 0


def test_too_few_held_out_answers_get_a_forecast():
    assert split_readiness([right(66)], [right(14)]).more_prs == 80


def test_the_forecast_leaves_room_for_the_held_out_proof():
    assert split_readiness([right(33)], [right(14)]).more_prs == 47


def with_unreadable_confidences(*cells):
    result = fated_result(*cells)
    for pull in result.every_pr():
        pull.call = Call(has_unreadable_confidence=pull.confidence is None)
    return assess_readiness(result, "close", 0.95)


@pytest.mark.parametrize("truth", ["merge", None])
def test_an_unreadable_confidence_allows_no_yes(truth):
    readiness = with_unreadable_confidences(SURE_CLOSES, (1, truth, "merged", "close", None))
    assert (readiness.threshold, readiness.why, readiness.unreadable_confidences) == (None, "unreadable_confidences", 1)


def test_an_unreadable_confidence_of_another_action_does_not_matter():
    assert with_unreadable_confidences(SURE_CLOSES, MERGES).threshold == 0.99


@pytest.mark.parametrize("surest", [[right(18)], [right(18), wrong(1)]])
def test_a_closest_cut_that_is_not_below_the_goal_beyond_noise_has_too_few_prs(surest):
    readiness = readiness_of(*surest, wrong(50, 0.6))
    assert (readiness.why, readiness.closest.right) == ("too_few_prs", 18)


def test_mistakes_on_held_out_prs_are_only_counted():
    readiness = assess_readiness(with_held_out(97, 3), "close", 0.95)
    assert readiness.wrong == []
    assert readiness.wrong_held_out == 3


def test_mistakes_on_held_out_prs_can_be_revealed():
    assert len(assess_readiness(with_held_out(97, 3), "close", 0.95, hidden=set()).wrong) == 3


def test_a_partial_try_is_refused():
    result = fated_result(SURE_CLOSES)
    result.partial = "sample"
    with pytest.raises(InputError, match="partial try"):
        assess_readiness(result, "close", 0.95)


@pytest.mark.parametrize("missing", ["failed", None])
def test_a_result_that_lacks_many_answers_to_unresolved_prs_is_refused(missing):
    with pytest.raises(InputError, match="For 30 of the 31 unresolved PRs"):
        readiness_of(SURE_CLOSES, (1, None, "merged", "merge", None), (30, None, "merged", missing, None))


def test_a_stray_failure_on_an_unresolved_pr_is_allowed():
    assert readiness_of(SURE_CLOSES, (30, None, "merged", "merge", None), (1, None, "merged", "failed", None)).threshold


def test_an_agent_that_speaks_only_to_close_is_judged():
    silent = (100, "merge", "merged", None, None), (30, None, "merged", None, None)
    assert readiness_of(SURE_CLOSES, (5, None, "closed", "close", 0.99), *silent).threshold == 0.99


def test_a_precision_of_one_cannot_be_proven():
    with pytest.raises(InputError, match="between 0 and 1"):
        assess_readiness(fated_result(SURE_CLOSES), "close", 1)


def test_there_is_no_yes_where_prs_were_left_out_for_their_code():
    result = fated_result(SURE_CLOSES, MERGES)
    result.left_out_for_code = len(result.units) // 10
    readiness = assess_readiness(result, "close", 0.95)
    assert (readiness.threshold, readiness.why) == (None, "prs_left_out")


def test_there_is_no_yes_where_the_agent_read_what_the_benchmark_lacks():
    result = fated_result(SURE_CLOSES, MERGES)
    result.units[0].call = Call(trace=Trace(lacked=["body"]))
    assert assess_readiness(result, "close", 0.95).why is None
    for unit in result.units[:50]:
        unit.call = Call(trace=Trace(lacked=["body"]))
    readiness = assess_readiness(result, "close", 0.95)
    assert (readiness.threshold, readiness.why, readiness.lacked) == (None, "input_lacked", {"body": 50})
    assert "the body of 50 PRs" in explain_no(readiness)[0]
