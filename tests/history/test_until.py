"""Nothing from `--until` on reaches the snapshot or the truth."""

import pytest
from support.builders import at, event, pull
from support.history import benchmark

from bot.history.timeline import Comment, Edit

UNTIL = at(20)
BOTS_LABEL = event("labeled", 1, "triage[bot]", label="size")
REVIEW = event("changes_requested", 1, "newcomer")
CLOSE = event("closed", 2)
MERGED = {"merged_at": at(3), "merged_by": "keeper"}
REVERT = "Reverts acme/widgets#1"


def files(*pulls):
    made = benchmark(*pulls, until=UNTIL)
    return made.snapshot, made.truth


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param([pull()], [pull(merged_at=UNTIL, closed_at=UNTIL, merged_by="keeper")], id="a merge"),
        pytest.param([pull()], [pull(closed_at=at(30))], id="a close"),
        pytest.param([pull(CLOSE, closed_at=at(2))], [pull(CLOSE, event("reopened", 30))], id="a reopening"),
        pytest.param([pull()], [pull(event("renamed", 30, previous_title="Title"), title="New")], id="a rename"),
        pytest.param([pull()], [pull(event("drafted", 30), draft=True)], id="a draft"),
        pytest.param([pull()], [pull(comments=[Comment(at(30), "keeper", "Landed in 1a2b3c4")])], id="a comment"),
        pytest.param([pull(BOTS_LABEL)], [pull(BOTS_LABEL, event("labeled", 30, label="size"))], id="a person's label"),
        pytest.param(
            [pull(REVIEW)],
            [pull(REVIEW), pull(number=2, created_at=at(25), merged_at=at(30), merged_by="newcomer")],
            id="a new maintainer",
        ),
        pytest.param(
            [pull(), pull(number=2, draft=True)], [pull(), pull(event("ready", 30), number=2)], id="a draft made ready"
        ),
        pytest.param(
            [pull(**MERGED), pull(number=2, edits=[], **MERGED)],
            [pull(**MERGED), pull(number=2, body=REVERT, edits=[Edit(at(0), ""), Edit(at(30), REVERT)], **MERGED)],
            id="a body that names a revert",
        ),
    ],
)
def test_what_happens_later_changes_neither_file(before, after):
    assert files(*after) == files(*before)


def test_a_window_must_end_before_the_date():
    snapshot, _ = files(pull(created_at=at(6, seconds=-1)), pull(number=2, created_at=at(6)))
    assert [task.number for task in snapshot.tasks] == [1]
