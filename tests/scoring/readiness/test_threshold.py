import pytest

from bot.scoring.readiness.threshold import Step, answers_needed, lower_bound, proven_steps, steps_down


def threshold_of(*groups, goal=0.95):
    """Search `(count, confidence, is right)` groups."""
    proven = proven_steps(steps_down(answer for count, *answer in groups for answer in [tuple(answer)] * count), goal)
    return proven[0].step.threshold if proven else None


@pytest.mark.parametrize(("judged", "wrong", "bound"), [(20, 0, 0.8609), (100, 5, 0.8977), (1, 0, 0.05), (7, 7, 0)])
def test_the_bound_is_the_exact_one_sided_one(judged, wrong, bound):
    assert lower_bound(Step(0, judged, wrong)) == pytest.approx(bound, abs=1e-4)


def test_it_takes_59_right_answers_to_prove_95_percent():
    assert threshold_of((58, 0, True)) is None
    assert threshold_of((59, 0, True)) == 0


def test_the_lowest_threshold_that_holds_is_found():
    assert threshold_of((200, 0.99, True), (200, 0.9, True), (100, 0.6, False)) == 0.9


def test_answers_of_one_confidence_are_never_split():
    assert threshold_of((200, 0.9, True), (50, 0.9, False)) is None


def test_one_mistake_at_the_top_does_not_end_the_search():
    groups = [(1, 1 - index / 2000, True) for index in range(1, 1000)]
    assert threshold_of((1, 1, False), *groups) == groups[-1][1]


def test_the_search_does_not_pick_a_lucky_threshold_after_a_failed_one():
    assert threshold_of((72, 0.9, True), (1, 0.9, False), (40, 0.8, True)) is None


def test_more_answers_cannot_prove_a_precision_that_is_not_there():
    assert answers_needed(Step(0, 100, 6), 0.95, 0.05) is None


def test_twenty_right_answers_must_become_59():
    assert answers_needed(Step(0, 20, 0), 0.95, 0.05) == 59


def test_no_answers_give_no_threshold():
    assert threshold_of() is None


def test_a_precision_barely_over_the_goal_gets_no_forecast():
    assert answers_needed(Step(0, 900_000, 44_999), 0.95, 0.05) is None
