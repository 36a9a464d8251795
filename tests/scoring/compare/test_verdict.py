from hypothesis import given, settings
from hypothesis import strategies as st
from support.builders import result_of, results_of

from bot.formats.base import ACTIONS
from bot.formats.comparison import BenchmarkChange
from bot.formats.result import Macro
from bot.scoring.compare.outcome import NoBaseline
from bot.scoring.compare.verdict import judge

STEADY = (100, "merge", "merge", "merge"), (20, "close", "close", "close")
ROWS = st.lists(st.tuples(st.sampled_from(ACTIONS), st.sampled_from([*ACTIONS, "abstain", None])))


def compare(*cells):
    return judge(*results_of(*cells)).comparison


@given(ROWS)
def test_a_result_against_itself_is_unchanged(rows):
    result = result_of(*zip(("merge", "merge"), *rows, strict=True))
    assert judge(result, result).comparison.verdict == "unchanged"


@settings(max_examples=40)
@given(ROWS, st.permutations(ACTIONS), st.booleans())
def test_spoiling_a_right_answer_is_always_regressed(rows, order, abstains):
    right, wrong = order[0], "abstain" if abstains else order[1]
    assert compare((1, right, right, wrong), *((1, truth, said, said) for truth, said in rows)).verdict == "regressed"


def test_ten_broken_closes_are_a_confirmed_regression():
    found = compare(*STEADY, (10, "close", "close", "merge"))
    assert found.verdict == "regressed"
    assert found.confirmed
    assert "close" in found.confirmed_losses


def test_thirty_broken_against_twenty_fixed_is_an_unconfirmed_regression():
    found = compare(*STEADY, (30, "close", "close", "merge"), (20, "close", "merge", "close"))
    assert found.verdict == "regressed"
    assert not found.confirmed


def test_losing_all_of_three_true_positives_is_confirmed():
    assert compare(*STEADY, (3, "hold", "hold", "label")).confirmed_losses == ["hold"]


def test_losing_all_of_two_true_positives_is_not_confirmed():
    assert compare(*STEADY, (2, "hold", "hold", "label")).confirmed_losses == []


def test_a_real_gain_does_not_soften_the_verdict_on_a_slip():
    found = compare(*STEADY, (25, "close", "merge", "close"), (1, "merge", "merge", "label"))
    assert found.verdict == "regressed"
    assert "recall" in found.confirmed_gain_axes["close"]


def compare_across_a_changed_benchmark():
    before = result_of(["merge", "merge", "close", "hold"], ["merge"] * 4)
    after = result_of(["merge", "close", None, "hold", "label", "label"], ["close", *["merge"] * 5])
    return judge(before, after).comparison


def test_a_changed_benchmark_is_not_comparable():
    assert compare_across_a_changed_benchmark().verdict == "not_comparable"


def test_a_changed_benchmark_is_counted_and_compared_on_what_is_common():
    expected = BenchmarkChange(added=2, removed=1, relabelled=1, common=2, common_verdict="regressed")
    assert compare_across_a_changed_benchmark().benchmark_change == expected


def test_the_same_prs_of_another_snapshot_are_not_comparable():
    before, after = result_of(["merge"], ["merge"]), result_of(["merge"], ["merge"], ref="cd" * 32)
    assert judge(before, after).verdict == "not_comparable"


def test_a_self_reported_result_is_rescored_against_the_baseline():
    claimed = result_of(["merge", "merge"], ["merge", "merge"])
    claimed.report.macro = Macro(0.999, 0.999, 5)
    found = judge(result_of(["merge", "close"], ["merge", "close"]), claimed, self_reported=True)
    assert found.comparison.candidate.micro.accuracy == 0.5
    assert found.candidate.report.macro.recall == 0.5


def test_a_self_reported_result_without_a_baseline_is_not_shown():
    assert judge(NoBaseline("none"), result_of(["merge"], ["merge"]), self_reported=True).candidate is None
