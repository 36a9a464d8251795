from support.builders import at, event, pull

from bot.formats.config import Config
from bot.history.timeline import Comment
from bot.history.truth.acts import Window, find_acts
from bot.history.truth.conventions import Conventions
from bot.history.truth.endings import find_endings

CONVENTIONS = Conventions(Config(), [])


def acts(*events, **fields):
    one = pull(*events, **fields)
    return list(find_acts(one, find_endings(one, CONVENTIONS), Window(at(0), at(14)), CONVENTIONS))


def test_the_window_holds_its_end_but_not_its_start():
    found = acts(event("drafted", 0), event("drafted", 14), event("drafted", 14, seconds=1))
    assert [act.at for act in found] == [at(14)]


def test_the_author_and_deleted_accounts_decide_nothing():
    assert acts(event("drafted", 1, "author"), event("drafted", 2, None)) == []


def test_acts_count_only_while_the_pr_is_open():
    found = acts(event("closed", 1, "author"), event("drafted", 2), event("reopened", 3), event("drafted", 4))
    assert [act.at for act in found] == [at(4)]


def test_nothing_counts_after_the_merge():
    assert acts(event("labeled", 2, label="backport"), merged_at=at(1)) == []


def test_a_bots_act_on_command_is_the_commanders_and_shows_the_command():
    [act] = acts(event("labeled", 1, "a-bot", label="bug"), comments=[Comment(at(1), "keeper", "/kind bug")])
    assert act.by == "keeper"
    assert act.signs[0].what == "gave the command “/kind bug”"


def test_a_reopening_after_the_window_is_no_reversal():
    [act] = acts(event("closed", 1), event("reopened", 15))
    assert act.reversal is None
