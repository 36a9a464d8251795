import json
import time
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from support.agents import actions, entries
from support.model import completion
from support.serving import served


def test_a_model_is_asked_for_structured_output(calls, model):
    calls("openai:small")
    assert model.calls[0]["response_format"]["type"] == "json_schema"


def test_the_key_and_the_settings_are_sent(calls, model):
    calls("openai:small", "--setting", "temperature=0")
    assert model.calls[0]["authorization"] == "Bearer synthetic-key"
    assert model.calls[0]["temperature"] == 0


def test_a_model_without_structured_output_still_answers(calls, model):
    model.has_schemas = False
    calls("openai:small")
    assert actions() == {"merge"}


def is_first_task(request):
    return request["messages"][-1]["content"] == "1"


@pytest.fixture
def numbered(run):
    """Run a prompt that is only the PR's number."""
    Path("number.j2").write_text("{{ number }}")
    return partial(run, "openai:small", "--prompt", "number.j2")


@pytest.mark.parametrize(
    "error",
    [
        (400, [{"error": {"code": 400, "message": "Invalid JSON payload received.", "status": "INVALID_ARGUMENT"}}]),
        (400, {"error": {"message": "Provider returned error", "metadata": {"raw": "unsupported parameter"}}}),
        (422, {"detail": [{"loc": ["body", "response_format"], "msg": "Extra inputs are not permitted"}]}),
        (500, {"error": "failed to parse the grammar"}),
        (200, {"error": {"code": 400, "message": "This model has no JSON mode."}}),
    ],
)
def test_any_refusal_of_the_schema_falls_back_on_plain_text(calls, model, error):
    model.script = lambda request: error if "response_format" in request else None
    calls("openai:small")
    assert actions() == {"merge"}


@pytest.mark.parametrize("status", [400, 401, 403, 404, 451])
def test_one_prompts_refusal_is_one_failed_call_with_the_providers_words(numbered, model, status):
    model.script = lambda request: (status, {"error": {"message": "Flagged."}}) if is_first_task(request) else None
    numbered()
    (failure,) = (entry["error"] for entry in entries() if "error" in entry)
    assert "Flagged." in failure


def test_one_prompts_refusal_does_not_switch_structured_output_off(numbered, model):
    model.script = lambda request: (400, {"error": "Flagged."}) if is_first_task(request) else None
    numbered("--jobs", "1")
    assert "response_format" in model.calls[-1]


def test_a_failing_task_takes_three_requests(numbered, model):
    model.script = lambda request: (500, {}) if is_first_task(request) else None
    numbered()
    assert sum(map(is_first_task, model.calls)) == 3


def test_a_rate_limit_is_no_failure_however_often_it_comes(calls, model):
    model.errors = [(429, {"Retry-After-Ms": "1"})] * 8
    calls("openai:small", "--jobs", "1")
    assert actions() == {"merge"}


def test_the_user_is_told_why_the_run_slows_down(run, model):
    model.errors = [(429, {"Retry-After-Ms": "1"})]
    assert "Slowing down, as the endpoint is busy or at its rate limit. It said: 429: Refused." in run("openai:small")


def test_a_wait_beyond_the_budget_stops_the_run_without_waiting(run, model):
    model.script = lambda request: (429, {}, {"Retry-After": "3600"})
    assert "for over 600 s" in run("openai:small", code=3)


def test_a_spent_quota_stops_the_run(run, model):
    model.script = lambda request: (429, {"error": {"message": "Check your plan.", "code": "insufficient_quota"}})
    assert "quota is spent" in run("openai:small", "--jobs", "1", "--max-wait", "0", code=3)
    assert len(model.calls) == 1


def test_a_wrong_key_stops_early(run, model):
    model.errors = [(401, {})] * 99
    assert "OPENAI_API_KEY" in run("openai:small", "--jobs", "1", code=3)
    assert len(model.calls) == 2


def test_anthropics_compatible_endpoint_ignores_the_schema_and_may_be_overloaded(calls, model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.origin + "/v1/")
    replies = [(529, {"type": "error", "error": {"type": "overloaded_error"}}, {"retry-after-ms": "1"})]
    model.script = lambda _: (
        replies.pop() if replies else (200, completion('Here it is:\n```json\n{"action": "hold"}\n```'))
    )
    calls("openai:small")
    assert actions() == {"hold"}
    assert model.calls[0]["path"] == "/v1/chat/completions"


def test_the_timeout_holds_against_an_endpoint_that_drips_bytes(run, monkeypatch):
    class Dripping(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                for _ in range(1000):
                    self.wfile.write(b" ")
                    time.sleep(0.02)

    with ThreadingHTTPServer(("127.0.0.1", 0), Dripping) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        said = run("openai:small", "--timeout", "0.1", "--jobs", "2", code=3)
        server.shutdown()
    assert "timed out after 0.1 s" in said


def test_a_service_is_posted_each_task(calls, monkeypatch):
    class Service:
        def handle(self, verb, url, headers, body):
            answer = {
                "action": "label",
                "reason": f"{json.loads(body)['number']} {'Bearer' in headers['Authorization']}",
            }
            return 200, {}, json.dumps(answer).encode()

    monkeypatch.setenv("AGENT_API_KEY", "synthetic-key")
    with served(Service()) as service:
        calls(service.origin + "/triage")
    assert entries()[0]["reason"] == "1 True"
