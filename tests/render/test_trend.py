"""`paretobot trend`, on the baselines that the Action stored."""

import json
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import browser
from support.github import fork, stamp
from support.workflows import TRUTHS


@pytest.fixture
def trend(cli, github, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "personal")
    return partial(cli, "trend", "acme/widgets")


def with_mistakes(count):
    return ["close"] * count + TRUTHS[count:]


def push(runner, answers, days_ago):
    runner.push(answers).run["created_at"] = stamp(days=-days_ago)


@pytest.fixture
def drifting(runner):
    """A refresh, then six PRs that each pass the gate with two more mistakes, then a run that is not to be trusted."""
    runner.set_truth(TRUTHS[:40])
    push(runner, TRUTHS[:40], days_ago=30)
    runner.set_truth(TRUTHS)
    push(runner, TRUTHS, days_ago=20)
    for count in range(2, 14, 2):
        assert runner.pull_request(count, with_mistakes(count)).code == 0
        push(runner, with_mistakes(count), days_ago=20 - count)
    runner.push(TRUTHS).run["head_repository"] = fork(1)


def test_no_result_is_an_error(trend):
    assert "no stored result" in trend(code=2).stderr


def test_one_result_has_nothing_to_be_compared_with(trend, runner):
    runner.push(TRUTHS)
    assert "no earlier result" in trend().stdout


def test_a_later_attempts_result_stands_for_its_run(trend, runner, github):
    github.keeps_names_across_attempts = True
    push(runner, TRUTHS, days_ago=2)
    runner.rerun(runner.push(with_mistakes(25)), TRUTHS)
    assert "No confirmed drift" in trend().stdout


def test_one_small_step_is_not_a_drift(trend, runner):
    push(runner, TRUTHS, days_ago=2)
    push(runner, with_mistakes(2), days_ago=1)
    assert "No confirmed drift" in trend().stdout


def test_a_drift_that_no_single_step_shows_is_confirmed(trend, drifting):
    found = json.loads(trend("--format", "json").stdout)
    assert [point["benchmarkChanged"] for point in found["points"]] == [False, True] + [False] * 6
    assert found["drift"]["confirmed"]
    assert found["drift"]["bestSha"] == found["points"][1]["sha"]


def test_the_badge_shows_the_score_and_the_drift(trend, drifting):
    trend("--badge", "badge.json")
    badge = json.loads(Path("badge.json").read_text())
    assert badge["schemaVersion"] == 1
    assert badge["message"] == "76.0%, drifting"


@pytest.mark.slow
def test_the_page_leads_with_the_drift(trend, drifting):
    with browser(trend("--format", "html").stdout) as page:
        expect(page.locator(".lead")).to_contain_text("Drift confirmed")
        expect(page.locator(".chart")).to_have_count(2)
