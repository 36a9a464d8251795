"""The gate protects what `[automate]` lets run unattended."""

import pytest
from msgspec.structs import replace
from support.automated import BY_WEAK_RULE, CLOSED, result, table
from support.builders import results_of, unit

from bot.formats.comparison import LostReadiness
from bot.scoring.automation.change import Tables
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import Circumstances, decide
from bot.scoring.gate.standard import standard_of
from bot.storage.config import parse_config

LABELS = '[automate]\nlabels = { only = ["Docs"], precision = 0.9 }'
SINCE = "since = 2025-01-01"
OUTSIDE_CONTROL_GROUP = [number for number in BY_WEAK_RULE if number % 10]


def judged(old, new, base, proposed=None, **options):
    tables = Tables(*(parse_config(text).automate for text in (base, base if proposed is None else proposed)))
    return judge(old, new, tables=tables, **options)


def breaches(*arguments, **options):
    [unattended] = judged(*arguments, **options).comparison.unattended
    return unattended.breaches


@pytest.mark.parametrize("fail_on", ["confirmed", "any"])
def test_a_raised_confidence_that_closes_more_merged_prs_fails(fail_on):
    outcome = judged(result(), result(raised=BY_WEAK_RULE), table())
    [closes] = outcome.comparison.unattended
    assert (outcome.verdict, closes.baseline.wrong, closes.candidate.wrong) == ("unchanged", 4, 18)
    decision = decide(outcome, fail_on)
    assert (decision.faults, decision.assessed.assessment) == (["automated_closes"], "worse")


def test_accepting_a_loss_in_closes_does_not_accept_the_automated_ones():
    outcome = judged(result(), result(raised=BY_WEAK_RULE), table())
    for accepted, passes in (("close", False), ("automated_closes", True)):
        assert decide(outcome, "confirmed", None, Circumstances(accepted=frozenset([accepted]))).passes == passes


def test_more_mistakes_beyond_noise_fail_above_the_promise_too():
    assert breaches(result(), result(raised=BY_WEAK_RULE), table(precision=0.5)) == ["wrong_more_often"]


@pytest.mark.parametrize(("precision", "expected"), [(0.9, []), (0.97, []), (0.99, ["below_promise"])])
def test_one_more_mistake_fails_only_where_the_promise_is_missed_beyond_noise(precision, expected):
    assert breaches(result(), result(raised=[161]), table(precision=precision)) == expected


def test_a_table_that_automates_more_must_reach_its_own_precision():
    assert breaches(result(lowered=CLOSED[60:]), result(), table(precision=0.5), table(0.7, 0.98)) == ["below_promise"]


def test_an_unchanged_agent_passes_below_the_promise():
    assert breaches(result(), result(), table(precision=0.99)) == []


def test_closing_more_just_as_well_passes():
    assert breaches(result(lowered=CLOSED[60:]), result(raised=BY_WEAK_RULE[:6]), table()) == []


def test_closing_less_with_the_same_mistakes_passes():
    assert breaches(result(), result(lowered=CLOSED[60:]), table()) == []


def test_lowering_the_promise_with_the_threshold_does_not_help():
    assert "below_promise" in breaches(result(), result(), table(), table(0.5, precision=0.5))


def test_removing_the_table_passes():
    assert breaches(result(), result(raised=BY_WEAK_RULE), table(), "") == []


@pytest.mark.parametrize(("precision", "expected"), [(0.85, []), (0.9, ["below_promise"])])
def test_a_first_table_is_judged_by_its_own_precision_alone(precision, expected):
    assert breaches(result(), result(), "", table(0.5, precision)) == expected


def test_a_first_table_that_nothing_can_judge_fails():
    assert breaches(*results_of((9, "merge", "merge", "merge")), "", table(0)) == []
    unknown = result()
    for pull in unknown.units:
        pull.evidence = replace(pull.evidence, fate="unknown")
    assert breaches(unknown, unknown, "", table()) == ["no_evidence"]


def test_without_fates_the_truth_judges_the_closes():
    old, new = results_of((20, "close", "close", "close"), (3, "merge", "merge", "close"))
    assert breaches(old, new, table(0, 0.99)) == ["below_promise"]


def test_small_steps_add_up_against_the_standard():
    old, new = result(raised=BY_WEAK_RULE[:8]), result(raised=BY_WEAK_RULE[:10])
    standard = standard_of(result(), "0" * 40)
    assert breaches(old, new, table()) == []
    assert breaches(old, new, table(), standard=standard) == ["below_standard"]
    assert breaches(new, new, table(), standard=standard) == []


def test_closes_of_merged_prs_count_outside_the_control_group():
    new = result(raised=OUTSIDE_CONTROL_GROUP)
    assert breaches(result(), new, table(precision=0.8, more=SINCE)) == ["wrong_more_often"]


def test_the_promise_bounds_small_steps_that_the_control_group_misses():
    old, new = result(raised=OUTSIDE_CONTROL_GROUP[:5]), result(raised=OUTSIDE_CONTROL_GROUP[:6])
    assert breaches(old, new, table(precision=0.97, more=SINCE)) == ["below_promise"]


def test_a_small_control_group_must_refute_the_promise_beyond_noise():
    assert breaches(result(), result(raised=[170]), table(precision=0.95, more=SINCE)) == []
    assert breaches(result(), result(raised=[160, 170, 180, 190]), table(precision=0.94, more=SINCE)) == [
        "below_promise"
    ]


def test_a_change_cannot_choose_its_own_evidence():
    new = result(raised=[161])
    new.units[160].evidence = replace(new.units[160].evidence, fate="closed")
    [closes] = judged(result(), new, table(), table(more=SINCE)).comparison.unattended
    assert (closes.candidate.wrong, closes.candidate.judged) == (5, 155)


def test_wrong_automated_labels_fail():
    outcome = judged(result(docs=CLOSED), result(docs=range(1, 171)), LABELS)
    [labels] = outcome.comparison.unattended
    assert (labels.candidate.acts, labels.candidate.wrong, outcome.unsafe) == (170, 20, ["automated_labels"])


def test_a_label_outside_the_table_is_no_act():
    assert breaches(result(docs=CLOSED), result(docs=range(1, 171)), LABELS.replace("Docs", "tests")) == []


def test_held_out_prs_are_only_counted():
    old = result()
    old.units[160].held_out = True
    [closes] = judged(old, result(raised=[161, 162]), table()).comparison.unattended
    assert (closes.newly_wrong, closes.newly_wrong_held_out) == ([unit(162)], 1)


def test_the_prs_in_common_are_judged_across_benchmarks():
    new = result()
    del new.units[-1]
    outcome = judged(result(), new, table(), table(0.5))
    assert decide(outcome, "confirmed").faults == ["not_comparable", "automated_closes"]


def test_without_a_table_a_lost_yes_is_reported_and_passes():
    outcome = judge(result(), result(raised=BY_WEAK_RULE))
    assert outcome.comparison.lost_readiness == [LostReadiness("close", 0.9, [])]
    assert decide(outcome, "any").passes


def test_a_label_that_is_no_longer_proven_is_reported():
    outcome = judge(result(docs=CLOSED), result(docs=range(1, 158)))
    assert outcome.comparison.lost_readiness == [LostReadiness("labels", 0.95, ["docs"])]


def test_a_yes_that_stands_is_not_reported():
    assert judge(result(docs=CLOSED), result(raised=[161], docs=CLOSED[1:])).comparison.lost_readiness == []
