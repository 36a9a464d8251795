import pytest
from support.builders import at, event, pull

from bot.formats.config import Config
from bot.history.timeline import Comment
from bot.history.truth.conventions import Conventions
from bot.history.truth.endings import fate_of, find_endings, quote

CONVENTIONS = Conventions(Config(agents=["triage"]), [])
CLOSE = event("closed", 2)
STALE = event("labeled", 1, "a-bot", label="lifecycle/stale")
MARK = event("labeled", 1, label="Merged")
LANDED = "Landed in 1a2b3c4"
FATES = {
    "untouched": (pull(), "open"),
    "merged": (pull(CLOSE, merged_at=at(2)), "merged"),
    "closed": (pull(CLOSE), "closed"),
    "reopened": (pull(CLOSE, event("reopened", 3)), "open"),
    "closed after the capture": (pull(event("closed", 101)), "open"),
    "marked within the hour": (pull(CLOSE, event("labeled", 2, label="Merged", minutes=60)), "merged"),
    "marked much later": (pull(CLOSE, event("labeled", 2, label="Merged", minutes=61)), "closed"),
    "a mark that was taken off": (pull(MARK, event("unlabeled", 1, label="Merged", minutes=60), CLOSE), "closed"),
    "a mark from an earlier close": (pull(MARK, CLOSE, event("reopened", 3), event("closed", 4)), "closed"),
    "the closer says it landed": (pull(CLOSE, comments=[Comment(at(2), "keeper", LANDED)]), "merged"),
    "someone else says it landed": (pull(CLOSE, comments=[Comment(at(2), "other", LANDED)]), "closed"),
    "another PR was merged": (pull(CLOSE, comments=[Comment(at(2), "keeper", "#12 has been merged")]), "closed"),
    "closed by a commit": (pull(event("closed", 2, closing_commit="1a2b3c4")), "unknown"),
    "its base was deleted": (pull(event("base_deleted", 2), CLOSE), "unknown"),
    "its base was deleted long before": (pull(event("base_deleted", 1), CLOSE), "closed"),
    "stale and closed by a bot": (pull(STALE, event("closed", 2, "a-bot")), "unknown"),
    "stale and closed by a person": (pull(STALE, CLOSE), "closed"),
    "closed by the user's agent": (pull(event("closed", 2, "triage")), "unknown"),
}


@pytest.mark.parametrize(("one", "fate"), FATES.values(), ids=FATES)
def test_a_prs_fate_follows_from_how_it_ended(one, fate):
    assert fate_of(one, CONVENTIONS, at(100))[0] == fate


def test_a_close_on_command_is_the_commanders_even_when_the_pr_is_stale():
    one = pull(STALE, event("closed", 2, "a-bot"), comments=[Comment(at(2), "keeper", "/close")])
    [ending] = find_endings(one, CONVENTIONS)
    assert ending.by == "keeper"
    assert ending.cause is None


def test_a_repeated_close_event_is_one_ending():
    assert len(find_endings(pull(CLOSE, CLOSE), CONVENTIONS)) == 1


def test_a_quote_is_one_short_line():
    assert quote("a\n b" + "c" * 200) == "“a b" + "c" * 117 + "…”"
