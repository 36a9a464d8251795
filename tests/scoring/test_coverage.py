from support.builders import results_of

from bot.scoring.compare.verdict import judge


def compare(*cells):
    return judge(*results_of(*cells)).comparison


def test_answering_one_easy_pr_regresses_on_coverage():
    found = compare((1, "merge", "merge", "merge"), (5, "merge", "merge", None), (4, "merge", "close", "abstain"))
    assert found.per_action["merge"].regressed_axes == ["coverage"]


def test_a_new_right_answer_improves_coverage():
    assert compare((1, "hold", "abstain", "hold")).per_action["hold"].improved_axes == ["coverage"]


def test_a_new_wrong_answer_does_not_improve_coverage():
    assert compare((1, "hold", "abstain", "label")).verdict == "unchanged"
