import numpy as np
import pytest
from support.builders import result_of
from support.closers import closer, replayed

from bot.scoring.net_benefit import Closes, count_closes, net_benefit
from bot.scoring.rubric import Rubric, suggest_scope


def mixed():
    return closer(
        (6, "close", "closed", "close"),
        (4, "close", "closed", "abstain"),
        (1, "close", "merged", "close"),
        (2, None, "merged", "close"),
        (3, None, "closed", "close"),
        (5, "hold", "open", "close"),
        (20, "merge", "merged", "abstain"),
    )


def score(result, scope, *wrong_close):
    return Rubric.of(result, scope, *wrong_close).score(result.every_pr())


def test_a_close_is_right_if_the_pr_stayed_closed_and_wrong_if_it_was_merged():
    assert count_closes(mixed().every_pr()) == Closes(right=6, wrong=3, closable=10)


def test_a_wrong_close_costs_four_right_ones_unless_set_otherwise():
    assert score(mixed(), ["close"]) == pytest.approx(-0.6)
    assert score(mixed(), ["close"], 1) == pytest.approx(0.3)


def test_the_formula_works_on_arrays():
    assert list(net_benefit(np.array([6, 0]), np.array([1, 1]), np.array([10, 0]), 4)) == [0.2, -4]


def test_wrong_closes_cost_where_maintainers_closed_nothing():
    assert score(closer((2, "merge", "merged", "close")), ["close"]) == -8


def test_a_call_that_failed_by_chance_is_no_missed_close():
    result = closer((9, "close", "closed", "close"), (1, "close", "closed", "failed"))
    assert score(result, ["close"]) == 1


@pytest.mark.parametrize("scope", [None, ["close", "merge"], ["labels"]])
def test_other_scopes_keep_f1(scope):
    assert not Rubric.of(mixed(), scope).uses_net_benefit


def test_a_result_without_fates_keeps_f1():
    assert score(result_of(["close", "merge"], ["close", "close"]), ["close"]) == pytest.approx(2 / 3)


def test_a_replayed_agent_is_scored_on_its_jobs_without_being_told_to_write_them():
    result = replayed(mixed())
    assert (Rubric.of(result, None).scope, suggest_scope(result)) == (["close"], None)


def test_a_written_scope_wins_over_the_default():
    assert Rubric.of(replayed(mixed()), ["hold"]).scope == ["hold"]


def test_a_replayed_pair_is_scored_on_the_jobs_of_either_side():
    labeller = replayed(result_of(["merge"], ["label"]))
    labeller.units[0].labels = ("bug",)
    assert Rubric.for_pair(labeller, replayed(mixed()), None).scope == ["close", "labels"]


def test_a_replayed_agent_that_does_no_job_has_no_scope():
    assert Rubric.of(replayed(result_of(["merge"], ["abstain"])), None).scope is None
