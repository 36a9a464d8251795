"""Drift across refreshes of the benchmark."""

import random

import pytest
from support.builders import at
from support.refreshed import closing, is_closed, window_result

from bot.render.standings.trend import render_trend_page
from bot.scoring.standings.stretches import Dated
from bot.scoring.standings.trend import trace


def trend_of(results):
    history = [Dated(f"sha{index}", at(index), index, result) for index, result in enumerate(results)]
    return trace("acme/widgets", "main", history)


def close_loss(results):
    (loss,) = (loss for loss in trend_of(results).drift.losses if loss.metric == "close.recall")
    return loss


def test_a_slide_after_a_refresh_that_shares_29_prs_is_drift():
    before = [closing(58, newest=True)] * 9
    after = [closing(found, first=471) for found in (*[58] * 6, *range(56, 40, -1))]
    loss = close_loss(before + after)
    assert (loss.best, loss.latest, loss.prs) == (58 / 70, 41 / 70, 500)


def test_the_onset_is_the_commit_after_the_refresh_at_which_the_agent_changed():
    before = [closing(65, newest=True)] * 5
    after = [closing(found, first=335) for found in (*[50] * 5, 45, 40, 35, 35)]
    loss = close_loss(before + after)
    assert (loss.began_sha, loss.began_at) == ("sha10", at(10))


def test_one_unlucky_run_before_a_refresh_is_not_the_onset():
    before = [closing(found) for found in (59, 58, 57, 58, 57, 58, 50)]
    after = [closing(found, first=500) for found in (58, 57, 58, 57, 58, 54, 50, 46, 42, 38)]
    assert close_loss(before + after).began_sha == "sha12"


def test_a_loss_that_shows_on_500_prs_and_on_29_has_the_figures_of_the_500():
    loss = close_loss([closing(58, newest=True), closing(58, first=471), closing(40, first=471, newest=True)])
    assert (loss.best, loss.latest, loss.prs) == (58 / 70, 40 / 70, 500)


def test_a_harder_benchmark_is_no_drift():
    results = [closing(60), closing(61), closing(30, first=500), closing(31, first=500)]
    assert not trend_of(results).drift.confirmed


def test_falls_that_are_each_within_noise_add_up_across_benchmarks():
    results = [closing(found, first) for first in (0, 500, 1000, 1500) for found in (50, 47)]
    loss = close_loss(results)
    assert loss.best - loss.latest + loss.fall_elsewhere == pytest.approx(12 / 70)


def test_a_fall_that_a_later_benchmark_made_up_for_is_no_drift():
    results = [closing(60), closing(40), closing(30, first=500), closing(49, first=500)]
    assert not trend_of(results).drift.confirmed


def test_an_agent_that_got_worse_with_the_refresh_is_found_on_the_prs_that_were_kept():
    loss = close_loss([closing(70), closing(70), closing(30, first=50), closing(30, first=50)])
    assert (loss.began_sha, loss.prs) == ("sha2", 450)


def test_a_fall_that_was_fixed_with_the_refresh_is_no_drift():
    assert not trend_of([closing(70), closing(30), closing(70, first=250)]).drift.confirmed


@pytest.mark.parametrize(("first", "is_said"), [(490, True), (250, False)])
def test_the_trend_says_when_a_refresh_kept_too_few_prs_to_test_the_step(first, is_said):
    page = render_trend_page(trend_of([closing(58), closing(58, first=first)]), "agent", "https://github.com")
    assert (f"The refresh at sha1 kept {500 - first} PRs, too few to test that step for close." in page) is is_said


SIZE, RUNS = 200, 8


def simulated_history(rng, onset, noise=0.0):
    """Return results across up to three refreshes of any overlap. From run `onset` on, the agent finds fewer closes.

    Each PR has a difficulty, and newer ones are harder or easier, so every benchmark has figures of its own.
    """
    refreshes = rng.sample([run for run in range(1, RUNS) if run != onset], rng.randint(1, 3))
    tilt = rng.uniform(-0.3, 0.3) / (4 * SIZE)
    difficulty = {n: rng.random() + tilt * n for n in range(1, 4 * SIZE + 1) if is_closed(n)}
    first, results = 0, []
    for run in range(RUNS):
        if run in refreshes:
            first += SIZE - rng.choice([0, 12, 66, 100, 184, 199])
        skill = 0.9 if run < onset else 0.25
        closes = {n for n, hard in difficulty.items() if (hard < skill) != (rng.random() < noise)}
        results.append(window_result(closes, first, SIZE))
    return results


def score_loss(trend):
    (loss,) = (loss for loss in trend.drift.losses if loss.metric == "score")
    return loss


@pytest.mark.parametrize("onset", range(1, RUNS))
def test_what_is_said_of_a_loss_is_true_whatever_the_overlap_and_the_onset(onset):
    rng = random.Random(onset)
    for _ in range(4):
        trend = trend_of(simulated_history(rng, onset))
        loss = score_loss(trend)
        assert (loss.began_sha, loss.began_at) == (f"sha{onset}", at(onset))
        assert (loss.best, loss.latest) == (trend.points[onset - 1].score, trend.points[onset].score)
        assert (loss.prs, loss.fall_elsewhere) == (SIZE, 0)


def test_a_noisy_agents_loss_is_mostly_found_at_its_onset():
    rng = random.Random(0)
    trends = {onset: trend_of(simulated_history(rng, onset, noise=0.03)) for onset in range(1, RUNS)}
    assert sum(score_loss(trend).began_sha == f"sha{onset}" for onset, trend in trends.items()) >= 6


def test_an_unchanged_noisy_agent_rarely_drifts_whatever_the_overlap():
    rng = random.Random(0)
    trends = [trend_of(simulated_history(rng, onset=RUNS, noise=0.1)) for _ in range(20)]
    assert sum(trend.drift.confirmed for trend in trends) <= 1
