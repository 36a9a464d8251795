import pytest

from bot.errors import OutageError
from bot.github.history.graphql import PageSize


def test_a_page_is_halved_down_to_one_before_the_usual_retries(sleeps):
    sizes = []

    def always_fail(size):
        sizes.append(size)
        raise OutageError("Too heavy.")

    with pytest.raises(OutageError):
        PageSize(10).run(always_fail)
    assert sizes == [10, 5, 2, 1, 1, 1, 1]
    assert sleeps == [0.5, 0.5, 0.5, 1, 2, 4]


@pytest.mark.parametrize(("failures", "got_through", "kept"), [(1, 50, 50), (5, 3, 20)])
def test_a_page_stays_small_after_a_timeout_but_not_tiny(sleeps, failures, got_through, kept):
    outages = [OutageError("Too heavy.")] * failures

    def fail_at_first(size):
        if outages:
            raise outages.pop()
        return size

    page_size = PageSize(100)
    assert [page_size.run(fail_at_first) for _ in range(21)] == [got_through] + [kept] * 20
