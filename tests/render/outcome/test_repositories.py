"""A benchmark of several repositories, in the comment."""

from support.builders import hold_out_newest, results_of
from support.rendering import Shown, comment, view_of

from bot.scoring.compare.outcome import Scored
from bot.scoring.compare.verdict import compare_results

GAINS = (200, "merge", "merge", "merge"), (150, "close", "merge", "close")
LOSES = (50, "merge", "merge", "merge"), (30, "close", "close", "merge")


def two_repositories():
    """Both repositories number their PRs from 1."""
    results = results_of(*GAINS, *LOSES)
    for result in results:
        for number, unit in enumerate(result.units[350:], 1):
            unit.work_unit_id = f"acme/gears#{number}"
    return results


def test_a_repository_that_fell_while_the_whole_rose_is_pointed_out():
    assert "rose on the whole, but fell beyond noise in `acme/gears`" in comment(*two_repositories())


def test_a_pr_is_named_and_linked_with_its_own_repository():
    shown = Shown(comment(*two_repositories()))
    assert "https://redirect.github.com/acme/gears/pull/80" in shown.links
    assert "acme/widgets#350" in shown.unfolded_text


def test_a_single_result_has_a_line_for_each_repository():
    baseline, _ = two_repositories()
    lines = view_of(Scored(hold_out_newest(baseline, 80))).repositories
    assert [line.name for line in lines] == ["acme/widgets", "acme/gears"]
    assert lines[1].figures == "score 100.0% on 80 PRs, all held out"


def test_one_repository_gets_no_line():
    assert view_of(Scored(results_of(*GAINS)[0])).repositories == []


def test_no_repository_falls_beyond_noise_in_a_partial_result():
    baseline, candidate = two_repositories()
    candidate.partial = "wrong"
    assert not any(one.fell for one in compare_results(baseline, candidate).comparison.repositories)
    assert "fell beyond noise" not in comment(baseline, candidate)


def test_a_whole_score_below_every_repositorys_is_explained():
    rare = (3, "hold", "merge", "merge")
    results = results_of((40, "merge", "merge", "merge"), rare, (40, "merge", "merge", "merge"), rare)
    for result in results:
        for number, unit in enumerate(result.units[43:], 1):
            unit.work_unit_id = f"acme/gears#{number}"
    assert "is not an average" in comment(*results)
    assert "is not an average" in " ".join(view_of(Scored(results[0])).footnotes)


def test_a_whole_score_between_the_repositories_needs_no_words():
    assert "is not an average" not in comment(*two_repositories())
