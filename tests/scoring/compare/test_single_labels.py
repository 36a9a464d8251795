import random

import pytest
from support.labelled import in_two_repositories, labelled_result, labelled_results, one_label_lost

from bot.formats.comparison import Metric
from bot.formats.config import GatePolicy
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.scoring.gate.standard import standard_of

SECURITY, BUG = (Metric("labels", "f1", "acme/widgets", name) for name in ("security", "bug"))
RISES = (60, ["docs"], [], ["docs"])


def fallen(*results):
    return [(label.repo, label.name) for label in judge(*results).comparison.fallen_labels]


@pytest.mark.parametrize("scope", [None, ["labels"]])
def test_a_lost_label_fails_the_gate_though_ten_others_rose_by_more(scope):
    outcome = judge(*one_label_lost(), scope=scope)
    assert (outcome.verdict, outcome.losses) == ("regressed", [SECURITY])
    assert decide(outcome, "confirmed").faults == ["labels"]


def test_the_fall_is_measured_by_the_fallen_labels_f1():
    outcome = judge(*one_label_lost())
    assert (outcome.value(SECURITY, "old"), outcome.value(SECURITY, "new")) == (1, 0)


@pytest.mark.parametrize(("watched", "passes"), [("labels", False), ("labels.f1", False), ("merge", True)])
def test_the_gate_watches_single_labels_with_the_f1_of_all(watched, passes):
    assert decide(judge(*one_label_lost()), "confirmed", GatePolicy(watch=[watched])).passes is passes


def test_a_label_with_four_right_answers_is_too_rare_to_judge():
    assert fallen(*one_label_lost(4)) == []


def test_a_lost_label_is_noise_where_every_label_comes_and_goes():
    unsteady = [(3, [name], *sides) for name in "abcdef" for sides in (([name], []), ([], [name]), ([name], [name]))]
    assert fallen(*labelled_results((5, ["bug"], ["bug"], []), *unsteady)) == []


@pytest.mark.parametrize("cell", [(12, ["bug"], ["bug"], []), (12, [], [], ["bug"])], ids=["missed", "wrong"])
def test_a_label_can_fall_without_losing_every_right_answer(cell):
    assert fallen(*labelled_results(cell, (8, ["bug"], ["bug"], ["bug"]), RISES)) == [("acme/widgets", "bug")]


def test_a_label_may_trade_precision_for_a_higher_f1():
    assert fallen(*labelled_results((5, ["bug"], [], ["bug"]), (30, [], [], ["bug"]), RISES)) == []


def test_a_label_is_judged_in_each_repository():
    results = labelled_results((6, ["bug"], ["bug"], []), (30, ["bug"], [], ["bug"]))
    assert fallen(*in_two_repositories(results, 6)) == [("acme/gears", "bug")]


@pytest.mark.parametrize(("found", "is_blamed"), [(0, True), (3, False)])
def test_a_label_that_wore_away_since_the_standard_fails_the_change_that_lowers_it(found, is_blamed):
    def result(count):
        bugs = [(["bug"], ["bug"] if number < count else []) for number in range(15)]
        return labelled_result([*bugs, *[(["docs"], [] if count == 15 else ["docs"])] * 40])

    outcome = judge(result(2), result(found), standard=standard_of(result(15), "a" * 40))
    assert (BUG in decide(outcome, "confirmed").assessed.below_standard) is is_blamed


def test_an_unchanged_noisy_agent_with_many_rare_labels_seldom_loses_one():
    rng = random.Random(7)
    wanted = [[f"area {number % 20}"] for number in range(120)]

    def noisy_run():
        return labelled_result([(labels, labels if rng.random() < 0.5 else []) for labels in wanted])

    runs = [noisy_run() for _ in range(12)]
    pairs = [(old, new) for old in runs for new in runs if old is not new]
    assert sum(bool(fallen(*pair)) for pair in pairs) <= 0.02 * len(pairs)
