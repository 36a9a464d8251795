import pytest
from support.builders import result_of

from bot.errors import InputError
from bot.scoring.scorable import check_scorable


def test_a_result_without_any_answer_is_refused():
    with pytest.raises(InputError, match="no proposal for any of the 2 settled PRs"):
        check_scorable(result_of(["merge", "close"], [None, None]), "answers.jsonl")


def test_a_result_whose_calls_mostly_failed_is_refused():
    with pytest.raises(InputError, match="2 of 3 calls failed"):
        check_scorable(result_of(["merge"] * 3, ["merge", "failed", "failed"]), "answers.jsonl")
