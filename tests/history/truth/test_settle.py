import pytest
from support.builders import at, event, pull
from support.history import first_action, first_truth

REVIEW = event("changes_requested", 1, association="MEMBER")
LABEL = event("labeled", 1, label="bug")
CASES = {
    "merged at the horizon": (pull(merged_at=at(14), merged_by="author"), "merge"),
    "merged after the horizon": (pull(event("closed", 15), merged_at=at(15)), None),
    "a merge beats earlier decisions": (pull(REVIEW, merged_at=at(3)), "merge"),
    "landed under a label": (pull(event("labeled", 1, label="merged"), event("closed", 1, "lander[bot]")), "merge"),
    "closed by a maintainer": (pull(event("closed", 1)), "close"),
    "closed by a bot with no stale label": (pull(event("closed", 9, "spam[bot]")), "close"),
    "closed by the author": (pull(event("closed", 1, "author")), None),
    "closed by a deleted account": (pull(event("closed", 1, None)), None),
    "closed by a commit": (pull(event("closed", 1, closing_commit="abc123")), None),
    "closed to restart CI": (pull(event("closed", 1), event("reopened", 1, minutes=10)), None),
    "changes requested": (pull(REVIEW), "request_changes"),
    "changes requested by a passer-by": (pull(event("changes_requested", 1, association="NONE")), None),
    "changes requested by a bot": (pull(event("changes_requested", 1, "LintBot", association="MEMBER")), None),
    "a waiting label from a bot": (pull(event("labeled", 1, "a-bot", label="Waiting-For_Author")), "request_changes"),
    "a hold label": (pull(event("labeled", 1, label="do-not-merge/hold")), "hold"),
    "a label that only contains hold": (pull(event("labeled", 1, label="threshold")), "label"),
    "made a draft": (pull(event("drafted", 1)), "hold"),
    "the latest decision wins": (pull(REVIEW, event("drafted", 2), event("labeled", 3, label="bug")), "hold"),
    "within a second the first listed wins": (pull(REVIEW, event("drafted", 1, seconds=1)), "request_changes"),
    "a label from a bot": (pull(event("labeled", 1, "ci-robot", label="bug")), None),
    "a label from someone named Talbot": (pull(event("labeled", 1, "Talbot", label="bug")), "label"),
    "a label while closed": (pull(event("closed", 1, "author"), event("labeled", 2, label="bug")), None),
    "a label on a PR that was reopened": (pull(LABEL, event("closed", 2, "author"), event("reopened", 3)), "label"),
    "a label on a PR withdrawn after the horizon": (pull(LABEL, event("closed", 15, "author")), "label"),
    "a label at the instant itself": (pull(event("labeled", 0, label="bug")), None),
}


@pytest.mark.parametrize(("one", "action"), CASES.values(), ids=CASES)
def test_truth_rules(one, action):
    assert first_action(one) == action


def test_a_close_that_is_undone_within_the_horizon_is_a_reversal():
    truth = first_truth(pull(event("closed", 1), event("reopened", 2)))
    assert truth.action == "close"
    assert truth.reversal == "reversal_reopened"
