import json

import pytest

from bot.agents.base import CallFailed, RateLimited
from bot.agents.endpoint.refusals import refusal_error
from bot.errors import AgentError

GEMINI_LIMIT = [{"error": {"status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "37s"}]}}]


def refuse(status, body, **headers):
    return refusal_error(status, {name.replace("_", "-"): value for name, value in headers.items()}, json.dumps(body))


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        (refuse(429, {}, retry_after_ms="250"), 0.25),
        (refuse(429, {}, retry_after="7"), 7),
        (refuse(429, {}, retry_after="soon"), None),
        (refuse(429, GEMINI_LIMIT), 37),
        (refuse(429, {"error": {"message": "Please try again in 1m30.5s."}}), 90.5),
        (refuse(429, {"error": {"message": "Please retry after 6 seconds."}}), 6),
        (refuse(503, {}, retry_after="2"), 2),
        (refuse(529, {"error": {"type": "overloaded_error"}}), None),
        (refuse(400, {"message": "Rate limit exceeded"}), None),
    ],
)
def test_a_rate_limit_is_recognised_with_its_wait(refusal, wait):
    assert isinstance(refusal, RateLimited)
    assert refusal.wait == wait


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(429, {"error": {"code": "insufficient_quota"}}),
        refuse(402, {}),
        refuse(400, {"error": {"message": "Your credit balance is too low."}}),
        refuse(429, [{"error": {"details": [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}]}}]),
    ],
)
def test_a_spent_quota_ends_the_run(refusal):
    assert isinstance(refusal, AgentError)


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(429, {"error": {"message": "Request too large for this model on tokens per min."}}),
        refuse(422, {"detail": [{"msg": "Too long", "input": "Fix the rate limit"}]}),
    ],
)
def test_a_refusal_that_no_wait_cures_fails_its_own_call(refusal):
    assert isinstance(refusal, CallFailed)


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "The cause."}},
        {"error": "The cause."},
        [{"error": {"message": "The cause."}}],
        {"error": {"message": "Provider returned error", "metadata": {"raw": "The cause."}}},
        {"detail": [{"msg": "The cause."}]},
        {"unheard_of": "The cause."},
    ],
)
def test_the_providers_words_are_found_wherever_they_stand(body):
    assert "The cause." in str(refuse(400, body))
