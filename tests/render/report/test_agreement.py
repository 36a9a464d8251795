"""The report's counts and marks are the comment's."""

from collections import Counter

from support.builders import results_of
from support.labelled import fated_result
from support.rendering import view_of

from bot.formats.proposals import Call
from bot.render.report.gate_table import gate_rows
from bot.render.report.page import render_report
from bot.render.report.pulls import page_data
from bot.render.shared.context import RenderContext
from bot.scoring.compare.breakdown import break_down
from bot.scoring.compare.outcome import Scored
from bot.scoring.compare.verdict import judge


def closer(answer):
    """Gives this answer to 45 PRs that were merged in the end, of which 20 are unresolved and 5 were only labelled."""
    merged = [(count, truth, "merged", answer, None) for count, truth in ((20, "merge"), (20, None), (5, "label"))]
    return fated_result(*merged, (10, "close", "closed", "merge", None))


def test_the_report_has_every_newly_wrong_pr_and_no_pr_counts_twice():
    outcome = judge(closer("merge"), closer("close"))
    flips = Counter(row.flip for row in page_data(break_down(outcome), "", []).rows if row.flip)
    assert flips == {"newly_wrong": 45}
    assert [(group.name, group.count) for group in view_of(outcome).groups] == [("Newly wrong", 45)]


def test_an_opened_pr_has_the_mark_of_its_row_under_a_scope():
    sides = results_of((5, "close", "close", "close"), (5, "close", "close", "abstain"), (5, "hold", "merge", "merge"))
    data = page_data(break_down(judge(*sides, scope=["close"])), "", [])
    assert {row.status for row in data.rows} == {"right", "wrong"}
    for row in data.rows:
        assert data.explanations[row.id][-1].lines[-1].endswith(f"({row.status})")


def test_the_report_lists_the_flaky_prs_that_the_comment_counts():
    result, _ = results_of((60, "merge", "merge", "merge"))
    for unit in result.units:
        unit.call = Call(votes=("merge", "merge", "close"))
    outcome = Scored(result)
    assert "Flaky: 60" in render_report(view_of(outcome), outcome, RenderContext())


def test_the_report_shows_net_benefit_and_the_merged_prs_that_would_be_closed():
    outcome = judge(closer("abstain"), closer("close"), scope=["close"])
    page = render_report(view_of(outcome), outcome, RenderContext())
    closing = page.partition('id="closing"')[2].partition("</table>")[0]
    assert "below never closing" in closing
    assert '<span class="now">45</span>' in closing


def test_the_report_marks_the_figures_that_the_gate_found_to_have_moved():
    outcome = judge(closer("merge"), closer("close"))
    moved = {one.name: one.beyond_noise for one in outcome.comparison.table if one.beyond_noise}
    assert moved["score"] == "fell"
    assert {row.key: row.moved for row in gate_rows(outcome) if row.moved} == moved
