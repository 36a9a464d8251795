"""The report, the trend and the leaderboard; the pages in a real browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.builders import result_of
from support.github import fork, stamp
from support.outside import program
from support.workflows import TRUTHS

from bot.formats.proposals import Call
from bot.storage.results import read_result, write_result

HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"> <b>bold</b>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def show():
    """Opens HTML in Chromium, and fails the test if the page logs an error or asks for anything."""
    faults = []
    with sync_playwright() as playwright:

        def open_page(html):
            page = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET).new_page()
            page.on("request", lambda request: request.url.endswith("/page.html") or faults.append(request.url))
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error))
            Path("page.html").write_text(html)
            page.goto(Path("page.html").resolve().as_uri())
            assert page.locator("img, b").count() == 0
            return page

        yield open_page
    assert faults == []


def test_the_report_filters_and_searches_real_history_by_keyboard(cli, archive, show):
    cli("snapshot", "bitcoin/bitcoin", "--archive", archive("bitcoin-bitcoin"))
    for agent in ("always-merge", "track-record"):
        cli("run", ".paretobot", "--agent", f"builtin:{agent}", "--out", "p.jsonl")
        cli("score", ".paretobot", "p.jsonl", "--out", agent)
    result = read_result(Path("track-record"))
    result.units[5].title = result.units[5].reason = HOSTILE
    for unit in [unit for unit in result.units if unit.answer != unit.truth][:10]:
        unit.facts.labels = [HOSTILE]
    write_result(Path("track-record"), result)
    page = show(cli("compare", "always-merge", "track-record", "--format", "html", code=1).stdout)

    count, rows = page.locator("#count"), page.locator("#pulls tbody tr")
    expect(count).to_have_text("14,778 of 14,778 PRs")
    assert page.locator(".arrows .series .line").count() >= 3
    page.locator("[data-truth=close][data-answer=merge]").press("Enter")
    wrong = sum((unit.truth, unit.answer) == ("close", "merge") for unit in result.units)
    expect(count).to_have_text(f"{wrong:,} of 14,778 PRs")
    expect(rows.first).to_contain_text("✗ merge")
    page.locator("#more").press("Enter")
    expect(rows).to_have_count(200)
    page.locator("[data-slice]", has_text="bold").press("Space")
    expect(rows).to_have_count(10)
    page.locator("#clear").press("Enter")
    page.keyboard.type("ONERROR bold")
    expect(rows).to_have_count(1)
    expect(rows.first).to_contain_text(HOSTILE)
    assert (page.title(), page.locator("img").count()) == ("paretobot: regressed", 0)


def stored(name, answers, **options):
    write_result(Path(name), result_of(TRUTHS * 4, answers, options.pop("subject", name), **options))
    return name


def test_the_leaderboard_is_not_won_by_answering_one_pr(cli, show):
    right = TRUTHS * 4
    names = [
        stored("one", ["merge"]),
        stored("good", ["close"] * 9 + right[9:]),
        stored("twin", [*right[:9], *["close"] * 10, *right[19:]], subject=HOSTILE),
        stored("perfect", right),
    ]
    costly = read_result(Path("perfect"))
    costly.units[0].call = Call(cost=1.5)
    write_result(Path("perfect"), costly)
    output = cli("leaderboard", *names, "--format", "json").stdout
    rows = json.loads(output)["standings"]
    assert [row["rank"] for row in rows] == [1, 2, 3, None, 4] and rows[-1]["name"] == "one"
    assert [row["tiedWithNext"] for row in rows] == [False, True, False, False, False]
    assert [row["onParetoFront"] for row in rows] == [True, False, False, False, False]
    assert (rows[0]["score"], rows[0]["cost"], rows[-1]["score"]) == (1, 1.5, 1 / 200)
    assert rows[1]["low"] < rows[1]["score"] < rows[1]["high"]
    assert cli("leaderboard", *reversed(names), "--format", "json").stdout == output
    assert max(map(len, cli("leaderboard", *names).stdout.splitlines())) <= 80
    assert f"`{HOSTILE}`" in cli("leaderboard", *names, "--format", "markdown").stdout
    assert "different benchmarks" in cli("leaderboard", "one", stored("other", right, ref="cd" * 32), code=2).stderr
    expect(show(cli("leaderboard", *names, "--format", "html").stdout).locator("tbody")).to_contain_text(HOSTILE)


def test_an_agent_that_always_abstains_scores_zero(cli):
    last = json.loads(cli("leaderboard", stored("shy", ["abstain"] * 9), "--format", "json").stdout)["standings"][-1]
    assert (last["name"], last["score"], last["high"]) == ("shy", 0, 0)


def test_the_trend_confirms_a_drift_that_no_single_step_shows(cli, runner, github, monkeypatch, show):
    monkeypatch.setenv("GH_TOKEN", "personal")
    assert "no stored result" in cli("trend", "acme/widgets", code=2).stderr
    runner.set_truth(TRUTHS[:40])
    runner.push(TRUTHS[:40]).run["created_at"] = stamp(days=-30)
    assert "no earlier result" in cli("trend", "acme/widgets").stdout
    runner.set_truth(TRUTHS)
    for broken in range(0, 14, 2):
        answers = ["close"] * broken + TRUTHS[broken:]
        assert broken == 0 or runner.pull_request(broken, answers).code == 0
        runner.push(answers).run["created_at"] = stamp(days=broken - 20)
        if broken == 2:
            assert "No confirmed drift" in cli("trend", "acme/widgets").stdout
    runner.push(TRUTHS).run["head_repository"] = fork(1)

    found = json.loads(cli("trend", "acme/widgets", "--format", "json", "--badge", "badge.json").stdout)
    assert [point["benchmarkChanged"] for point in found["points"]] == [False, True, *[False] * 6]
    assert (found["drift"]["confirmed"], found["drift"]["bestSha"]) == (True, found["points"][1]["sha"])
    badge = json.loads(Path("badge.json").read_text())
    assert (badge["schemaVersion"], badge["message"]) == (1, "76.0%, drifting")
    page = show(cli("trend", "acme/widgets", "--format", "html").stdout)
    expect(page.locator(".lead")).to_contain_text("Drift confirmed")
    expect(page.locator(".chart")).to_have_count(2)
