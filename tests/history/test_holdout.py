import pytest
from support.builders import at, pull

from bot.formats.config import Config
from bot.history.select import Criteria
from bot.history.timeline import History
from bot.snapshots.freeze import freeze


def merged(number, day):
    return pull(number=number, created_at=at(day), merged_at=at(day + 1), merged_by="keeper")


def held_out(pulls, share, **scope):
    made = freeze(History("acme/widgets", at(100), pulls), Criteria(**scope), Config(), holdout=share)
    return [int(entry.work_unit_id.split("#")[1]) for entry in made.truth.truths if entry.held_out]


@pytest.mark.parametrize(("share", "numbers"), [(0, []), (0.01, []), (0.3, [1, 2, 3]), (0.99, list(range(1, 10)))])
def test_the_newest_share_goes_by_instant_and_not_by_number(share, numbers):
    assert held_out([merged(number, 20 - number) for number in range(1, 11)], share) == numbers


def test_unresolved_prs_are_held_out_from_the_first_held_out_instant():
    pulls = [merged(1, 1), pull(number=2, created_at=at(2)), merged(3, 3), pull(number=4, created_at=at(4))]
    assert held_out(pulls, 0.5) == [3, 4]


def test_prs_of_one_instant_go_by_number():
    assert held_out([merged(number, 0) for number in range(1, 5)], 0.5, at=at(0.5)) == [3, 4]
