import pytest

from bot.errors import GitHubError, NotFoundError, OutageError
from bot.github.client import Client

PATH = "/repos/acme/widgets"


def test_an_outage_is_retried_three_times(github, sleeps):
    github.fail("GET", PATH, 502)
    with pytest.raises(OutageError, match="502"):
        Client("personal").send("GET", PATH)
    assert sleeps == [1, 2, 4]


def test_a_request_that_must_not_repeat_is_sent_once(github):
    github.fail("GET", PATH, 502)
    with pytest.raises(OutageError):
        Client("personal").send("GET", PATH, retry=False)
    assert len(github.requests) == 1


def test_a_refusal_is_not_retried(github):
    with pytest.raises(NotFoundError):
        Client("personal").send("GET", "/repos/acme/secret")
    assert len(github.requests) == 1


def test_a_rate_limit_is_announced_and_waited_out(github, sleeps):
    github.fail("GET", PATH, 429, times=1, headers={"Retry-After": "7"})
    said = []
    assert Client("personal", on_wait=said.append).send("GET", PATH).status == 200
    assert sleeps == [7]
    assert said == ["Waiting 7 s for GitHub's rate limit."]


def test_waits_double_until_their_sum_would_pass_the_most_allowed(github, sleeps):
    github.fail("GET", PATH, 429)
    with pytest.raises(GitHubError, match=r"a wait of 240 s.*at most 400 s"):
        Client("personal", max_wait=400).send("GET", PATH)
    assert sleeps == [60, 120]


def test_a_rate_limit_that_never_lifts_is_waited_for_five_times(github, sleeps):
    github.fail("GET", PATH, 429, headers={"Retry-After": "1"})
    with pytest.raises(GitHubError, match="rate limit"):
        Client("personal").send("GET", PATH)
    assert sleeps == [1, 1, 1, 1, 1]
