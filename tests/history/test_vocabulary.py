import pytest
from support.builders import at, event, pull
from support.history import benchmark, first_truth

from bot.formats.config import Config
from bot.history.select import Criteria
from bot.history.timeline import History
from bot.snapshots.freeze import freeze


def offered(*pulls, config=""):
    """Return the labels that the last PR's task offers."""
    snapshot = benchmark(*pulls, config=config).snapshot
    return snapshot.available_labels(snapshot.tasks[-1])


def later_pull(*events):
    return pull(*events, number=2, created_at=at(5))


def test_a_task_offers_a_label_that_was_in_use_before_it():
    assert offered(pull(event("labeled", 1, label="bug")), later_pull()) == ["bug"]


def test_a_task_does_not_offer_a_label_that_was_first_used_after_it():
    assert offered(pull(event("labeled", 6, label="bug")), later_pull(event("labeled", 6, label="docs"))) == []


def test_an_earlier_task_does_not_offer_what_a_later_one_does():
    snapshot = benchmark(pull(event("labeled", 1, label="bug")), later_pull()).snapshot
    assert snapshot.available_labels(snapshot.tasks[0]) == []


def test_a_bots_label_is_not_offered_even_if_a_person_uses_it_later():
    first = pull(event("labeled", 1, "ci[bot]", label="size"), event("labeled", 9, label="size"))
    assert offered(first, later_pull()) == []


def test_an_ignored_label_is_not_offered():
    assert offered(pull(event("labeled", 1, label="bug")), later_pull(), config="[labels]\nignore = ['bug']") == []


def test_the_truth_lists_the_labels_that_only_bots_put_on():
    truth = benchmark(pull(event("labeled", 1, "ci[bot]", label="size"), event("labeled", 1, label="bug"))).truth
    assert truth.unscored_labels == {"acme/widgets": ["size"]}


def test_a_label_on_the_task_and_one_that_a_bot_added_are_not_scored_on_that_pr():
    entry = first_truth(pull(event("labeled", 0, "author", label="bug"), event("labeled", 1, "ci[bot]", label="docs")))
    assert entry.unscored_labels == ("bug", "docs")


def offered_on(day, other_labellings, *uses):
    """Return what is offered on a day, if `old` was put on before the other labellings and then on the days given."""
    events = [event("labeled", one, label="old") for one in (0, *uses)]
    pulls = [pull(*events, *[event("labeled", 1, label="bug")] * other_labellings), pull(number=2, created_at=at(day))]
    snapshot = freeze(History("acme/widgets", at(999), pulls), Criteria(keep_unresolved=True), Config()).snapshot
    return snapshot.available_labels(snapshot.tasks[-1])


@pytest.mark.parametrize(
    ("day", "other_labellings", "uses", "is_offered"),
    [
        (365, 100, [], True),
        (366, 100, [], False),
        (900, 99, [], True),
        (400, 100, [401], False),
        (402, 100, [401], True),
    ],
)
def test_a_label_is_out_of_use_after_a_year_and_a_hundred_other_labellings(day, other_labellings, uses, is_offered):
    assert ("old" in offered_on(day, other_labellings, *uses)) == is_offered
