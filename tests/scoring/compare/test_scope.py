import pytest
from support.builders import result_of, results_of
from support.labelled import labelled_result, labelled_results

from bot.errors import EmptyGateError
from bot.formats.comparison import Scores
from bot.formats.config import GatePolicy
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.scoring.rubric import Rubric, suggest_scope
from bot.scoring.standings.ranking import rank

CLOSES = (10, "close", "close", "close"), (10, "close", None, None)


def test_only_the_scope_is_in_the_score():
    outcome = judge(*results_of(*CLOSES, (80, "merge", None, None)), scope=["close"])
    assert outcome.comparison.score == Scores(2 / 3, 2 / 3)


def test_a_loss_outside_the_scope_is_no_change():
    outcome = judge(*results_of(*CLOSES, (80, "merge", "merge", "abstain")), scope=["close"])
    assert (outcome.verdict, decide(outcome, "any").passes) == ("unchanged", True)


def test_silence_is_a_no_so_an_action_has_no_coverage():
    outcome = judge(*results_of(*CLOSES, (1, "close", "close", None)), scope=["close"])
    assert outcome.comparison.per_action["close"].regressed_axes == ["recall"]


def test_a_floor_on_coverage_is_never_broken_under_a_scope():
    outcome = judge(*results_of(*CLOSES, (1, "close", "close", None)), scope=["close"])
    assert decide(outcome, "confirmed", GatePolicy(floors={"close.coverage": 0.9})).passes


def test_a_pr_outside_the_scope_counts_against_a_wrong_proposal():
    outcome = judge(*results_of(*CLOSES, (20, "hold", None, "close")), scope=["close"])
    assert decide(outcome, "confirmed").assessed.assessment == "worse"


def test_the_report_is_not_narrowed():
    results = results_of(*CLOSES, (80, "merge", "merge", "abstain"))
    assert judge(*results, scope=["close"]).comparison.candidate == results[1].report


def test_labels_in_the_scope_make_a_change_better():
    outcome = judge(*labelled_results((20, ["bug"], [], ["bug"]), (20, ["docs"], ["docs"], ["docs"])), scope=["labels"])
    assert outcome.comparison.score == Scores(2 / 3, 1)
    assert decide(outcome, "confirmed").assessed.assessment == "better"


def test_a_pr_that_gains_a_wrong_label_is_newly_wrong():
    outcome = judge(*labelled_results((1, ["bug"], ["bug"], ["bug", "docs"])), scope=["labels"])
    assert len(outcome.pairing.flips()["newly_wrong"]) == 1


def test_a_scope_that_no_pr_shows_is_an_error():
    with pytest.raises(EmptyGateError, match="scope"):
        decide(judge(*results_of(*CLOSES), scope=["hold"]), "confirmed")


def test_a_result_alone_has_the_score_that_the_gate_gives_it():
    result = labelled_result([(["bug"], ["bug"]), (["docs"], [])] * 5)
    scope = ["merge", "labels"]
    assert Rubric.of(result, scope).score(result.units) == judge(result, result, scope=scope).comparison.score.candidate


@pytest.mark.parametrize(
    ("scope", "name", "score"), [(["merge"], "always-merge", 1), (["labels"], "the commonest label", 0.75)]
)
def test_the_leaderboards_floor_fits_the_scope(scope, name, score):
    board = rank({"a": labelled_result([(["Bug"], [])] * 6 + [(["docs"], [])] * 2)}, scope)
    [floor] = [row for row in board.standings if row.rank is None]
    assert (floor.name, floor.score) == (f"{name} (the floor)", score)


@pytest.mark.parametrize(
    ("answers", "labels", "scope"),
    [
        (["close", "abstain", None], (), ["close"]),
        (["close", "label", None], ("bug",), ["close", "labels"]),
        (["close", "merge", "hold"], (), None),
        (["abstain"] * 3, (), None),
    ],
)
def test_a_scope_is_suggested_for_an_agent_that_never_proposes_most_actions(answers, labels, scope):
    result = result_of(["merge"] * 3, answers)
    result.units[0].labels = labels
    assert suggest_scope(result) == scope
