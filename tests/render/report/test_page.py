"""The HTML report, in a real browser."""

from datetime import date
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from support.browser import HOSTILE, assert_readable, browser
from support.builders import hold_out_newest, result_of, results_of
from support.labelled import fated_result, labelled_results
from support.rendering import CHECK, view_of

from bot.formats.base import ACTIONS
from bot.formats.proposals import Call
from bot.formats.result import Evidence, Facts
from bot.render.report import pulls as report_pulls
from bot.render.report.page import render_report
from bot.render.shared.context import BaselineRun, RenderContext, RunOnCommit
from bot.scoring.compare.outcome import Failed, Scored
from bot.scoring.compare.verdict import judge
from bot.storage.results import read_result, write_result

FORMAT_1 = Path(__file__).parents[2] / "formats/1/result.json"
in_browser = pytest.mark.slow


def report(outcome, **options):
    return render_report(view_of(outcome), outcome, RenderContext(server_url="https://github.com", **options))


def with_tasks(result):
    """Every second PR is labelled `even`, and the first 30 are by first-time authors."""
    for number, unit in enumerate(result.units, 1):
        unit.title = f"Title {number}."
        unit.facts = Facts(date(2024, 1, 1), number <= 30, [] if number % 2 else ["even"], body=f"Body {number}.")
        unit.evidence = Evidence(by="keeper", because="pressed the button")
    return result


@pytest.fixture
def sides():
    """PRs 1 to 20 are newly wrong, 21 to 30 are fixed, and the call failed on 31."""
    baseline, candidate = results_of(
        (20, "merge", "merge", "close"),
        (10, "close", "merge", "close"),
        (1, "merge", "merge", "failed"),
        (89, "merge", "merge", "merge"),
    )
    return with_tasks(baseline), with_tasks(candidate)


def expect_count(page, text):
    expect(page.locator("#count")).to_have_text(text)


def choose_slice(page, name):
    page.locator("[data-slice]", has_text=name).press("Enter")


def test_the_heading_names_the_repository_and_both_sides():
    outcome = judge(result_of(["merge"], ["merge"], "old"), result_of(["merge"], ["merge"], "new"), across_agents=True)
    heading = report(outcome).partition("<h1>")[2].partition("</h1>")[0]
    assert "acme/widgets" in heading
    assert "baseline <code>old</code> → candidate <code>new</code>" in heading


def test_two_results_of_one_agent_are_named_by_their_files(cli, sides):
    write_result(Path("before.json"), sides[0])
    write_result(Path("after.json"), sides[0])
    page = cli("compare", "before.json", "after.json", "--format", "html").stdout
    assert "baseline <code>before.json</code> → candidate <code>after.json</code>" in page


def test_the_baselines_run_is_linked(sides):
    outcome = judge(*sides)
    check = replace(CHECK, baseline_run=BaselineRun(RunOnCommit(5, "b" * 40), 0, "artifact"))
    page = render_report(view_of(outcome, check=check), outcome, RenderContext())
    assert '<a href="https://github.com/acme/widgets/actions/runs/5">run 5</a> on bbbbbbb' in page


def test_the_page_leads_with_the_comments_summary(sides):
    outcome = judge(*sides)
    assert view_of(outcome).summary in report(outcome).partition("<h2>")[0]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("secret", ["Title 120.", "Body 120.", "#120", "secret label", "secret reason"])
def test_a_held_out_pr_is_in_the_page_only_if_revealed(sides, side, secret):
    hold_out_newest(sides[side], 1)
    sides[1].units[-1].facts.labels = ["secret label"]
    sides[1].units[-1].reason = "secret reason"
    assert secret not in report(judge(*sides))
    assert secret in report(judge(*sides), reveal=True)


def test_readiness_does_not_list_a_pr_that_only_the_baseline_holds_out():
    baseline, candidate = (fated_result((9, "merge", "merged", "close", 0.9)) for _ in range(2))
    page = report(judge(hold_out_newest(baseline, 8), candidate))
    assert 'class="mistakes"' in page
    assert "widgets#2" not in page


def test_a_result_that_allows_no_readiness_says_how_to_get_it(sides):
    assert "<code>paretobot snapshot --keep-unresolved</code>" in report(judge(*sides))


def test_labels_have_their_table():
    page = report(judge(*labelled_results((10, ["bug"], ["bug"], []))))
    assert ">bug<" in page.partition('id="labels"')[2]


def test_an_error_shows_its_cause_as_text():
    assert "&lt;b&gt;bold" in report(Failed(HOSTILE))


@in_browser
def test_a_row_opens_to_the_task_the_evidence_and_both_answers(sides):
    old, new = sides[0].units[19], sides[1].units[19]
    old.reason, new.reason = "looks fine", "looks stale"
    new.call, new.labels, new.confidence = Call(votes=("close", "merge", "close")), ("bug",), 0.75
    with browser(report(judge(*sides))) as page:
        page.locator(".toggle").first.press("Enter")
        shown = page.locator(".explanation").inner_text()
    assert "Body 20." in shown
    assert "keeper pressed the button" in shown
    assert "Baseline: merge (right). Reason: looks fine" in shown
    assert "Candidate: close (wrong), right in 1 of 3 repeats. Reason: looks stale" in shown
    assert "Votes: close, merge, close. Labels: bug. Confidence: 0.75." in shown


@in_browser
def test_a_large_report_explains_the_changed_prs_first(sides, monkeypatch):
    monkeypatch.setattr(report_pulls, "MOST_EXPLAINED", 30)
    with browser(report(judge(*sides), explain_arguments=["a b.json"])) as page:
        page.locator(".toggle").nth(29).click()
        page.locator(".toggle").nth(30).click()
        expect(page.locator(".explanation")).to_contain_text(
            ["Body 21.", "paretobot explain 'acme/widgets#31' 'a b.json'"]
        )


@in_browser
def test_filters_combine(sides):
    with browser(report(judge(*sides))) as page:
        choose_slice(page, "even")
        expect_count(page, "60 of 120 PRs")
        choose_slice(page, "first-time")
        expect_count(page, "15 of 120 PRs")
        page.locator("[data-cell='merge.close']").click()
        expect_count(page, "10 of 120 PRs")
        page.fill("#search", "#2")
        expect_count(page, "2 of 120 PRs")
        page.select_option("#show", "fixed")
        expect_count(page, "0 of 120 PRs")


@in_browser
@pytest.mark.parametrize("way", ["reload", "back", "sent on"])
def test_the_view_survives(sides, way):
    with browser(report(judge(*sides))) as page:
        choose_slice(page, "returning")
        page.select_option("#show", "right")
        page.select_option("#sort", "oldest")
        page.fill("#search", "title")
        page.click("#more")
        page.locator(".toggle").nth(60).click()
        address, shown = page.url, page.inner_text("#browse")
        if way == "reload":
            page.reload()
        elif way == "back":
            page.goto("about:blank")
            page.go_back()
        else:
            page.goto("about:blank")
            page.goto(address)
        expect(page.locator(".pull")).to_have_count(89)
        expect(page.locator("#search")).to_have_value("title")
        expect(page.locator("#show")).to_have_value("right")
        assert page.inner_text("#browse") == shown


@in_browser
def test_back_undoes_a_filter(sides):
    with browser(report(judge(*sides))) as page:
        page.select_option("#show", "fixed")
        page.go_back()
        expect_count(page, "120 of 120 PRs")
        expect(page.locator("#show")).to_have_value("all")


@in_browser
def test_nonsense_in_the_address_gives_the_default_view(sides):
    with browser(report(judge(*sides))) as page:
        page.goto(page.url + "#sort=constructor&show=%&shown=-1&cell=x&open=y")
        expect_count(page, "120 of 120 PRs")


@in_browser
def test_a_slice_of_prs_that_the_baseline_lacks_selects_those_prs():
    baseline = result_of(["merge"] * 10, ["merge"] * 10, ref="b" * 64)
    candidate = with_tasks(result_of(["merge"] * 43, ["merge"] * 43))
    outcome = judge(baseline, candidate)
    assert outcome.verdict == "not_comparable"
    with browser(report(outcome)) as page:
        choose_slice(page, "returning")
        expect(page.locator(".pull .id")).to_have_text([f"#{number}" for number in range(43, 30, -1)])


@in_browser
def test_every_slice_can_be_reached_and_shows_the_baseline(sides):
    sides[1].units[0].facts.labels = [f"rare {number}" for number in range(9)]
    with browser(report(judge(*sides))) as page:
        page.click("#other-slices summary")
        expect(page.locator("tr", has_text="rare 8")).to_contain_text("100.0% → 0.0%")
        choose_slice(page, "rare 8")
        expect_count(page, "1 of 120 PRs")


@in_browser
def test_search_matches_what_is_shown_or_an_address(sides):
    found = {"widgets": 0, "body": 0, "TITLE 120": 1, "https://github.com/Acme/widgets/pull/1/files#diff-2": 1}
    with browser(report(judge(*sides))) as page:
        for query, count in found.items():
            page.fill("#search", query)
            expect_count(page, f"{count} of 120 PRs")


@in_browser
def test_a_failed_call_is_not_wrong(sides):
    with browser(report(judge(*sides))) as page:
        page.select_option("#show", "wrong")
        expect_count(page, "20 of 120 PRs")
        page.select_option("#show", "failed")
        expect(page.locator(".outcome strong").last).to_have_text("call failed")


@in_browser
def test_a_cell_adds_up_with_its_held_out_prs(sides):
    hold_out_newest(sides[1], 20)
    with browser(report(judge(*sides))) as page:
        page.locator("[data-cell='merge.merge']", has_text="89").click()
        expect_count(page, "69 of 100 PRs, and 20 held out")


@in_browser
def test_held_out_prs_are_counted_under_every_filter(sides):
    for pull in (0, 1, 20, 119):
        sides[1].units[pull].held_out = True
    counts = {
        "cell=merge.close&show=newly_wrong": "18 of 116 PRs, and 2 held out",
        "cell=close.close&show=fixed&baseline=merge": "9 of 116 PRs, and 1 held out",
        "cell=merge.close&show=fixed": "0 of 116 PRs",
        # The held-out PRs are 1, which has no label, and 2, which has. The count must not tell them apart.
        "cell=merge.close&slice=label:+even": "9 of 116 PRs, and up to 2 held out",
        "cell=merge.close&search=nothing": "0 of 116 PRs, and up to 2 held out",
    }
    with browser(report(judge(*sides))) as page:
        for view, count in counts.items():
            page.goto(f"{page.url.partition('#')[0]}#{view}")
            expect_count(page, count)


def test_the_counts_of_held_out_prs_do_not_give_away_their_order():
    def held_out(*truths):
        result = hold_out_newest(result_of(["merge", *truths], ["merge"] * 3), 2)
        return report(Scored(result)).partition('"heldOut":')[2]

    assert held_out("close", "hold") == held_out("hold", "close") != ""


@in_browser
def test_the_baselines_answer_is_a_filter():
    outcome = judge(
        *results_of((7, "merge", "close", "merge"), (3, "merge", "abstain", "merge"), (9, "merge", "merge", "merge"))
    )
    with browser(report(outcome)) as page:
        page.select_option("#baseline", label="abstained")
        page.reload()
        expect_count(page, "3 of 19 PRs")


@in_browser
def test_search_finds_an_author(sides):
    sides[1].units[4].facts.author_login = "Mona"
    with browser(report(judge(*sides))) as page:
        page.fill("#search", "@mona")
        expect(page.locator(".pull .id")).to_have_text(["#5"])


@in_browser
def test_two_periods_are_listed_together(sides):
    for unit, month in zip(sides[1].units, (4, 4, 7), strict=False):
        unit.facts.frozen_on = date(2024, month, 1)
    with browser(report(judge(*sides))) as page:
        choose_slice(page, "2024 Q2")
        choose_slice(page, "2024 Q3")
        expect_count(page, "3 of 120 PRs")
        choose_slice(page, "even")
        expect_count(page, "1 of 120 PRs")


def test_a_label_may_be_spelt_in_two_ways(sides):
    sides[1].units[0].facts.labels = ["EVEN"]
    assert report(judge(*sides)).count(">label: even<") == 1


def test_a_long_reason_is_in_the_page_to_its_end(sides):
    sides[1].units[0].reason = "It is long. " * 150 + "This is its end."
    assert "This is its end." in report(judge(*sides))


def test_a_confidence_is_rounded(sides):
    sides[1].units[0].confidence = 2 / 3
    page = report(judge(*sides))
    assert '"0.667"' in page
    assert "Confidence: 0.667." in page


@in_browser
def test_the_focus_stays_in_view(sides):
    with browser(report(judge(*sides))) as page:
        page.set_viewport_size({"width": 390, "height": 700})
        for control in ("[data-cell='merge.merge']", "#more", "#chips button", "[data-slice='0']"):
            page.locator(control).press("Enter")
            expect(page.locator(":focus")).to_be_in_viewport()


@in_browser
def test_the_widest_report_is_readable_and_shows_users_text_as_text():
    answers = (*ACTIONS, "abstain", "failed", None)
    cells = [(12, truth, "merge", answer) for truth in ACTIONS for answer in answers]
    baseline, candidate = (with_tasks(result) for result in results_of(*cells))
    for result in (baseline, candidate):
        result.units[0].work_unit_id = f"acme/{'long' * 20}#1"
    for unit in candidate.units:
        unit.title = unit.reason = unit.facts.body = HOSTILE + "W" * 90
        unit.facts.labels = [unit.title]
    with browser(report(judge(baseline, candidate))) as page:
        choose_slice(page, "bold")
        page.locator(".toggle").first.click()
        expect(page.locator(".explanation blockquote").first).to_contain_text(HOSTILE)
        assert_readable(page, (320, 1280))


@in_browser
def test_a_prs_number_does_not_break_on_a_phone(sides):
    for number, unit in enumerate(sides[1].units):
        unit.work_unit_id = f"acme/{'w' * (number % 20 + 1)}#{100_000 + number}"
    with browser(report(Scored(sides[1]))) as page:
        page.set_viewport_size({"width": 320, "height": 700})
        heights = page.locator(".pr-number").evaluate_all("all => all.map(one => one.offsetHeight)")
    assert len(heights) == 50
    assert max(heights) < 30


def partial_result():
    result = result_of(["merge", "close"], ["merge", "merge"])
    result.partial = "sample"
    return result


@in_browser
@pytest.mark.parametrize("make", [lambda: read_result(FORMAT_1), partial_result], ids=["format 1", "partial"])
def test_a_lone_result_opens_and_is_readable(make):
    with browser(report(Scored(make()))) as page:
        page.locator(".toggle").first.click()
        expect(page.locator(".explanation")).to_contain_text("Agent: ")
        assert_readable(page, (320, 1280))


@in_browser
def test_the_demo_is_readable_with_everything_unfolded(cli):
    cli("demo", "--out", "demo")
    with browser(Path("demo/report.html").read_text()) as page:
        for fold in page.locator("summary").all():
            fold.click()
        page.locator(".toggle").first.click()
        assert_readable(page, (320, 1280))
