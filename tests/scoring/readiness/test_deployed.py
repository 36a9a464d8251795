"""Readiness after automation was switched on. Ten synthetic PRs come each day, so one a day is in the control group."""

import pytest
from support.builders import at, hold_out_newest
from support.labelled import fated_result, labelled_result

from bot.formats.config import AutomatedCloses, AutomatedLabels, Automation
from bot.formats.result import Facts
from bot.formats.truth import AutomaticClose
from bot.scoring.readiness.assess import assess_readiness
from bot.scoring.readiness.labels import assess_labels

BEFORE = 300
SINCE = at(BEFORE // 10).date()
TABLE = Automation(AutomatedCloses(confidence=0.9, precision=0.95), AutomatedLabels(["docs"], 0.95), SINCE)


def dated(result, held_out):
    for place, unit in enumerate(result.units):
        unit.facts = Facts(at(place // 10).date(), False, [])
    return hold_out_newest(result, held_out)


def deployed(*, after=200, wrong_before=0, wrong_control=0, undone=0, is_spared=True, held_out=150):
    """An agent proposes to close every PR. After the first `BEFORE`, a bot does so."""
    result = dated(fated_result((BEFORE + after, "label", "closed", "close", 0.9)), held_out)
    control = result.units[BEFORE + 9 :: 10] if is_spared else []
    automatic = [unit for unit in result.units[BEFORE:] if unit not in control]
    for unit in result.units[:wrong_before] + control[:wrong_control]:
        unit.evidence.fate = "merged"
    for place, unit in enumerate(automatic):
        unit.evidence.automatic_close = AutomaticClose(at(50), undone=place < undone)
    return result


def closes(result, table=TABLE):
    return assess_readiness(result, "close", 0.95, automation=table)


def test_only_earlier_prs_and_the_control_group_are_evidence():
    found = closes(deployed(held_out=0))
    assert found.curve[-1].judged == 320
    assert (found.deployment.before, found.deployment.control, found.deployment.automatic) == (300, 20, 180)


def test_the_earlier_proof_stands_while_the_control_group_is_too_small_to_prove_anything():
    found = closes(deployed(wrong_control=1))
    assert (found.threshold, found.rests_on_earlier_proof) == (0.9, True)
    assert (found.control.right, found.control.judged) == (19, 20)


def test_a_table_does_not_stand_in_for_a_proof():
    assert closes(deployed(wrong_before=14)).threshold is None


def test_a_table_from_today_changes_nothing():
    result = deployed(after=0, held_out=10)
    assert closes(result) == closes(result, None)


@pytest.mark.parametrize("table", [TABLE, None])
@pytest.mark.parametrize("held_out", [0, 150])
def test_no_yes_survives_a_control_group_that_refutes_it(table, held_out):
    found = closes(deployed(wrong_control=5, held_out=held_out), table)
    assert (found.threshold, found.why) == (None, "refuted")


def test_no_yes_survives_more_undone_closes_than_the_goal_allows():
    assert closes(deployed(undone=30)).why == "refuted"


def test_control_prs_that_may_yet_be_closed_refute_nothing():
    result = deployed()
    for unit in result.units[-51::10]:
        unit.evidence.fate = "open"
    assert closes(result).threshold == 0.9


def test_the_earlier_proof_does_not_stand_without_a_control_group():
    assert closes(deployed(is_spared=False)).why == "not_measurable"


def test_undone_closes_alone_measure_no_precision():
    found = closes(deployed(is_spared=False, undone=10, wrong_before=15), None)
    assert (found.why, found.closest) == ("not_measurable", None)


def test_an_agent_that_was_often_wrong_before_is_still_called_so():
    assert closes(deployed(is_spared=False, wrong_before=100), None).why == "too_imprecise"


def test_a_stray_automatic_close_is_left_out_and_counted():
    found = closes(deployed(after=1, held_out=0), None)
    assert (found.deployment, found.closed_automatically, found.curve[-1].judged) == (None, 1, 300)


def labels(*, wrong_before=0, wrong_control=0):
    result = dated(labelled_result([(["docs"], ["docs"])] * (BEFORE + 200)), 150)
    for unit in result.units[:wrong_before] + result.units[BEFORE + 9 :: 10][:wrong_control]:
        unit.evidence.labels = []
    return assess_labels(result, 0.95, TABLE).labels[0]


def test_a_labels_earlier_proof_stands():
    proof = labels(wrong_control=1)
    assert (proof.why, proof.rests_on_earlier_proof) == (None, True)
    assert proof.right == proof.judged == BEFORE


def test_a_label_that_was_never_proven_does_not_stand():
    assert labels(wrong_before=14).why


def test_the_control_group_refutes_a_label():
    assert labels(wrong_control=5).why == "refuted"
