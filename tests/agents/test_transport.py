from support.agents import actions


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


def test_retry_after_is_obeyed(calls, model, sleeps):
    model.errors = [(429, {"Retry-After": "7"})]
    calls("openai:small", "--jobs", "1")
    assert 7 in sleeps
    assert actions() == {"merge"}


def test_a_wrong_key_stops_at_once(run, model):
    model.errors = [(401, {})] * 99
    assert "OPENAI_API_KEY" in run("openai:small", "--jobs", "1", code=3)
    assert len(model.calls) < 20
