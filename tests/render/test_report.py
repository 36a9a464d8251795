"""The HTML report of real history, in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import HOSTILE, browser

from bot.storage.results import read_result, write_result


@pytest.fixture
def result(cli, archive):
    """Scores two agents on bitcoin/bitcoin, and plants markup in the second one's result."""
    cli("snapshot", "bitcoin/bitcoin", "--archive", archive("bitcoin-bitcoin"))
    for agent in ("always-merge", "track-record"):
        cli("run", ".paretobot", "--agent", f"builtin:{agent}", "--out", "p.jsonl")
        cli("score", ".paretobot", "p.jsonl", "--out", agent)
    result = read_result(Path("track-record"))
    result.units[5].title = result.units[5].reason = HOSTILE
    mistakes = [unit for unit in result.units if unit.answer != unit.truth]
    for unit in mistakes[:10]:
        unit.facts.labels = [HOSTILE]
    write_result(Path("track-record"), result)
    return result


@pytest.mark.slow
def test_the_report_filters_and_searches_by_keyboard(cli, result):
    with browser(cli("compare", "always-merge", "track-record", "--format", "html", code=1).stdout) as page:
        count, rows = page.locator("#count"), page.locator("#pulls tbody tr")
        expect(count).to_have_text("14,778 of 14,778 PRs")
        assert page.locator(".arrows .series .line").count() >= 3

        page.locator("[data-truth=close][data-answer=merge]").press("Enter")
        wrong = sum(unit.truth == "close" and unit.answer == "merge" for unit in result.units)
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
        assert page.title() == "paretobot: better"
