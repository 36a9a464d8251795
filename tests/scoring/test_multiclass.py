import json
import math

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from support.builders import proposals_of, result_of, results_of, truth_of, unit, write_lines
from support.outside import shared

from bot import compare_benchmark_scores, score_benchmark_proposals
from bot.errors import InputError
from bot.formats.base import ACTIONS
from bot.formats.proposals import Proposal
from bot.formats.truth import Truth
from bot.storage.proposals.files import ProposalReader

ROWS = st.lists(st.tuples(st.sampled_from(ACTIONS), st.sampled_from([*ACTIONS, "abstain", None])), min_size=1)


def score(truths, answers, subject="agent"):
    return score_benchmark_proposals(truth_of(truths), proposals_of(answers), subject)


def test_all_five_actions_are_scored_one_vs_rest():
    report = score([*ACTIONS, *ACTIONS], [*ACTIONS, *ACTIONS[1:], ACTIONS[0]])
    assert list(report.per_action) == list(ACTIONS)
    for found in report.per_action.values():
        assert (found.true_positive, found.false_positive, found.true_negative, found.false_negative) == (1, 1, 7, 1)


def test_always_merge_has_high_accuracy_and_low_macro_recall():
    report = score(["merge"] * 8 + ["close", "hold"], ["merge"] * 10)
    assert report.micro.accuracy == 0.8
    assert report.macro.recall == 0.333


def test_a_never_realized_action_stays_out_of_macro():
    report = score(["merge", "merge"], ["merge", "hold"])
    assert report.per_action["hold"].precision == 0
    assert report.macro.precision == 1
    assert report.macro.actions_scored == 1


def test_silence_equals_abstention():
    silent = score(["merge", "close"], ["merge", None])
    assert silent == score(["merge", "close"], ["merge", "abstain"])


def test_silence_lowers_coverage_and_is_no_false_negative():
    silent = score(["merge", "close"], ["merge", None])
    assert silent.coverage.coverage == 0.5
    assert silent.per_action["close"].false_negative == 0


def test_unresolved_units_leave_and_their_proposals_are_unscorable():
    proposals = [Proposal(unit(number), "merge") for number in (1, 2, 2, 99)]
    coverage = score_benchmark_proposals(truth_of(["merge", None]), proposals).coverage
    assert coverage.decided == 1
    assert coverage.unresolved_excluded == 1
    assert coverage.unscorable_proposals == 3


def test_the_last_proposal_wins():
    proposals = [Proposal(unit(1), "close"), Proposal(unit(1), "merge")]
    assert score_benchmark_proposals(truth_of(["merge"]), proposals).micro.accuracy == 1


def test_the_empty_corpus_has_null_rates():
    report = score([], [])
    assert (report.macro.precision, report.micro.accuracy, report.coverage.coverage) == (None, None, None)


@given(ROWS)
def test_rates_agree_with_scikit_learn(rows):
    report = score(*zip(*rows, strict=True))
    decided = [row for row in rows if row[1] in ACTIONS]
    assert report.coverage.decided == len(decided)
    if decided:
        truths, answers = zip(*decided, strict=True)
        options = {"zero_division": math.nan, "labels": ACTIONS, "average": None}
        precisions, recalls, *_ = precision_recall_fscore_support(truths, answers, **options)
        for found, *theirs in zip(report.per_action.values(), precisions, recalls, strict=True):
            assert [found.precision, found.recall] == [None if math.isnan(rate) else rate for rate in theirs]
        options |= {"labels": sorted(set(truths)), "average": "macro"}
        macro = [None if math.isnan(x) else x for x in precision_recall_fscore_support(truths, answers, **options)[:2]]
        assert [report.macro.precision, report.macro.recall] == pytest.approx(macro, abs=0.00051)
        assert report.micro.accuracy == pytest.approx(accuracy_score(truths, answers), abs=0.00051)


@given(ROWS, st.randoms())
def test_the_order_of_distinct_proposals_does_not_matter(rows, random):
    truths, answers = zip(*rows, strict=True)
    shuffled = proposals_of(answers)
    random.shuffle(shuffled)
    assert score_benchmark_proposals(truth_of(truths), shuffled) == score(truths, answers)


def test_the_reference_vectors(tmp_path):
    vectors = [json.loads(line) for line in shared("vectors/scoring.jsonl").read_text().splitlines()]
    for vector in vectors:
        truth, reports = msgspec.convert(vector["truth"], Truth), []
        for side in (vector["baseline"], vector["candidate"]):
            reader = ProposalReader([write_lines(tmp_path / "p.jsonl", side["proposals"])], truth)
            reports.append(score_benchmark_proposals(truth, reader, side["report"]["subjectId"]))
            assert msgspec.to_builtins(reports[-1]) == side["report"], vector["name"]
        assert msgspec.to_builtins(compare_benchmark_scores(*reports)) == vector["comparison"], vector["name"]
    assert vectors


TWO_AGENTS = [result_of(["merge"], ["merge"], subject).report for subject in ("a", "b")]


def test_merge_recall_bought_with_close_recall_is_regressed():
    before, after = results_of(
        (1, "merge", "merge", "merge"),
        (1, "merge", "hold", "merge"),
        (1, "close", "close", "close"),
        (1, "close", "close", "hold"),
    )
    found = compare_benchmark_scores(before.report, after.report)
    assert found.verdict == "regressed"
    assert found.improved_actions == ["merge"]
    assert found.regressed_actions == ["close"]


def test_different_agents_are_an_error():
    with pytest.raises(InputError, match="--across-agents"):
        compare_benchmark_scores(*TWO_AGENTS)


def test_different_agents_are_compared_when_asked_for():
    assert compare_benchmark_scores(*TWO_AGENTS, across_agents=True).verdict == "unchanged"
