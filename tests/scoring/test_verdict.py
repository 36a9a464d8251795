import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from support.builders import result_of, results_of

from bot.formats.base import ACTIONS
from bot.formats.result import Macro
from bot.scoring.outcome import NoBaseline
from bot.scoring.verdict import judge
from bot.storage.results import write_result

STEADY = (100, "merge", "merge", "merge"), (20, "close", "close", "close")
ROWS = st.lists(st.tuples(st.sampled_from(ACTIONS), st.sampled_from([*ACTIONS, "abstain", None])))


def compare(*cells):
    return judge(*results_of(*cells)).comparison


def test_answering_one_easy_pr_regresses_on_coverage():
    found = compare((1, "merge", "merge", "merge"), (5, "merge", "merge", None), (4, "merge", "close", "abstain"))
    assert (found.verdict, found.per_action["merge"].regressed_axes) == ("regressed", ["coverage"])


def test_coverage_improves_only_with_true_positives():
    assert compare((1, "hold", "abstain", "hold")).per_action["hold"].improved_axes == ["coverage"]
    assert compare((1, "hold", "abstain", "label")).verdict == "unchanged"


def test_ten_broken_is_confirmed_and_thirty_against_twenty_is_not():
    clear = compare(*STEADY, (10, "close", "close", "merge"))
    mixed = compare(*STEADY, (30, "close", "close", "merge"), (20, "close", "merge", "close"))
    assert (clear.verdict, clear.confirmed, "close" in clear.confirmed_losses) == ("regressed", True, True)
    assert (mixed.verdict, mixed.confirmed, mixed.confirmed_losses) == ("regressed", False, [])


def test_losing_all_of_three_true_positives_is_confirmed():
    assert compare(*STEADY, (3, "hold", "hold", "label")).confirmed_losses == ["hold"]
    assert compare(*STEADY, (2, "hold", "hold", "label")).confirmed_losses == []


def test_a_real_gain_with_a_slip_is_regressed_but_shows_the_gain():
    found = compare(*STEADY, (25, "close", "merge", "close"), (1, "merge", "merge", "label"))
    assert (found.verdict, found.confirmed) == ("regressed", False)
    assert "recall" in found.confirmed_gain_axes["close"]


def test_large_cells_are_tested_too():
    assert not compare((3010, "close", "close", "merge"), (3000, "close", "merge", "close")).confirmed
    assert compare((3400, "close", "close", "merge"), (3000, "close", "merge", "close")).confirmed


def test_failed_calls_leave_both_sides():
    found = compare(*STEADY, (1, "close", "close", "failed"), (1, "close", "failed", "merge"))
    assert (found.verdict, found.failed_calls, found.baseline.coverage.decided) == ("unchanged", 2, 120)


def test_a_changed_benchmark_is_not_comparable_and_compares_what_is_common():
    before = result_of(["merge", "merge", "close", "hold"], ["merge"] * 4)
    after = result_of(["merge", "close", None, "hold", "label", "label"], ["close", *["merge"] * 5])
    found = judge(before, after).comparison
    change = found.benchmark_change
    assert (found.verdict, change.common_verdict) == ("not_comparable", "regressed")
    assert (change.added, change.removed, change.relabelled, change.common) == (2, 1, 1, 2)
    other = result_of(["merge", "merge", "close", "hold"], ["merge"] * 4, ref="cd" * 32)
    assert judge(before, other).comparison.verdict == "not_comparable"


def test_a_self_reported_result_is_rescored_against_the_baseline():
    before = result_of(["merge", "close"], ["merge", "close"])
    claimed = result_of(["merge", "merge"], ["merge", "merge"])
    claimed.report.macro = Macro(0.999, 0.999, 5)
    found = judge(before, claimed, self_reported=True)
    assert (found.comparison.candidate.micro.accuracy, found.candidate.report.macro.recall) == (0.5, 0.5)
    assert judge(NoBaseline("none"), claimed, self_reported=True).candidate is None


@given(ROWS)
def test_a_result_against_itself_is_unchanged(rows):
    result = result_of(*zip(("merge", "merge"), *rows, strict=True))
    assert judge(result, result).comparison.verdict == "unchanged"


@settings(max_examples=40)
@given(ROWS, st.permutations(ACTIONS), st.booleans())
def test_spoiling_a_right_answer_is_always_regressed(rows, order, abstains):
    right, wrong = order[0], "abstain" if abstains else order[1]
    assert compare((1, right, right, wrong), *((1, truth, said, said) for truth, said in rows)).verdict == "regressed"


def test_compare_prints_the_contract_and_is_repeatable(cli):
    for name, result in zip("ab", results_of(*STEADY, (10, "close", "close", "merge")), strict=True):
        write_result(Path(name), result)
    output = cli("compare", "a", "b", "--format", "json", code=1).stdout
    found = json.loads(output)
    assert (found["verdict"], found["confirmed"], found["confirmedGains"]) == ("regressed", True, [])
    assert found["perAction"]["close"]["regressedAxes"] == ["recall"]
    assert (found["regressedActions"], found["improvedActions"]) == (["merge", "close"], [])
    assert cli("compare", "a", "b", "--format", "json", code=1).stdout == output
    assert "no such file" in cli("compare", "typo", "b", code=2).stderr
    Path("a").write_text("{")
    assert cli("compare", "a", "b", code=1).stdout.startswith("not comparable")
    assert "cut short" in cli("compare", "b", "a", code=2).stderr
