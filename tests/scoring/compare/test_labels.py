import random

import pytest
from support.builders import hold_out_newest, result_of
from support.labelled import labelled_result, labelled_results

from bot.formats.config import GatePolicy
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide

RIGHT, WRONG = ["bug"], ["banana"]


def outcome_of(*cells, **options):
    return judge(*labelled_results(*cells), **options)


def test_wrong_labels_are_a_regression_though_no_action_changed():
    outcome = outcome_of((30, RIGHT, RIGHT, WRONG))
    assert outcome.verdict == "regressed"
    assert outcome.comparison.confirmed_losses == ["labels"]


def test_dropping_labels_fails_the_gate():
    assert decide(outcome_of((30, RIGHT, RIGHT, [])), "confirmed").faults == ["labels"]


def test_a_fork_cannot_drop_labels_by_claiming_a_truth_without_them():
    baseline = labelled_result([(RIGHT, RIGHT)] * 30)
    claimed = result_of(["merge"] * 30, ["merge"] * 30)
    assert not decide(judge(baseline, claimed, self_reported=True), "confirmed").passes


def test_beginning_to_give_labels_is_a_confirmed_gain():
    outcome = outcome_of((20, RIGHT, [], RIGHT), (10, RIGHT, [], WRONG))
    assert outcome.verdict == "improved"
    assert outcome.comparison.confirmed_gains == ["labels"]


def test_labels_stay_out_of_the_score():
    scores = outcome_of((30, RIGHT, RIGHT, WRONG)).comparison.score
    assert scores.baseline == scores.candidate


def test_one_lost_label_is_noise():
    assert decide(outcome_of((30, RIGHT, RIGHT, RIGHT), (1, RIGHT, RIGHT, WRONG)), "confirmed").passes


def test_one_lost_label_fails_the_strictest_gate():
    assert decide(outcome_of((30, RIGHT, RIGHT, RIGHT), (1, RIGHT, RIGHT, WRONG)), "any").faults == ["labels"]


def test_agents_that_give_no_labels_have_no_such_row():
    assert outcome_of((30, RIGHT, [], [])).comparison.labels is None


def test_a_baseline_that_kept_no_labels_is_compared_on_actions_alone():
    outcome = judge(result_of(["merge"] * 30, ["merge"] * 30), labelled_result([(RIGHT, WRONG)] * 30))
    assert outcome.verdict == "unchanged"


def test_other_labels_in_the_truth_make_results_not_comparable():
    outcome = judge(labelled_result([(RIGHT, RIGHT)] * 2), labelled_result([(RIGHT, RIGHT), (["docs"], RIGHT)]))
    assert outcome.verdict == "not_comparable"
    assert outcome.comparison.benchmark_change.relabelled == 1


def test_a_higher_score_never_outweighs_a_fall_in_the_labels():
    baseline, candidate = labelled_results((30, RIGHT, RIGHT, WRONG), (30, RIGHT, RIGHT, RIGHT))
    for unit in baseline.units[20:]:
        unit.answer = "abstain"
    decision = decide(judge(baseline, candidate), "confirmed", GatePolicy(protect=[]))
    assert decision.assessed.assessment == "trade"


def test_a_floor_can_be_set_on_the_labels():
    outcome = outcome_of((30, RIGHT, RIGHT, RIGHT), (1, RIGHT, RIGHT, WRONG))
    assert decide(outcome, "confirmed", GatePolicy(floors={"labels.precision": 0.99})).faults == ["labels"]


@pytest.mark.slow
def test_an_unchanged_noisy_agent_that_labels_rarely_fails():
    rng = random.Random(5)
    names = ["bug", "docs", "tests", "build"]
    wanted = [rng.sample(names, rng.randint(0, 2)) for _ in range(80)]

    def noisy_run():
        result = labelled_result(
            [(labels, labels if rng.random() < 0.7 else rng.sample(names, 1)) for labels in wanted]
        )
        for unit in result.units:
            unit.answer = "merge" if rng.random() < 0.8 else "close"
        return result

    failures = sum(not decide(judge(noisy_run(), noisy_run()), "confirmed").passes for _ in range(150))
    assert failures <= 12  # This is 5% of the runs, with room for sampling error.


def test_a_candidate_whose_truth_lost_its_labels_is_held_to_the_baselines():
    baseline, candidate = labelled_results((30, ["bug"], ["bug"], []))
    for unit in candidate.units:
        unit.evidence = None
    assert judge(baseline, candidate).comparison.confirmed_losses == ["labels"]


def test_a_candidate_of_format_1_is_not_said_to_have_dropped_its_labels():
    baseline, candidate = labelled_results((30, ["bug"], ["bug"], []))
    candidate.schema_version = 1
    assert judge(baseline, candidate).comparison.labels is None


def test_labels_that_fell_on_the_held_out_prs_of_an_overfit_change_fail_it():
    baseline, candidate = labelled_results((60, RIGHT, WRONG, RIGHT), (30, RIGHT, RIGHT, WRONG))
    for unit in baseline.units[:40]:
        unit.answer = "abstain"
    decision = decide(judge(hold_out_newest(baseline, 30), candidate), "confirmed")
    assert decision.assessed.assessment == "worse"
    assert decision.faults == ["labels"]


def test_a_floor_on_the_labels_is_not_broken_where_none_are_compared():
    assert decide(outcome_of((30, RIGHT, [], [])), "confirmed", GatePolicy(floors={"labels.precision": 0.9})).passes
