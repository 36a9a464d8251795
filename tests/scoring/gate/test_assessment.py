import pytest
from support.builders import results_of

from bot.formats.comparison import BY_FATE, SCORE, BrokenFloor, Metric
from bot.formats.config import GatePolicy
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide

STEADY = (300, "merge", "merge", "merge"), (40, "close", "close", "close")
MERGE_RECALL = Metric("merge", "recall")

FIXES_CLOSES = [(20, "close", "merge", "close")]
BREAKS_CLOSES = [(20, "close", "close", "merge")]
SLIPS = [(1, "merge", "merge", "close")]
# The agent begins to find holds, and takes a few merges for holds too.
FINDS_HOLDS = [(60, "hold", "merge", "hold"), (12, "merge", "merge", "hold")]
# It finds many more closes, and closes some PRs that were merged.
CLOSES_MORE = [(120, "close", "merge", "close"), (40, "merge", "merge", "close")]
# It finds every hold, and loses half of the labels.
HOLDS_FOR_LABELS = [(60, "hold", "abstain", "hold"), (20, "label", "label", "abstain"), (20, "label", "label", "label")]


def outcome_of(cells):
    return judge(*results_of(*STEADY, *cells))


def gate(cells, **policy):
    return decide(outcome_of(cells), "confirmed", GatePolicy(**policy))


@pytest.mark.parametrize(
    ("cells", "assessment", "passes"),
    [
        (BREAKS_CLOSES, "worse", False),
        (HOLDS_FOR_LABELS, "trade", False),
        (FIXES_CLOSES, "better", True),
        (SLIPS, "no_real_change", True),
        ([], "no_real_change", True),
    ],
)
def test_each_assessment_has_its_outcome_at_the_default_gate(cells, assessment, passes):
    decision = gate(cells)
    assert decision.assessed.assessment == assessment
    assert decision.passes == passes


def test_a_standing_loss_is_worse_if_the_score_did_not_rise():
    cells = [(3, "hold", "hold", "abstain")]
    assert SCORE not in outcome_of(cells).losses
    assert gate(cells).assessed.assessment == "worse"


def test_a_rise_in_the_score_outweighs_a_loss_of_recall():
    assessed = gate(FINDS_HOLDS).assessed
    assert assessed.outweighed == [MERGE_RECALL]
    assert assessed.assessment == "better"


def test_a_rise_within_noise_outweighs_nothing():
    cells = [(10, "merge", "merge", "abstain"), (10, "merge", "label", "abstain"), (3, "hold", "abstain", "hold")]
    assessed = gate([*cells, (3, "hold", "abstain", "abstain")]).assessed
    assert MERGE_RECALL in assessed.standing
    assert assessed.assessment == "trade"


def test_nothing_is_outweighed_once_an_actions_f1_fell():
    assert SCORE in outcome_of(HOLDS_FOR_LABELS).gains
    assert Metric("label", "recall") in gate(HOLDS_FOR_LABELS).assessed.standing


def test_the_loss_of_all_true_positives_is_never_outweighed():
    assessed = gate([*FINDS_HOLDS, (3, "label", "label", "abstain")], protect=[]).assessed
    assert list(assessed.standing) == [Metric("label", "recall")]


def test_close_precision_is_protected_by_default():
    assert list(gate(CLOSES_MORE).assessed.standing) == [Metric("close", "precision"), BY_FATE]


def test_close_precision_is_outweighed_when_nothing_is_protected():
    assert gate(CLOSES_MORE, protect=[]).assessed.assessment == "better"


@pytest.mark.parametrize("name", ["merge", "merge.recall", "merge.coverage"])
def test_a_protected_loss_stands(name):
    assert list(gate(FINDS_HOLDS, protect=[name]).assessed.standing) == [MERGE_RECALL]


def test_a_loss_that_is_not_watched_passes():
    decision = gate(HOLDS_FOR_LABELS, watch=["close", "label.precision"])
    assert Metric("label", "recall") in decision.assessed.unwatched
    assert decision.passes


@pytest.mark.parametrize("name", ["label", "label.recall", "label.f1"])
def test_a_watched_loss_fails(name):
    assert gate(HOLDS_FOR_LABELS, watch=[name]).faults == ["label"]


def test_a_fall_in_an_unwatched_score_reads_worse_but_passes():
    decision = gate([*BREAKS_CLOSES, (5, "hold", "hold", "hold")], watch=["hold"])
    assert decision.assessed.assessment == "worse"
    assert decision.passes


def test_a_fall_in_a_watched_score_fails():
    assert gate(BREAKS_CLOSES, watch=["score"]).faults == ["score"]


def test_ending_below_a_floor_and_the_baseline_is_worse_even_within_noise():
    assessed = gate(SLIPS, floors={"close.precision": 0.99}).assessed
    assert assessed.broken_floors == [BrokenFloor("close.precision", 0.99, 40 / 41)]
    assert assessed.assessment == "worse"


def test_a_broken_floor_with_a_higher_score_is_a_trade():
    assert gate([*SLIPS, *FIXES_CLOSES], floors={"close.precision": 0.99}).assessed.assessment == "trade"


def test_ending_exactly_on_a_floor_passes():
    assert gate([(10, "close", "close", "abstain")], watch=["hold"], floors={"close.recall": 0.8}).passes


def test_rising_towards_a_floor_passes():
    assert gate([*FIXES_CLOSES, (20, "close", "merge", "merge")], floors={"close.recall": 0.99}).passes


def test_a_floor_holds_for_an_action_that_the_baseline_never_proposed():
    assert gate(FINDS_HOLDS, floors={"hold.precision": 0.9}).faults == ["hold"]


def test_a_floor_holds_whatever_is_watched():
    assert gate(SLIPS, watch=["hold"], floors={"close.precision": 0.99}).faults == ["close"]


def test_a_floor_on_an_action_that_never_occurs_passes():
    assert gate(SLIPS, floors={"hold.recall": 0.9}).passes


@pytest.mark.parametrize(
    ("name", "value"),
    [("close.precision", 1), ("close.recall", 0.5), ("close.coverage", 0.625), ("close.f1", 2 / 3), ("score", 5 / 6)],
)
def test_each_figure_counts_an_unanswered_pr_as_a_miss(name, value):
    outcome = outcome_of([(30, "close", "close", "abstain"), (10, "close", "close", "label")])
    assert outcome.value(Metric.parse(name), "new") == pytest.approx(value)
