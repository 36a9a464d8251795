import pytest
from support.builders import results_of

from bot.scoring.rubric import Rubric


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("close", "merge", "newly_wrong"),
        ("close", "abstain", "newly_wrong"),
        ("abstain", "merge", "newly_wrong"),
        ("merge", "close", "fixed"),
        ("label", "merge", "changed"),
        ("label", "abstain", "changed"),
        ("abstain", None, None),
        ("close", "failed", None),
        ("merge", "merge", None),
    ],
)
def test_each_change_to_a_closed_prs_answer_has_one_kind(old, new, kind):
    baseline, candidate = results_of((1, "close", old, new))
    assert Rubric().classify_flip(baseline.units[0], candidate.units[0]) == kind
