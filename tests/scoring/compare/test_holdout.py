import pytest
from support.builders import hold_out_newest, result_of, results_of
from support.changes import decisions, read_changes
from support.outside import shared

from bot.formats.config import GatePolicy
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide

STEADY = (250, "merge", "merge", "merge"), (60, "close", "close", "close")
LEARNS = (40, "close", "merge", "close")
UNSEEN_AND_STEADY = (100, "merge", "merge", "merge"), (30, "close", "close", "close"), (20, "close", "merge", "merge")


def outcome_of(visible, held_out):
    baseline, candidate = results_of(*visible, *held_out)
    return judge(hold_out_newest(baseline, sum(count for count, *_ in held_out)), candidate)


def assessment_of(visible, held_out, **policy):
    return decide(outcome_of(visible, held_out), "confirmed", GatePolicy(**policy)).assessed.assessment


def test_a_gain_on_the_visible_prs_alone_is_overfit():
    assert assessment_of([*STEADY, LEARNS], UNSEEN_AND_STEADY) == "overfit"


def test_an_overfit_change_passes_the_gate():
    assert decide(outcome_of([*STEADY, LEARNS], UNSEEN_AND_STEADY), "confirmed").passes


def test_a_gain_that_holds_on_the_held_out_prs_is_better():
    assert assessment_of([*STEADY, LEARNS], [*UNSEEN_AND_STEADY, (20, "close", "merge", "close")]) == "better"


def test_both_parts_have_their_figures():
    found = outcome_of([*STEADY, LEARNS], UNSEEN_AND_STEADY).comparison.held_out
    assert found.visible.accuracy.candidate == 1
    assert found.held_out.accuracy.candidate == pytest.approx(130 / 150)


def test_learning_the_visible_prs_and_ruining_the_others_is_worse():
    outcome = outcome_of([*STEADY, LEARNS], [*UNSEEN_AND_STEADY, (15, "close", "close", "merge")])
    decision = decide(outcome, "confirmed")
    assert decision.assessed.assessment == "worse"
    assert "close" in decision.faults


def test_an_overfit_change_that_loses_an_action_on_the_held_out_prs_is_worse():
    held_out = [(100, "merge", "merge", "merge"), (3, "close", "close", "merge")]
    assert assessment_of([*STEADY, LEARNS], held_out) == "worse"


def test_a_change_cannot_escape_the_test_by_holding_out_more_prs():
    baseline, candidate = results_of(*STEADY, LEARNS, *UNSEEN_AND_STEADY, (15, "close", "close", "merge"))
    outcome = judge(hold_out_newest(baseline, 165), hold_out_newest(candidate, 265))
    assert decide(outcome, "confirmed").assessed.assessment == "worse"


def test_the_candidates_split_serves_where_the_baseline_has_none():
    baseline, candidate = results_of(*STEADY, LEARNS, *UNSEEN_AND_STEADY)
    assert judge(baseline, hold_out_newest(candidate, 150)).comparison.held_out.is_overfit


def test_an_overfit_gain_outweighs_no_loss():
    finds_holds = [(60, "hold", "merge", "hold"), (12, "merge", "merge", "hold")]
    assert assessment_of([*STEADY, *finds_holds], UNSEEN_AND_STEADY) == "trade"


def test_a_loss_on_the_held_out_prs_alone_is_no_overfit():
    assert not outcome_of(STEADY, [(15, "close", "close", "merge")]).comparison.held_out.is_overfit


def test_a_change_that_fixes_every_pr_is_no_overfit():
    assert assessment_of([LEARNS], [LEARNS]) == "better"


def test_a_benchmark_that_holds_nothing_out_is_not_tested():
    assert judge(*results_of(*STEADY, LEARNS)).comparison.held_out is None


def newcomers_of(old_answers, new_answers):
    answers = old_answers + new_answers
    baseline = result_of(["close"] * len(old_answers), old_answers)
    return judge(baseline, result_of(["close"] * len(answers), answers)).comparison.newcomers


def test_a_refresh_finds_an_agent_that_knew_only_the_old_prs():
    newcomers = newcomers_of(["close"] * 96 + ["merge"] * 4, ["close", "merge"] * 20)
    assert newcomers.new_accuracy == 0.5
    assert newcomers.is_worse


def test_a_refresh_does_not_blame_an_agent_that_does_as_well_on_the_new_prs():
    assert not newcomers_of(["close", "merge"] * 50, ["close", "merge"] * 20).is_worse


def test_new_prs_whose_calls_all_failed_say_nothing():
    assert newcomers_of(["close"] * 100, ["failed"]) is None


def test_two_partial_results_get_no_assessment():
    baseline, candidate = results_of(LEARNS)
    baseline.partial = candidate.partial = "wrong"
    assert decide(judge(baseline, candidate), "confirmed").assessed is None


def test_merging_everything_is_no_overfit_where_it_only_raises_the_visible_accuracy():
    visible = [(250, "merge", "merge", "merge"), (60, "merge", "close", "merge"), (30, "close", "close", "merge")]
    held_out = [(100, "merge", "merge", "merge"), (20, "close", "close", "merge")]
    assert not outcome_of(visible, held_out).comparison.held_out.is_overfit


def test_a_lucky_visible_pr_or_two_is_no_overfit():
    assert not outcome_of(
        [*STEADY, (2, "close", "merge", "close")], [(15, "close", "close", "merge")]
    ).comparison.held_out.is_overfit


@pytest.fixture(scope="module")
def changes():
    return read_changes(shared("vectors/agent-changes.jsonl"), held_out_share=0.3)


@pytest.mark.slow
class TestOnRealHistory:
    def share_overfit(self, outcomes):
        return sum(outcome.comparison.held_out.is_overfit for outcome in outcomes) / len(outcomes)

    def test_agents_that_learnt_their_mistakes_by_heart_are_found(self, changes):
        assert self.share_overfit(changes["learnt"]) >= 0.95

    def test_honest_improvements_are_rarely_called_overfit(self, changes):
        assert self.share_overfit(changes["better"]) <= 0.05

    def test_few_better_changes_fail(self, changes):
        assert sum(not decision.passes for decision in decisions(changes["better"])) <= 22

    def test_most_better_changes_read_better(self, changes):
        assert sum(decision.assessed.assessment == "better" for decision in decisions(changes["better"])) >= 82


def test_a_benchmark_that_holds_everything_out_is_not_tested():
    assert outcome_of([], [*STEADY, LEARNS]).comparison.held_out is None
