"""`paretobot leaderboard`, in each of its formats."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import HOSTILE, browser
from support.builders import result_of
from support.workflows import TRUTHS

from bot.formats.proposals import Call
from bot.storage.results import write_result

RIGHT = TRUTHS * 4


def stored(name, answers, **options):
    options.setdefault("subject", name)
    write_result(Path(name), result_of(RIGHT, answers, **options))
    return name


def standings(cli, *files):
    return json.loads(cli("leaderboard", *files, "--format", "json").stdout)["standings"]


@pytest.fixture
def files():
    """Four results: one answer only, two that are a mistake apart, and a perfect one that cost money."""
    perfect = result_of(RIGHT, RIGHT, "perfect")
    perfect.units[0].call = Call(cost=1.5)
    write_result(Path("perfect"), perfect)
    return [
        stored("one", ["merge"]),
        stored("good", ["close"] * 9 + RIGHT[9:]),
        stored("twin", RIGHT[:9] + ["close"] * 10 + RIGHT[19:], subject=HOSTILE),
        "perfect",
    ]


def test_it_is_not_won_by_answering_one_pr(cli, files):
    rows = standings(cli, *files)
    assert [row["rank"] for row in rows] == [1, 2, 3, None, 4]
    assert rows[-1]["name"] == "one"
    assert rows[-1]["score"] == 1 / 200


def test_agents_that_differ_within_noise_are_tied(cli, files):
    rows = standings(cli, *files)
    assert [row["tiedWithNext"] for row in rows] == [False, True, False, False, False]
    assert rows[1]["low"] < rows[1]["score"] < rows[1]["high"]


def test_a_perfect_agent_is_alone_on_the_pareto_front(cli, files):
    rows = standings(cli, *files)
    assert [row["onParetoFront"] for row in rows] == [True, False, False, False, False]
    assert rows[0]["score"] == 1


def test_an_agents_cost_is_shown(cli, files):
    assert standings(cli, *files)[0]["cost"] == 1.5


def test_the_order_of_the_files_does_not_matter(cli, files):
    assert standings(cli, *reversed(files)) == standings(cli, *files)


def test_an_agent_that_always_abstains_scores_zero(cli):
    last = standings(cli, stored("shy", ["abstain"] * 9))[-1]
    assert last["name"] == "shy"
    assert last["score"] == 0
    assert last["high"] == 0


def test_results_of_different_benchmarks_are_refused(cli):
    refusal = cli("leaderboard", stored("one", RIGHT), stored("other", RIGHT, ref="cd" * 32), code=2)
    assert "different benchmarks" in refusal.stderr


def test_the_table_fits_the_terminal(cli, files):
    assert max(len(line) for line in cli("leaderboard", *files).stdout.splitlines()) <= 80


def test_a_name_stays_text_in_markdown(cli, files):
    assert f"`{HOSTILE}`" in cli("leaderboard", *files, "--format", "markdown").stdout


@pytest.mark.slow
def test_a_name_stays_text_on_the_page(cli, files):
    with browser(cli("leaderboard", *files, "--format", "html").stdout) as page:
        expect(page.locator("tbody")).to_contain_text(HOSTILE)
