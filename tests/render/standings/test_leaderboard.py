"""`paretobot leaderboard`, in each of its formats."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import HOSTILE, assert_readable, browser
from support.builders import REF, result_of

from bot.formats.proposals import Call
from bot.render.standings.cost_chart import dollars
from bot.storage.results import write_result

TRUTHS = ["merge"] * 201 + ["close"] * 100
LONG_NAME = "provider/a-model-with-a-very-long-name-2025-06-01_with_the_careful_prompt_v"
each_display = pytest.mark.parametrize("format_", ["text", "markdown", "html"])


def save(result):
    path = Path(f"{len(list(Path().iterdir()))}.json")
    write_result(path, result)
    return path


def finding(name, closes, cost=None, costed=None):
    """Save the result of an agent that finds the closes at these places, and merges the rest."""
    answers = ["merge"] * 201 + ["close" if index in closes else "merge" for index in range(100)]
    result = result_of(TRUTHS, answers, name)
    for unit in result.units[:costed]:
        unit.call = Call(cost=cost)
    return save(result)


def eight_agents():
    """Their names differ only at the end. Two have the same score and cost, one is free, and one gives no cost."""
    offers = [(90, 0.21), (88, 0.034), (80, 0.0036), (80, 0.0036), (70, 0.05), (55, 0.00004), (30, 0), (20, None)]
    return [
        finding(f"{LONG_NAME}{index}", range(closes), cost, 31 if index == 1 else None)
        for index, (closes, cost) in enumerate(offers)
    ]


def shown(cli, format_, *files):
    return " ".join(cli("leaderboard", *files, "--format", format_).stdout.split())


def markdown_rows(cli, *files):
    """Return the cells of each row, by the agent's name."""
    lines = cli("leaderboard", *files, "--format", "markdown").stdout.replace("\u00a0", " ").splitlines()
    header, _, *rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]
    return {row[1]: dict(zip(header, row, strict=True)) for row in rows}


def test_a_wrong_answer_and_a_timeout_on_the_only_hold_are_about_equal(cli):
    truths = ["merge"] * 70 + ["close"] * 29 + ["hold"]
    wrong = save(result_of(truths, [*truths[:99], "merge"], "wrong"))
    timed_out = save(result_of(truths, [*truths[:99], "failed"], "slow"))
    rows = markdown_rows(cli, wrong, timed_out)
    assert rows["slow"]["Score"] == "100.0%"
    assert rows["wrong"]["Score"] == "99.6%"
    assert rows["wrong"]["Rank"] == "2 ≈"


def test_all_that_cannot_be_told_from_the_best_are_marked(cli):
    files = [finding("best", range(60)), finding("between", range(52)), finding("unlike", range(49, 100))]
    assert [row["Rank"] for row in markdown_rows(cli, *files).values()] == ["1 ≈", "2", "3 ≈", "–"]
    assert "no clear winner" in shown(cli, "text", *files)


def test_an_agent_below_the_floor_is_not_called_the_best(cli):
    assert "No agent beats the floor:" in shown(cli, "text", save(result_of(TRUTHS, ["abstain"])))


@each_display
def test_a_lead_over_the_floor_that_may_be_luck_gets_no_pick(cli, format_):
    text = shown(cli, format_, finding("lucky", range(2), 0.01))
    assert "No agent beats the floor beyond noise" in text
    assert "Pick" not in text


@each_display
def test_the_pick_is_named_with_its_reason(cli, format_):
    text = shown(cli, format_, finding("large", range(80), 0.1), finding("small", range(79), 0.01)).replace("`", "")
    assert "Pick: small." in text
    assert "costs $0.010 a PR against $0.10" in text


def test_the_page_draws_the_floor(cli):
    page = shown(cli, "html", finding("a", range(80), 0.1))
    assert page.count('class="floor" style="left: 40.04%"') == 2
    assert "The floor, which is free" in page


@each_display
def test_a_partial_cost_has_its_count(cli, format_):
    assert "31 of 301 PRs" in shown(cli, format_, finding("a", range(50), 0.002, costed=31))


@each_display
def test_a_small_cost_is_readable(cli, format_):
    assert "$0.0036" in shown(cli, format_, finding("a", range(50), 0.0036))


@pytest.mark.parametrize(
    ("amount", "text"), [(0, "$0.00"), (0.00004, "$0.000040"), (0.5, "$0.50"), (1234, "$1,234.00")]
)
def test_an_amount_has_its_cents_and_two_significant_digits(amount, text):
    assert dollars(amount) == text


def test_only_best_buys_are_marked(cli):
    rows = markdown_rows(cli, finding("thrifty", range(80), 0.01), finding("wasteful", range(70), 0.05))
    assert [row["Cost per PR"] for row in rows.values()] == ["★ $0.010", "$0.050", "free"]


@each_display
def test_the_benchmark_is_named(cli, format_):
    text = shown(cli, format_, finding("a", range(50)))
    assert "acme/widgets" in text
    assert f"Benchmark {REF[:12]}: 301 settled PRs" in text


def test_the_order_of_the_files_does_not_matter(cli):
    files = eight_agents()
    assert json.loads(shown(cli, "json", *reversed(files))) == json.loads(shown(cli, "json", *files))


def test_results_of_different_benchmarks_are_refused(cli):
    other = save(result_of(TRUTHS, TRUTHS, ref="cd" * 32))
    assert "different benchmarks" in cli("leaderboard", finding("a", []), other, code=2).stderr


def test_long_names_are_wrapped_to_fit_the_terminal(cli):
    text = cli("leaderboard", *eight_agents()).stdout
    assert max(len(line) for line in text.splitlines()) <= 80
    assert "…" not in text


def test_a_name_stays_text_in_markdown(cli):
    assert f"`{HOSTILE}`" in shown(cli, "markdown", finding(HOSTILE, []))


@pytest.mark.slow
def test_a_name_stays_text_on_the_page(cli):
    with browser(cli("leaderboard", finding(HOSTILE, [], 0), "--format", "html").stdout) as page:
        expect(page.locator("tbody")).to_contain_text(HOSTILE)


@pytest.mark.slow
def test_a_page_of_eight_long_names_is_readable(cli):
    with browser(cli("leaderboard", *eight_agents(), "--format", "html").stdout) as page:
        expect(page.locator("tbody")).to_contain_text(f"{LONG_NAME}7")
        expect(page.locator(".pin")).to_have_count(7)
        assert_readable(page, widths=(320, 1280))
