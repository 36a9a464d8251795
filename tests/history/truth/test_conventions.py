import pytest
from support.builders import at, event, pull
from support.history import benchmark, first_action

from bot.history.timeline import Comment

RENAME = event("renamed", 1, previous_title="Add it")
CLOSE = event("closed", 1)
BOTS_LABEL = event("labeled", 1, "a-bot", label="idle")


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


def test_a_title_that_the_author_chose_is_no_landing_mark():
    assert first_action(pull(CLOSE, title="[Merged by Bors] - Add it")) == "close"


@pytest.mark.parametrize(
    ("config", "one", "action"),
    [
        ('labels.hold = ["Parked"]', pull(event("labeled", 1, label="parked")), "hold"),
        ('labels.ignore = ["size/L"]', pull(event("labeled", 1, label="size/L")), None),
        ('bots = ["Keeper"]', pull(event("labeled", 1, label="bug")), None),
        ('maintainers = ["keeper"]', pull(event("changes_requested", 1)), "request_changes"),
        ('agents = ["triage"]', pull(event("closed", 1, "triage[bot]")), None),
        ('agents = ["triage"]', pull(event("queued", 1, "triage[bot]"), merged_at=at(2), merged_by="queue[bot]"), None),
        ('merge-bot.title-prefixes = ["[In]"]', pull(RENAME, CLOSE, title="[In] Add it"), "merge"),
        ('merge-bot.labels = ["Shipped"]', pull(event("labeled", 1, label="shipped"), CLOSE), "merge"),
        ('merge-bot.comments = ["Applied"]', pull(CLOSE, comments=[Comment(at(1), "keeper", "applied!")]), "merge"),
        ('labels.request-changes = ["Redo"]', pull(event("labeled", 1, label="redo")), "request_changes"),
        ('labels.status-prefixes = ["state"]', pull(event("labeled", 1, label="State: blocked")), "hold"),
        ('labels.stale = ["idle"]', pull(BOTS_LABEL, event("closed", 2, "a-bot")), None),
        ('command-prefixes = ["!"]', pull(BOTS_LABEL, comments=[Comment(at(1), "keeper", "!label idle")]), "label"),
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
