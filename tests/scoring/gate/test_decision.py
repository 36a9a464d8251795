import pytest
from support.builders import result_of, results_of
from support.changes import decisions, read_changes
from support.outside import shared

from bot.errors import EmptyGateError
from bot.formats.config import GatePolicy
from bot.scoring.compare.outcome import Failed, NoBaseline, NotEvaluated, Scored
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import Circumstances, acceptable_faults, as_comparison, decide

RESULT = result_of(["merge"], ["merge"])
OUTCOMES = {
    "a confirmed loss": judge(*results_of((10, "close", "close", "label"))),
    "a dip within noise": judge(*results_of((1, "close", "close", "merge"))),
    "an improvement": judge(*results_of((1, "close", "merge", "close"))),
    "an unreadable baseline": judge(NoBaseline("damaged", is_unreadable=True), RESULT),
    "no baseline": judge(NoBaseline("none"), RESULT),
    "an error": Failed("crashed"),
    "a changed benchmark": judge(result_of(["close"], ["merge"]), RESULT),
    "no answers": NotEvaluated("no proposals"),
    "a result on its own": Scored(RESULT),
}


@pytest.mark.parametrize(
    ("case", "failing"),
    [
        ("a confirmed loss", {"confirmed", "any"}),
        ("a dip within noise", {"any"}),
        ("an improvement", set()),
        ("an unreadable baseline", {"confirmed", "any"}),
        ("no baseline", {"confirmed", "any"}),
        ("a changed benchmark", {"confirmed", "any"}),
        ("no answers", {"confirmed", "any"}),
        ("a result on its own", set()),
        ("an error", {"confirmed", "any", "never"}),
    ],
)
def test_what_each_setting_fails(case, failing):
    found = {fail_on for fail_on in ("confirmed", "any", "never") if not decide(OUTCOMES[case], fail_on).passes}
    assert found == failing


def test_an_accepted_fault_passes():
    outcome = OUTCOMES["a confirmed loss"]
    accepted = frozenset(acceptable_faults(outcome, decide(outcome, "confirmed")))
    assert decide(outcome, "confirmed", circumstances=Circumstances(accepted=accepted)).passes


def test_an_error_cannot_be_accepted():
    assert acceptable_faults(OUTCOMES["an error"], decide(OUTCOMES["an error"], "confirmed")) == []


def test_accepting_one_fault_leaves_the_others():
    decision = decide(OUTCOMES["a confirmed loss"], "confirmed", None, Circumstances(accepted=frozenset({"close"})))
    assert decision.faults == ["score"]


def test_a_refresh_passes_on_a_changed_benchmark():
    assert decide(OUTCOMES["a changed benchmark"], "confirmed", None, Circumstances(is_refresh=True)).passes


@pytest.mark.parametrize(("fail_on", "passes"), [("confirmed", True), ("any", False)])
def test_no_baseline_passes_by_default_where_the_base_was_never_set_up(fail_on, passes):
    assert decide(OUTCOMES["no baseline"], fail_on, None, Circumstances(is_base_set_up=False)).passes == passes


def test_a_refresh_does_not_excuse_an_error():
    assert not decide(OUTCOMES["an error"], "confirmed", None, Circumstances(is_refresh=True)).passes


def test_a_changed_benchmark_gets_no_assessment():
    assert decide(OUTCOMES["a changed benchmark"], "confirmed").assessed is None


def test_fail_on_any_ignores_a_dip_that_is_not_watched():
    assert decide(OUTCOMES["a dip within noise"], "any", GatePolicy(watch=["score"])).passes


@pytest.mark.parametrize("watch", [["hold"], ["labels"], ["labels.precision", "hold"]])
def test_a_gate_that_watches_nothing_in_the_benchmark_is_an_error(watch):
    with pytest.raises(EmptyGateError, match="no change could fail"):
        decide(OUTCOMES["a dip within noise"], "confirmed", GatePolicy(watch=watch))


def test_a_floor_gives_such_a_gate_something_to_judge():
    policy = GatePolicy(watch=["hold"], floors={"score": 0})
    assert decide(OUTCOMES["a dip within noise"], "confirmed", policy).passes


def test_a_result_without_a_baseline_still_reports_its_score():
    outcome = OUTCOMES["no baseline"]
    assert as_comparison(outcome, decide(outcome, "confirmed")).score.candidate == 1


def test_a_self_reported_result_without_a_baseline_reports_no_score():
    outcome = judge(NoBaseline("none"), RESULT, self_reported=True)
    assert as_comparison(outcome, decide(outcome, "confirmed")).score.candidate is None


@pytest.fixture(scope="module")
def real_changes():
    return read_changes(shared("vectors/agent-changes.jsonl"))


def count_failures(outcomes, policy=None):
    return sum(not decision.passes for decision in decisions(outcomes, policy))


def count_better(outcomes):
    return sum(decision.assessed.assessment == "better" for decision in decisions(outcomes))


@pytest.mark.slow
class TestOnRealHistory:
    def test_few_better_changes_fail(self, real_changes):
        assert count_failures(real_changes["better"]) <= 0.14 * len(real_changes["better"])

    def test_most_better_changes_read_better(self, real_changes):
        assert count_better(real_changes["better"]) >= 85

    def test_fewer_still_fail_when_nothing_is_protected(self, real_changes):
        assert count_failures(real_changes["better"], GatePolicy(protect=[])) <= 8

    def test_nearly_all_reversed_changes_fail(self, real_changes):
        assert count_failures(real_changes["reversed"]) >= 0.94 * len(real_changes["reversed"])

    def test_no_reversed_change_reads_better(self, real_changes):
        assert count_better(real_changes["reversed"]) == 0

    def test_many_trades_fail(self, real_changes):
        assert count_failures(real_changes["trade"]) >= 20


def test_a_changed_benchmark_is_reported_without_an_assessment():
    outcome = OUTCOMES["a changed benchmark"]
    assert as_comparison(outcome, decide(outcome, "confirmed")).assessment is None
