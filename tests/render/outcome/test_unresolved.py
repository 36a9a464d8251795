from support.labelled import fated_result
from support.rendering import comment, view_of

from bot.checks.commands.explain import explain_reply
from bot.checks.review import Review
from bot.render.outcome.terminal import render_terminal
from bot.render.shared.context import RenderContext
from bot.scoring.compare.outcome import Scored
from bot.scoring.compare.verdict import compare_results
from bot.scoring.gate.decision import decide


def closing(count):
    settled = (60, "merge", "merged", "merge", None)
    return fated_result(settled, (count, None, "merged", "close", None), (40 - count, None, "merged", "merge", None))


def test_the_comment_says_what_share_is_left_out():
    assert "leave out the unresolved PRs: 40 of 100 (40.0%)." in comment(closing(12), closing(31))


def test_the_comment_counts_the_merged_prs_that_each_side_would_close():
    assert "would close PRs that were merged: 12 → 31." in comment(closing(12), closing(31))


def test_a_single_result_has_a_single_count():
    assert "would close PRs that were merged: 12." in render_terminal(view_of(Scored(closing(12))))


def test_answers_to_unresolved_tasks_are_not_called_unscorable():
    assert "Not scored: 40 unresolved PRs (40 answered, which readiness uses)\n" in comment(closing(12), closing(31))


def test_answers_to_unknown_prs_are_still_counted():
    candidate = closing(31)
    candidate.report.coverage.unscorable_proposals += 2
    assert "readiness uses), 2 unscorable proposals" in comment(closing(12), candidate)


def explain_first_unresolved(baseline, candidate):
    outcome = compare_results(baseline, candidate)
    review = Review("agent", outcome, decide(outcome, "never"), RenderContext())
    return explain_reply(candidate.unresolved[0].work_unit_id, [review], "")


def test_the_bot_explains_an_unresolved_pr_with_both_answers():
    reply = explain_first_unresolved(closing(0), closing(31))
    assert "Truth: unresolved" in reply
    assert "Baseline: merge" in reply
    assert "This PR: close" in reply


def test_the_bot_does_not_explain_an_unresolved_pr_that_the_baseline_holds_out():
    baseline = closing(0)
    baseline.unresolved[0].held_out = True
    assert "That PR is held out" in explain_first_unresolved(baseline, closing(31))
