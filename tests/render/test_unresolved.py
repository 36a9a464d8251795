from support.labelled import fated_result
from support.rendering import comment, view_of

from bot.render.terminal import render_terminal
from bot.scoring.outcome import Scored


def closing(count):
    settled = (60, "merge", "merged", "merge", None)
    return fated_result(settled, (count, None, "merged", "close", None), (40 - count, None, "merged", "merge", None))


def test_the_comment_says_what_share_is_left_out():
    assert "leave out the unresolved PRs: 40 of 100 (40.0%)." in comment(closing(12), closing(31))


def test_the_comment_counts_the_merged_prs_that_each_side_would_close():
    assert "would close PRs that were merged: 12 → 31." in comment(closing(12), closing(31))


def test_a_single_result_has_a_single_count():
    assert "would close PRs that were merged: 12." in render_terminal(view_of(Scored(closing(12))))
