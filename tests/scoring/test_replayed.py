import pytest
from support.builders import result_of

from bot.errors import InputError
from bot.formats.proposals import Call
from bot.formats.trace import Trace
from bot.scoring.matching import check_scorable


def result_with(*causes):
    result = result_of(["close"] * len(causes), ["abstain"] * len(causes))
    for unit, cause in zip(result.units, causes, strict=True):
        unit.call = Call(trace=Trace(not_started=cause))
    return result


def test_a_run_in_which_no_pr_started_is_refused_with_the_commonest_cause():
    with pytest.raises(InputError, match=r"none of the 3 PRs started the agent.* on 2 of them: 'its base'"):
        check_scorable(result_with("a draft", "its base", "its base"), "answers")


def test_one_pr_that_started_makes_a_result():
    assert check_scorable(result_with("a draft", ""), "answers") is None


def test_a_sample_in_which_no_pr_started_makes_a_result():
    result = result_with("a draft", "")
    result.units[1].answer, result.units[1].call = "silent", None
    assert check_scorable(result, "answers") is None
