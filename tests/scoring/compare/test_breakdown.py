"""What the full report lists of an outcome, and what it only counts."""

from support.builders import hold_out_newest, result_of, results_of

from bot.scoring.compare.breakdown import break_down
from bot.scoring.compare.outcome import Failed, hidden_in
from bot.scoring.compare.verdict import judge


def test_a_pr_that_only_the_baseline_holds_out_is_hidden():
    baseline, candidate = results_of((10, "merge", "merge", "merge"))
    found = break_down(judge(hold_out_newest(baseline, 3), candidate))
    assert (len(found.visible), len(found.hidden)) == (7, 3)


def test_an_outcome_without_a_result_has_no_prs():
    assert break_down(Failed("no key")).visible == []
    assert hidden_in(Failed("no key")) == set()


def test_a_relabelled_pr_is_graded_by_the_baselines_truth():
    outcome = judge(result_of(["merge"], ["merge"]), result_of(["merge"], ["merge"]))
    outcome.candidate.units[0].truth = "close"
    assert break_down(outcome).visible[0].grade == "right"
