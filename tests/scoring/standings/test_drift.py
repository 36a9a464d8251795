import random

import pytest
from support.builders import at, result_of
from support.labelled import labelled_result, one_label_lost

from bot.formats.standings import Unreadable
from bot.scoring.standings.stretches import Dated
from bot.scoring.standings.trend import trace

TRUTHS = ["close"] * 70 + ["label"] * 100 + ["merge"] * 330


def answers(closes=50, labels=50):
    """Return answers that find this many closes and labels, and merge the rest."""
    return ["close"] * closes + ["merge"] * (70 - closes) + ["label"] * labels + ["merge"] * (430 - labels)


def history_of(results):
    return [Dated(f"sha{index}", at(index), index, result) for index, result in enumerate(results)]


def trend_of(runs, **options):
    return trace("acme/widgets", "main", history_of([result_of(TRUTHS, run) for run in runs]), **options)


def loss_in(trend, subject):
    return next(loss for loss in trend.drift.losses if loss.metric.startswith(subject))


def test_a_slow_slide_is_confirmed_across_a_refresh():
    results = [result_of(TRUTHS, answers(closes=50 - round(index * 12 / 29))) for index in range(30)]
    for result in results[15:]:
        result.report.snapshot_ref = "cd" * 32
        for unit in result.units[-40:]:
            unit.work_unit_id += "000"
    loss = loss_in(trace("acme/widgets", "main", history_of(results)), "close")
    assert loss.prs == 500
    assert loss.best - loss.latest + loss.fall_elsewhere == pytest.approx(12 / 70)


def test_an_action_drifts_against_its_own_best_while_the_score_rises():
    trend = trend_of(answers(closes=48 - index, labels=20 + 4 * index) for index in range(17))
    assert trend.points[-1].score == max(point.score for point in trend.points)
    assert loss_in(trend, "close").best_sha == "sha0"


def test_a_fall_from_a_peak_in_the_middle_is_confirmed():
    trend = trend_of([answers(30), answers(40), answers(60), answers(45), answers(32)])
    assert loss_in(trend, "close").best_sha == "sha2"


def test_a_small_fall_from_the_best_of_many_results_may_be_luck():
    runs = [answers(closes) for closes in (50, *range(41, 50), 57, 50)]
    assert not trend_of(runs).drift.confirmed


def test_replacing_always_merge_with_a_real_agent_is_an_improvement():
    real = answers(55, 80)[:-20] + ["label"] * 20
    trend = trend_of([["merge"] * 500, real])
    assert not trend.drift.confirmed
    assert trend.points[-1].assessment == "better"


def test_the_commit_of_a_sudden_loss_is_named():
    assert loss_in(trend_of([answers(50)] * 5 + [answers(30)] * 5), "close").began_sha == "sha5"


def test_the_first_commit_of_a_slide_is_named():
    runs = [answers(50)] * 5 + [answers(48 - 2 * step) for step in range(10)]
    assert loss_in(trend_of(runs), "close").began_sha == "sha5"


def test_a_loss_that_was_mended_is_no_drift():
    assert not trend_of([answers(50), answers(20), answers(50)]).drift.confirmed


def test_one_result_has_nothing_to_drift_from():
    assert trend_of([answers()]).drift is None


@pytest.mark.parametrize(("day", "is_stale"), [(9, True), (-1, False)])
def test_a_trend_is_stale_only_when_its_newest_result_is_unreadable(day, is_stale):
    assert trend_of([answers()], unreadable=[Unreadable("bad", at(day), 99, "damaged")]).is_stale == is_stale


def test_a_trend_of_unreadable_results_alone_is_stale():
    assert trend_of([], unreadable=[Unreadable("bad", at(0), 99, "damaged")]).is_stale


@pytest.mark.slow
def test_an_unchanged_noisy_agent_rarely_drifts():
    rng = random.Random(0)

    def noisy_run():
        return [rng.choice(TRUTHS) if rng.random() < 0.15 else answer for answer in answers()]

    assert sum(trend_of(noisy_run() for _ in range(10)).drift.confirmed for _ in range(100)) <= 8


def test_a_result_that_is_stored_again_leaves_the_drift_as_it_was():
    slide = [answers(closes) for closes in (50, 46, 42, 30)]
    assert trend_of([*slide, slide[-1], slide[-1]]).drift == trend_of(slide).drift


def test_a_label_that_was_lost_while_others_rose_is_drift():
    before, after = one_label_lost()
    loss = loss_in(trace("acme/widgets", "main", history_of([before, before, after, after])), "labels.f1[")
    assert (loss.best, loss.latest, loss.began_sha) == (1, 0, "sha2")


def labeller(*lost):
    """`bug` and `docs` each belong on 20 PRs, and the agent gives them unless they are `lost`."""
    return labelled_result([([name], [] if name in lost else [name]) for name in ("bug", "docs") for _ in range(20)])


def fallen_labels(results):
    losses = trace("acme/widgets", "main", history_of(results)).drift.losses
    return {loss.label: loss.began_sha for loss in losses if loss.label}


def test_each_fallen_label_is_named_with_the_commit_at_which_it_fell():
    results = [labeller()] * 2 + [labeller("bug")] * 3 + [labeller("bug", "docs")]
    assert fallen_labels(results) == {"bug": "sha2", "docs": "sha5"}


def test_a_label_that_was_repaired_is_no_drift():
    assert fallen_labels([labeller(), labeller("bug"), labeller("docs")]) == {"docs": "sha2"}
