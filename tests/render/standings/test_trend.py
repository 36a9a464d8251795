"""`paretobot trend`, on baselines that are stored on the fake GitHub."""

import json
from functools import partial
from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import expect
from support.artifacts import BASELINE
from support.browser import assert_readable, browser
from support.builders import result_of
from support.github import REPO, fork, stamp
from support.labelled import labelled_result
from support.refreshed import closing

from bot.formats.options import SnapshotOptions
from bot.formats.run import RunRecord
from bot.storage.bundle import pack

TRUTHS = ["close"] * 70 + ["label"] * 100 + ["merge"] * 330


def finding(closes=50, labels=50):
    """Return the result of an agent that finds this many closes and labels, and merges the rest."""
    answers = ["close"] * closes + ["merge"] * (70 - closes) + ["label"] * labels + ["merge"] * (430 - labels)
    return result_of(TRUTHS, answers)


def slide_with_a_refresh():
    """Close recall slides from 71% to 54% over 30 results. A refresh in the middle keeps 460 of the 500 PRs."""
    results = [finding(closes=50 - round(index * 12 / 29)) for index in range(30)]
    for result in results[15:]:
        result.report.snapshot_ref = "cd" * 32
        for unit in result.units[-40:]:
            unit.work_unit_id += "000"
    return results


def store(github, results, source=REPO):
    """Store one baseline a day, oldest first, and return their commits. None stands for a damaged artifact."""
    record = msgspec.json.encode(RunRecord(1, "agent", ".paretobot"))
    commits = []
    for result in results:
        commits.append(github.commit("main"))
        run = github.add_run("push", commits[-1], "main", source)
        run["created_at"] = stamp(days=len(github.runs) - 80)
        data = pack({"run.json": record, "result.json": msgspec.json.encode(result)}) if result else b"damaged"
        github.add_artifact(run, BASELINE, data)
    return commits


@pytest.fixture
def trend(cli, github, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "personal")
    return partial(cli, "trend", "acme/widgets", "--badge", "badge.json")


def words(outcome):
    return " ".join(outcome.stdout.split())


def badge():
    return json.loads(Path("badge.json").read_text())


def commits_traced(trend, *options):
    return [point["sha"] for point in json.loads(trend("--format", "json", *options).stdout)["points"]]


def test_no_result_is_an_error(trend):
    assert "no stored result" in trend(code=2).stderr


def test_the_result_that_the_action_stores_is_read(trend, runner):
    runner.push(["merge"])
    assert "no earlier result" in words(trend())


def test_a_forks_results_are_left_out_and_do_not_use_up_the_limit(trend, github):
    trusted = store(github, [finding()] * 3)
    store(github, [finding()] * 2, fork(1))
    assert commits_traced(trend, "--limit", 2) == trusted[1:]


def test_one_small_step_is_not_a_drift(trend, github):
    store(github, [finding(50), finding(48)])
    assert "No confirmed drift" in words(trend())
    assert badge() == {"schemaVersion": 1, "label": "paretobot", "message": "79.4%", "color": "blue"}


def test_a_slide_across_a_refresh_is_confirmed_and_told_benchmark_by_benchmark(trend, github):
    commits = store(github, slide_with_a_refresh())
    text = words(trend())
    assert "Drift confirmed" in text
    assert f"recall of close fell from 71.4% ({commits[0][:7]}) to 62.9% ({commits[14][:7]}), on the same 500" in text
    assert "On other benchmarks it fell by 8.6 points more" in text
    assert badge()["color"] == "red"
    assert badge()["message"].endswith("%, drifting")


def test_a_fall_before_a_refresh_that_shares_nothing_is_still_told(trend, github):
    commits = store(github, [*(closing(58 - step) for step in range(14)), *[closing(60, first=500)] * 2])
    text = words(trend())
    assert "could be tested against 1 earlier result on its benchmark" in text
    assert f"fell from 82.9% ({commits[0][:7]}) to 64.3% ({commits[13][:7]})" in text
    assert badge()["color"] == "red"


def test_results_that_share_no_benchmark_are_no_all_clear(trend, github):
    store(github, [closing(58), closing(30, first=500)])
    text = words(trend())
    assert "no earlier result on this benchmark" in text
    assert "No confirmed drift" not in text


def test_the_onset_is_a_commit_with_its_date_and_is_called_an_estimate(trend, github):
    commits = store(github, [finding(50), finding(50), finding(30), finding(30)])
    day = json.loads(trend("--format", "json").stdout)["points"][2]["at"][:10]
    assert f"estimated to have begun at {commits[2][:7]}, on {day}" in words(trend())


@pytest.mark.parametrize("format_", ["text", "html"])
def test_a_scope_leaves_out_the_coverage_and_the_other_actions(trend, github, format_):
    store(github, [finding(50), finding(48)])
    github.files["paretobot.toml"] = 'scope = ["close"]'
    text = words(trend("--format", format_)).rpartition("</style>")[2]
    assert "close" in text
    assert "overage" not in text
    assert "merge" not in text


def test_label_names_have_a_chart_that_marks_their_loss(trend, github):
    results = [labelled_result([(["bug"], ["bug"] * (index < given)) for index in range(40)]) for given in (36, 20)]
    commits = store(github, results)
    page = trend("--format", "html").stdout
    assert "recall of label names fell from 90.0%" in page
    assert f"Estimated start: {commits[1][:7]}" in page.partition("<h3>label names</h3>")[2]


def test_an_action_drifts_against_its_own_best_while_others_rise(trend, github):
    store(github, [finding(closes=48 - index, labels=20 + 4 * index) for index in range(17)])
    assert "recall of close fell from 68.6%" in words(trend())


def test_a_real_agent_after_always_merge_is_an_improvement(trend, github):
    store(github, [finding(0, 0), finding(55, 80)])
    text = words(trend())
    assert "No confirmed drift" in text
    assert " better " in text
    assert badge()["color"] == "blue"


def test_the_default_branchs_gate_says_what_is_watched(trend, github):
    store(github, [finding(50), finding(20)])
    github.files["paretobot.toml"] = '[gate]\nwatch = ["label"]'
    assert "No confirmed drift" in words(trend())


def test_a_token_that_cannot_read_the_gate_gets_a_warning(trend, github):
    store(github, [finding()])
    github.fail("GET", "/contents/", 403)
    assert "default [gate]" in trend().stderr


@pytest.mark.parametrize("format_", ["text", "html"])
def test_damaged_newest_results_are_no_all_clear(trend, github, format_):
    store(github, [finding(), finding(), None, None])
    text = words(trend("--format", format_))
    assert "The newest 2 results cannot be read" in text
    assert "No confirmed drift" not in text
    assert badge()["message"] == "newest result unreadable"
    assert badge()["color"] == "orange"


@pytest.mark.parametrize("format_", ["text", "html"])
def test_a_history_of_damaged_results_alone_says_so(trend, github, format_):
    store(github, [None])
    assert "No stored result can be read" in words(trend("--format", format_))


def test_an_older_damaged_result_is_named_but_leaves_the_badge_alone(trend, github):
    commits = store(github, [finding(), None, finding()])
    assert f"The result of {commits[1][:7]} cannot be read" in words(trend())
    assert badge()["color"] == "blue"


def test_a_failed_download_is_an_unreadable_result(trend, github):
    store(github, [finding(), finding()])
    github.fail("GET", f"/blob/{max(github.artifacts)}", 500)
    assert "The newest result cannot be read" in words(trend())


def test_a_token_that_may_not_download_is_an_error(trend, github):
    store(github, [finding()])
    github.fail("GET", "/zip", 403)
    trend(code=3)
    assert not Path("badge.json").exists()


@pytest.mark.parametrize("format_", ["text", "html"])
def test_a_known_leak_is_named(trend, github, format_):
    result = finding()
    result.options = SnapshotOptions(repos=["acme/widgets"], todays_bodies=True)
    store(github, [result])
    assert "known leak" in words(trend("--format", format_))


def test_the_page_links_the_commit_where_a_loss_began(trend, github):
    commits = store(github, [finding(50), finding(50), finding(30), finding(30)])
    link = f'estimated to have begun at <a href="https://github.com/acme/widgets/commit/{commits[2]}">'
    assert link in trend("--format", "html").stdout


@pytest.mark.slow
def test_a_page_of_30_baselines_is_readable(trend, github):
    store(github, slide_with_a_refresh())
    with browser(trend("--format", "html").stdout) as page:
        expect(page.locator(".lead")).to_contain_text("Drift confirmed")
        expect(page.locator(".wide-chart .legend")).to_contain_text("New benchmark")
        page.get_by_text("Figures of close").click()
        assert_readable(page, widths=(320, 1280))


@pytest.mark.slow
def test_every_line_that_is_drawn_is_in_its_legend(trend, github):
    store(github, [finding(0, 0), finding(0, 50)])
    with browser(trend("--format", "html").stdout) as page:
        for plot in page.locator(".plot").all():
            drawn = {line.get_attribute("class") for line in plot.locator("polyline").all()}
            assert drawn == {key.get_attribute("class") for key in plot.locator(".legend [class^=color]").all()}


@pytest.mark.slow
def test_a_page_with_a_damaged_result_is_readable(trend, github):
    store(github, [finding(), None])
    with browser(trend("--format", "html").stdout) as page:
        expect(page.locator(".note")).to_contain_text("not a zip file")
        assert_readable(page, widths=(320, 1280))
