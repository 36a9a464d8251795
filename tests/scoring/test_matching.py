import pytest
from support.builders import truth_of

from bot.errors import InputError
from bot.scoring.matching import score_units


def test_a_truth_that_lists_a_pr_twice_is_refused():
    truth = truth_of(["merge"])
    truth.truths *= 2
    with pytest.raises(InputError, match="The truth"):
        score_units(truth, [], "agent")
