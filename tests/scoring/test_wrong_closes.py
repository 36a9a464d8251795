from support.labelled import fated_result

from bot.formats.comparison import MergedPrsClosed
from bot.scoring.verdict import judge

SETTLED = (5, "merge", "merged", "close", None)


def test_closes_of_merged_prs_are_counted_on_unresolved_prs_too():
    baseline = fated_result(SETTLED, (3, None, "merged", "hold", None))
    candidate = fated_result(SETTLED, (3, None, "merged", "close", None))
    assert judge(baseline, candidate).comparison.merged_prs_closed == MergedPrsClosed(5, 8, 8)


def test_they_are_not_counted_when_one_side_lacks_the_unresolved_prs():
    baseline = fated_result(SETTLED, (3, None, "merged", None, None))
    candidate = fated_result(SETTLED, (3, None, "merged", "close", None))
    assert judge(baseline, candidate).comparison.merged_prs_closed is None


def test_they_are_not_counted_when_a_fate_is_not_recorded():
    result = fated_result(SETTLED, (3, None, None, "close", None))
    assert judge(result, result).comparison.merged_prs_closed is None
