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


def test_a_page_grows_back_after_five_successes(sleeps):
    outages = [OutageError("Too heavy.")]

    def fail_once(size):
        if outages:
            raise outages.pop()
        return size

    page_size = PageSize(100)
    assert [page_size.run(fail_once) for _ in range(6)] == [50, 50, 50, 50, 50, 100]
