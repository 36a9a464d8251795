import pytest
from support.builders import result_of, results_of

from bot.scoring.gate import Circumstances, acceptable_faults, decide
from bot.scoring.outcome import Failed, NoBaseline
from bot.scoring.verdict import judge

RESULT = result_of(["merge"], ["merge"])
OUTCOMES = {
    "a confirmed loss": judge(*results_of((10, "close", "close", "merge"))),
    "a dip within noise": judge(*results_of((1, "close", "close", "merge"))),
    "an improvement": judge(*results_of((1, "close", "merge", "close"))),
    "an unreadable baseline": judge(NoBaseline("damaged", is_unreadable=True), RESULT),
    "no baseline": judge(NoBaseline("none"), RESULT),
    "an error": Failed("crashed"),
}


@pytest.mark.parametrize(
    ("case", "failing"),
    [
        ("a confirmed loss", {"confirmed", "any"}),
        ("a dip within noise", {"any"}),
        ("an improvement", set()),
        ("an unreadable baseline", {"confirmed", "any"}),
        ("no baseline", {"any"}),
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
