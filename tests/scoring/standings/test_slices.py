"""Which slices a PR is in, and how each side does on them."""

from datetime import date

import pytest

from bot.formats.result import Facts, Unit
from bot.scoring.rubric import Rubric
from bot.scoring.standings.slices import Rates, measure_slices, slices_of


def merged(answer, facts=None):
    return Unit("acme/widgets#1", answer, truth="merge", facts=facts)


def measure(*cells):
    """Measure `(count, slice, old answer, new answer)` cells of merged PRs."""
    grade = Rubric().grade
    return measure_slices(
        ([name], old and grade(merged(old)), grade(merged(new)))
        for count, name, old, new in cells
        for _ in range(count)
    )


def test_a_pr_is_sliced_by_author_quarter_and_each_label_once():
    facts = Facts(date(2024, 4, 1), True, ["bug", "bug"])
    assert slices_of(merged("merge", facts)) == ["first-time authors", "period: 2024 Q2", "label: bug"]


@pytest.mark.parametrize(("by_repository", "names"), [(False, []), (True, ["repository: acme/widgets"])])
def test_without_its_task_a_pr_has_only_its_repository(by_repository, names):
    assert slices_of(merged("merge"), by_repository=by_repository) == names


def test_the_least_accurate_slice_is_first_and_a_small_one_last():
    found = measure((10, "good", None, "merge"), (9, "small", None, "close"), (10, "bad", None, "close"))
    assert [one.name for one in found] == ["bad", "good", "small"]


def test_both_sides_are_measured_on_the_compared_prs_alone():
    [one] = measure((1, "a", "close", "merge"), (1, "a", "merge", "merge"), (5, "a", None, "close"))
    assert one.prs == 7
    assert one.compared == 2
    assert one.baseline == Rates(accuracy=0.5, coverage=1)
    assert one.candidate == Rates(accuracy=1, coverage=1)


def test_a_failed_call_lowers_coverage_and_not_accuracy():
    [one] = measure((1, "a", None, "merge"), (1, "a", None, "failed"))
    assert one.candidate == Rates(accuracy=1, coverage=0.5)


def test_a_slice_without_an_answer_has_no_accuracy():
    [one] = measure((1, "a", None, "abstain"))
    assert one.candidate.accuracy is None
