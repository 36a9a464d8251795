import json

import pytest

from bot.agents.base import CallFailed, RateLimited
from bot.agents.endpoint.refusals import refusal_error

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
        (refuse(400, {"code": "rate_limit_exceeded"}), None),
        (refuse(429, {"message": "Retry after 20 milliseconds."}), 0.02),
        (refuse(429, {"message": "Try again in 2 minutes and 5 secs."}), 125),
        (refuse(429, {"message": "Try again in 1 month."}), None),
        (refuse(429, {"message": "Too many calls for: Fix credit balance rounding"}), None),
        (refuse(402, {"error": {"metadata": {"limit_source": "openrouter_in_flight_budget"}}}, retry_after="3"), 3),
    ],
)
def test_a_rate_limit_is_recognised_with_its_wait(refusal, wait):
    assert isinstance(refusal, RateLimited)
    assert (refusal.wait, refusal.blames_quota) == (wait, False)


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(429, {"error": {"code": "insufficient_quota"}}),
        refuse(402, {}),
        refuse(429, {"error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}}),
        refuse(400, {"error": {"message": "Your credit balance is too low."}}),
        refuse(429, [{"error": {"details": [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}]}}]),
    ],
)
def test_a_spent_quota_is_recognised(refusal):
    assert refusal.blames_quota


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(429, {"error": {"message": "Request too large for this model on tokens per min."}}),
        refuse(500, {"error": {"message": "Could not process: Fix credit balance rounding"}}),
        refuse(400, {"error": {"message": "Flagged: Handle insufficient_quota and the rate limit"}}),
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
