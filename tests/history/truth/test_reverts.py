import pytest
from support.builders import at, pull
from support.history import first_truth


@pytest.mark.parametrize(
    ("day", "fields", "reversal"),
    [
        (5, {"body": "Reverts acme/widgets#1"}, "reversal_reverted"),
        (5, {"reverts": ["abcdef1"]}, "reversal_reverted"),
        (20, {"body": "Reverts acme/widgets#1"}, None),
        (20, {"reverts": ["abcdef1"]}, None),
        (5, {"body": "Reverts other/repo#1"}, None),
    ],
)
def test_a_merge_is_reversed_by_a_revert_that_names_it_within_the_horizon(day, fields, reversal):
    truth = first_truth(pull(merged_at=at(1), commits=["abcdef1234"]), pull(number=2, merged_at=at(day), **fields))
    assert truth.action == "merge"
    assert truth.reversal == reversal
