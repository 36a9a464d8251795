import pytest
from support.builders import at, event, pull
from support.history import benchmark

from bot.errors import InputError

EVERY_OTHER_MERGED = [pull(number=n, created_at=at(n), merged_at=at(n + 1) if n % 2 else None) for n in range(1, 9)]


def test_a_draft_is_frozen_when_it_becomes_ready():
    assert benchmark(pull(event("ready", 3))).snapshot.tasks[0].frozen_at == at(3)


@pytest.mark.parametrize(
    ("left_out", "reason"),
    [
        (pull(draft=True), "never ready for review"),
        (pull(event("closed", 1), event("ready", 2)), "not open at that instant"),
        (pull(created_at=at(90), merged_at=at(91)), "horizon ends after the history was captured"),
        (pull(author=None), "author's account is deleted"),
    ],
)
def test_a_pr_is_left_out_with_its_reason(left_out, reason):
    made = benchmark(left_out, pull(number=2))
    assert [task.number for task in made.snapshot.tasks] == [2]
    assert made.left_out == {reason: 1}


def test_the_limit_counts_the_newest_settled_prs():
    made = benchmark(*EVERY_OTHER_MERGED, limit=2, keep_unresolved=False)
    assert [task.number for task in made.snapshot.tasks] == [5, 7]
    assert len(made.truth.truths) == 4


def test_since_includes_its_own_instant():
    assert [task.number for task in benchmark(*EVERY_OTHER_MERGED, since=at(7)).snapshot.tasks] == [7, 8]


def test_a_history_without_settled_prs_is_refused():
    with pytest.raises(InputError, match="no settled PRs"):
        benchmark(pull(), keep_unresolved=False)
