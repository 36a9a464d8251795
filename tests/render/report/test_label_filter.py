"""The report's labels, and the list of each one's mistakes."""

import pytest
from playwright.sync_api import expect
from support.browser import HOSTILE, assert_readable, browser
from support.builders import hold_out_newest
from support.deployed import BOT, acted, answered, benchmark_of
from support.labelled import labelled_results, one_label_lost
from support.rendering import view_of

from bot.render.report.page import render_report
from bot.render.shared.context import RenderContext
from bot.scoring.compare.verdict import judge

in_browser = pytest.mark.slow


def report(baseline, candidate, **options):
    outcome = judge(baseline, candidate, **options)
    return render_report(view_of(outcome), outcome, RenderContext(server_url="https://github.com"))


def test_every_label_has_a_row_and_the_one_that_fell_is_first():
    rows = report(*one_label_lost()).split('<table class="rates labels">', 1)[1].split('class="plain">')[1:12]
    assert [row.partition("<")[0] for row in rows] == ["security", *(f"area {number}" for number in range(10))]


def test_no_label_filter_names_a_held_out_pr():
    baseline, candidate = labelled_results((10, ["bug"], ["bug"], ["docs"]))
    assert "widgets#10" not in report(hold_out_newest(baseline, 1), candidate)


@in_browser
def test_one_click_lists_a_labels_missed_prs_and_counts_the_held_out_ones():
    baseline, candidate = labelled_results((20, ["docs"], [], ["docs"]), (6, [HOSTILE], [HOSTILE], []))
    with browser(report(hold_out_newest(baseline, 2), candidate, scope=["labels"])) as page:
        page.get_by_role("button", name="6 missed").click()
        page.reload()
        expect(page.locator("#count")).to_have_text("4 of 24 PRs, and 2 held out")
        expect(page.locator(".pull").first).to_contain_text("→ ✗ no label")
        assert_readable(page)


@in_browser
def test_a_deployed_labellers_mistakes_are_listed_on_unresolved_prs_too():
    put_on, taken_off = ("labeled", BOT, "docs"), ("unlabeled", "keeper", "docs")
    benchmark = benchmark_of([acted(1, put_on, taken_off), *(acted(n, put_on, taken_off, merged=True) for n in (2, 3))])
    with browser(report(answered(benchmark, "merge"), answered(benchmark, "merge", lambda _: ("docs",)))) as page:
        page.get_by_role("button", name="3 unwanted").click()
        expect(page.locator("#count")).to_have_text("2 of 2 PRs")
        expect(page.locator("#unresolved a")).to_have_text("#1")
