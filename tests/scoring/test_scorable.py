import pytest
from support.builders import hold_out_newest, result_of

from bot.errors import InputError
from bot.scoring.matching import check_scorable


def test_a_result_without_any_answer_is_refused():
    with pytest.raises(InputError, match="no proposal for any of the 2 settled PRs"):
        check_scorable(result_of(["merge", "close"], [None, None]), "answers.jsonl")


def test_a_result_whose_calls_mostly_failed_is_refused():
    with pytest.raises(InputError, match="2 of 3 calls failed"):
        check_scorable(result_of(["merge"] * 3, ["merge", "failed", "failed"]), "answers.jsonl")


def test_the_refusal_of_failed_calls_names_no_held_out_pr():
    result = hold_out_newest(result_of(["merge"] * 4, ["merge", "merge", "failed", "failed"]), 2)
    with pytest.raises(InputError, match="One was for a held-out PR"):
        check_scorable(result, "answers.jsonl")


def test_the_refusal_prefers_a_visible_pr_as_its_example():
    result = result_of(["merge"] * 2, ["failed"] * 2)
    result.units[0].held_out = True
    with pytest.raises(InputError, match="One was for 'acme/widgets#2'"):
        check_scorable(result, "answers.jsonl")
