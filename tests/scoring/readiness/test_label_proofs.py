from random import Random

import pytest
from support.builders import hold_out_newest
from support.labelled import labelled_result

from bot.formats.proposals import Call
from bot.formats.trace import Trace
from bot.formats.truth import OwnLabels
from bot.scoring.readiness.labels import assess_labels


def rows(name, right, wrong=0):
    return [([], [name])] * wrong + [([name], [name])] * right


def proofs(result, goal=0.9):
    return {proof.name: proof for proof in assess_labels(result, goal).labels}


def test_every_label_is_counted_and_only_the_precise_ones_are_proven():
    found = assess_labels(labelled_result(rows("bug", 60, 40) + rows("docs", 60) + rows("rare", 3)), 0.9)
    assert found.proven == ["docs"]
    assert [(one.name, one.given, one.right, one.why) for one in found.labels] == [
        ("docs", 60, 60, None),
        ("bug", 100, 60, "too_imprecise"),
        ("rare", 3, 3, "too_few_prs"),
    ]


def test_a_label_among_others_needs_more_evidence():
    assert proofs(labelled_result(rows("docs", 29)))["docs"].why is None
    assert proofs(labelled_result(rows("docs", 29) + rows("bug", 20, 20)))["docs"].why == "too_few_prs"


def test_a_proven_label_passes_its_share_on():
    assert proofs(labelled_result(rows("docs", 29) + rows("bug", 100)))["docs"].why is None


def test_labels_that_are_too_rare_to_pass_take_no_share():
    rare = [row for number in range(20) for row in rows(f"rare {number}", 2)]
    assert proofs(labelled_result(rows("docs", 29) + rare))["docs"].why is None


def test_the_prs_that_a_label_is_said_to_need_prove_it():
    others = rows("bug", 20, 20)
    more = proofs(labelled_result(rows("docs", 10) + others))["docs"].more_needed
    assert proofs(labelled_result(rows("docs", 10 + more) + others))["docs"].why is None
    assert proofs(labelled_result(rows("docs", 9 + more) + others))["docs"].why


def test_a_label_is_named_as_maintainers_spell_it():
    assert assess_labels(labelled_result([(["Docs"], ["docs"])] * 40), 0.9).proven == ["Docs"]


def test_kept_labels_prove_nothing():
    result = labelled_result([([], ["docs"])] * 100, on_task=["docs"])
    for unit in result.units:
        unit.evidence.own_labels = OwnLabels(kept=("docs",))
    proof = proofs(result)["docs"]
    assert (proof.given, proof.judged, proof.why) == (100, 0, "not_judged")


def test_a_label_that_a_person_took_off_is_wrong():
    result = labelled_result(rows("docs", 60, 20))
    for unit in result.units[:20]:
        unit.evidence.unscored_labels = ("docs",)
        unit.evidence.own_labels = OwnLabels(removed=("docs",))
    assert proofs(result)["docs"].why == "too_imprecise"


@pytest.mark.parametrize(("held_out", "why"), [(0, "unproven_held_out"), (5, "unproven_held_out"), (14, None)])
def test_the_held_out_prs_must_bear_a_label_out(held_out, why):
    result = hold_out_newest(labelled_result([*rows("docs", 100), ([], [])]), held_out + 1)
    assert proofs(result)["docs"].why == why


def test_an_agent_that_learnt_the_visible_prs_is_judged_on_the_held_out_ones():
    result = hold_out_newest(labelled_result(rows("docs", 900) + rows("docs", 92, 8)), 100)
    proof = proofs(result)["docs"]
    assert (proof.held_out_alone, proof.why) == (True, "too_few_prs")


def test_a_label_that_is_always_wrong_and_commoner_in_new_prs_leaves_the_others_proven():
    three = ["bug", "docs", "tests"]
    right, with_fourth = (three, three), (three, [*three, "wrong"])
    result = hold_out_newest(labelled_result([right] * 48 + [with_fourth] * 22), 20)
    assert assess_labels(result, 0.9).proven == three


def test_labels_that_are_each_a_little_worse_on_held_out_prs_are_judged_on_those_alone():
    names = ["bug", "docs", "tests"]
    result = hold_out_newest(labelled_result([(names, names)] * 298 + [([], names)] * 2), 90)
    assert assess_labels(result, 0.95).proven == []


def test_a_label_that_is_often_wrong_is_called_so_however_well_it_does_on_held_out_prs():
    visible, held_out = rows("docs", 12, 14) + rows("bug", 300), rows("docs", 12) + rows("bug", 40, 20)
    proof = proofs(hold_out_newest(labelled_result(visible + held_out), len(held_out)))["docs"]
    assert (proof.right, proof.judged, proof.why, proof.more_needed) == (24, 38, "too_imprecise", None)


def test_a_benchmark_that_left_out_prs_proves_no_label():
    result = labelled_result(rows("docs", 100))
    result.left_out_for_code = 50
    assert proofs(result)["docs"].why == "prs_left_out"


@pytest.mark.slow
def test_ten_labels_that_are_just_short_seldom_get_any_yes():
    """Testing each of them at 5% would give a yes in about one run of four."""
    random, names = Random(0), [f"label {number}" for number in range(10)]
    runs = [[([name for name in names if random.random() < 0.799], names) for _ in range(40)] for _ in range(100)]
    assert sum(bool(assess_labels(labelled_result(run), 0.8).proven) for run in runs) <= 5


def test_an_agent_that_read_what_the_benchmark_lacks_proves_no_label():
    result = labelled_result(rows("docs", 100))
    for unit in result.units[:6]:
        unit.call = Call(trace=Trace(lacked=["diff"]))
    assert proofs(result)["docs"].why == "input_lacked"


def test_a_negligible_share_of_prs_may_lack_what_the_agent_read():
    result = labelled_result(rows("docs", 100))
    for unit in result.units[:5]:
        unit.call = Call(trace=Trace(lacked=["body", "diff"]))
    assert proofs(result)["docs"].why is None
