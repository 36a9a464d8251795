import pytest
from support.builders import at, event, pull
from support.history import benchmark, first_action

REVIEW = event("changes_requested", 1, association="MEMBER")


def test_whoever_has_merged_a_pr_is_a_maintainer():
    reviewed = pull(event("changes_requested", 1, association="NONE"))
    assert first_action(reviewed, pull(number=2, merged_at=at(50), merged_by="keeper")) == "request_changes"


def test_a_merge_bot_that_closes_and_retitles_is_a_merge_with_the_old_title():
    events = event("renamed", 1, "bors[bot]", previous_title="Add it"), event("closed", 1, "bors[bot]")
    made = benchmark(
        pull(*events, title="[Merged by Bors] - Add it", closed_at=at(1)), pull(number=2, created_at=at(2))
    )
    assert made.truth.truths[0].action == "merge"
    assert made.snapshot.tasks[0].title == "Add it"
    assert made.snapshot.tasks[1].author_merged_count == 1


@pytest.mark.parametrize(
    ("config", "one", "action"),
    [
        ('labels.hold = ["Parked"]', pull(event("labeled", 1, label="parked")), "hold"),
        ('labels.ignore = ["size/L"]', pull(event("labeled", 1, label="size/L")), None),
        ('bots = ["Keeper"]', pull(event("labeled", 1, label="bug")), None),
        ('maintainers = ["keeper"]', pull(event("changes_requested", 1)), "request_changes"),
        ('agents = ["triage"]', pull(event("closed", 1, "triage[bot]")), None),
        ('agents = ["triage"]', pull(event("queued", 1, "triage[bot]"), merged_at=at(2), merged_by="queue[bot]"), None),
        ('merge-bot.title-prefixes = ["Ti"]', pull(event("closed", 1), closed_at=at(1)), "merge"),
        ('overrides.1 = "hold"', pull(merged_at=at(1)), "hold"),
        ('overrides.1 = "unresolved"', pull(merged_at=at(1)), None),
        (
            'settle = "first"',
            pull(event("changes_requested", 1, association="MEMBER"), merged_at=at(3)),
            "request_changes",
        ),
    ],
)
def test_the_configuration_extends_the_rules(config, one, action):
    assert first_action(one, config=config) == action
    assert first_action(one) != action
