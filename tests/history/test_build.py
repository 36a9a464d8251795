import pytest
from support.builders import at, event, pull
from support.history import benchmark, first_truth

from bot.history.timeline import Edit

EDITED = pull(body="now", edits=[Edit(at(0), "then"), Edit(at(1), "now")])
ERASED = pull(number=2, body="now", edits=[Edit(at(0), None), Edit(at(1), "now")])


def test_a_rare_body_that_cannot_be_rewound_reads_as_empty():
    empty = [pull(number=number, edits=[]) for number in range(3, 30)]
    assert [task.body for task in benchmark(EDITED, ERASED, *empty).snapshot.tasks[:3]] == ["then", "", ""]


def test_no_task_has_a_body_when_many_cannot_be_rewound():
    assert [task.body for task in benchmark(EDITED, ERASED).snapshot.tasks] == [None, None]


def test_a_truth_names_who_decided_and_why():
    truth = first_truth(pull(event("drafted", 1, "other"), event("closed", 2)))
    assert truth.by == "keeper"
    assert truth.because == "closed it, which was the last decision within the horizon"
    assert [happening.what for happening in truth.events] == ["turned it into a draft"]


def test_a_queued_merge_is_by_whoever_queued_it():
    assert first_truth(pull(event("queued", 1), merged_at=at(2), merged_by="queue[bot]")).by == "keeper"


def test_a_truth_lists_the_labels_that_other_people_put_on_whatever_the_action():
    labelers = {"bug": "keeper", "mine": "author", "size": "a-bot"}
    events = [event("labeled", 1, actor, label=name) for name, actor in labelers.items()]
    assert first_truth(pull(*events, merged_at=at(2))).labels == ["bug"]


def test_a_label_truth_shows_a_merge_after_the_horizon_as_its_fate():
    truth = first_truth(pull(event("labeled", 1, label="bug"), merged_at=at(30)))
    assert truth.action == "label"
    assert truth.fate == "merged"
    assert truth.fate_at == at(30)


def test_an_unresolved_entry_says_why():
    assert first_truth(pull(event("closed", 1, "author"))).why == "closed by its author"


@pytest.mark.parametrize("override", ["hold", "unresolved"])
def test_an_override_says_that_it_is_one(override):
    truth = first_truth(pull(merged_at=at(1), merged_by="keeper"), config=f'overrides.1 = "{override}"')
    assert truth.because == "overridden in paretobot.toml"
    assert truth.by is None
    assert truth.fate == "merged"
