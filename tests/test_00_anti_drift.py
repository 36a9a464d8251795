"""The suite's first test: the multi-class scorer is the binary one, adapted."""

from msgspec.structs import replace
from support.builders import proposals_of, truth_of

from bot import Case, compare_backtest_scores, compare_benchmark_scores, score_backtest, score_benchmark_proposals


def test_a_binary_case_gives_the_identical_report_both_ways():
    truths = ["close", "close", "close", "merge", "merge", "merge", "merge"]
    runs = (
        ["close", "close", "merge", "close", "merge", "merge", "merge"],
        ["close", "merge", "merge", "merge", "merge", "merge", "merge"],
    )
    direct, adapted = [], []
    for answers in runs:
        cases = [Case("close", truth == "close", answer) for truth, answer in zip(truths, answers, strict=True)]
        direct.append(score_backtest("close", cases, lambda case: case.payload == "close"))
        adapted.append(score_benchmark_proposals(truth_of(truths), proposals_of(answers)))

    assert [report.per_action["close"] for report in adapted] == direct
    assert compare_benchmark_scores(*adapted).per_action["close"] == compare_backtest_scores(*direct)
    assert replace(direct[0], precision=2 / 3, recall=2 / 3, true_negative=3) == direct[0]
