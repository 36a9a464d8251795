from random import Random

import pytest
from msgspec.structs import replace
from support.builders import result_of, results_of, truth_of

from bot.formats.config import Config, GatePolicy
from bot.formats.proposals import Proposal
from bot.scoring.compare.outcome import NoBaseline
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import Circumstances, acceptable_faults, decide
from bot.scoring.gate.early_stop import EarlyStop, plan_early_stop
from bot.scoring.gate.status import status_of

GOOD, BAD = results_of((400, "merge", "merge", "merge"), (100, "close", "close", "merge"))
TRUTHS = [unit.truth for unit in GOOD.units]


def in_order(early_stop, result):
    answers = {unit.work_unit_id: unit for unit in result.units}
    return [answers[one] for one in early_stop.order]


def follow(baseline, candidate, count=None, scope=None):
    early_stop = EarlyStop(baseline, scope)
    for answer in in_order(early_stop, candidate)[:count]:
        early_stop.add(answer)
    return early_stop


@pytest.mark.parametrize(("count", "has_fallen"), [(99, False), (100, True), (500, True)])
def test_a_clear_fall_is_found_at_the_first_look(count, has_fallen):
    assert follow(GOOD, BAD, count).has_fallen == has_fallen


@pytest.mark.parametrize("baseline", [GOOD, BAD])
def test_an_unchanged_or_better_agent_is_not_stopped(baseline):
    assert not follow(baseline, GOOD).has_fallen


def test_a_look_waits_for_all_of_its_prefix():
    early_stop = EarlyStop(GOOD)
    first, *others = in_order(early_stop, BAD)
    Random(0).shuffle(others)
    for answer in [*others, Proposal("acme/widgets#9999", "merge")]:
        early_stop.add(answer)
    assert not early_stop.has_fallen
    early_stop.add(first)
    assert early_stop.has_fallen


def test_a_fall_outside_the_scope_stops_nothing():
    old, new = results_of((400, "merge", "merge", "hold"), (100, "close", "close", "close"))
    assert follow(old, new).has_fallen
    assert not follow(old, new, scope=["close"]).has_fallen


def test_a_fall_that_only_the_rare_actions_weight_makes_stops_nothing():
    old, new = results_of(
        (1880, "merge", "merge", "merge"),
        (40, "merge", "close", "merge"),
        (56, "close", "close", "close"),
        (24, "close", "close", "merge"),
    )
    assert judge(old, new).pairing.score("new") > judge(old, new).pairing.score("old")
    assert not follow(old, new).has_fallen


def test_calls_beyond_the_next_look_wait_while_the_score_is_lower():
    early_stop = follow(GOOD, BAD, 75)
    assert [early_stop.may_ask(one) for one in early_stop.order[99:101]] == [True, False]


def test_no_call_waits_once_the_score_has_held():
    early_stop = follow(GOOD, GOOD, 50)
    assert all(map(early_stop.may_ask, early_stop.order))


def test_a_small_benchmark_is_asked_whole():
    early_stop = follow(*results_of((40, "merge", "merge", "close"), (40, "close", "close", "merge")))
    assert not early_stop.has_fallen
    assert all(map(early_stop.may_ask, early_stop.order))


@pytest.mark.parametrize(
    ("truth", "watch", "is_planned"),
    [
        (truth_of(TRUTHS), None, True),
        (truth_of(TRUTHS), ["close"], False),
        (truth_of(TRUTHS, "b" * 64), None, False),
        (truth_of(["hold", *TRUTHS[1:]]), None, False),
        (truth_of([*TRUTHS, "merge"]), None, False),
    ],
)
def test_a_run_stops_only_where_a_lower_score_would_fail_the_gate(truth, watch, is_planned):
    assert bool(plan_early_stop(GOOD, truth, Config(gate=GatePolicy(watch=watch)))) == is_planned


@pytest.mark.parametrize("self_reported", [False, True])
@pytest.mark.parametrize("baseline", [BAD, NoBaseline("There is none.")])
def test_nothing_passes_a_stopped_result_whatever_it_claims(baseline, self_reported):
    outcome = judge(baseline, replace(result_of(TRUTHS, TRUTHS), partial="stopped"), self_reported=self_reported)
    excuses = Circumstances(is_refresh=True, is_base_set_up=False, accepted=frozenset(["stopped_early"]))
    decision = decide(outcome, "never", circumstances=excuses)
    assert (decision.faults, status_of(outcome, decision)) == (["stopped_early"], "stopped_early")
    assert acceptable_faults(outcome, decision) == []
