from pathlib import Path

import pytest
from support.agents import entries
from support.model import completion
from support.workflows import Runner

from bot.templating.limits import render_user_template


def test_the_default_prompt_is_filled_in_with_the_task(calls, model):
    calls("openai:small")
    assert "synthetic/widgets" in model.calls[0]["messages"][1]["content"]


def test_all_of_a_runs_prompts_are_rendered_in_one_child(calls, model, monkeypatch):
    batch_sizes = []

    def counting_render(template, variable_sets, make_sandbox):
        batch_sizes.append(len(variable_sets))
        return render_user_template(template, variable_sets, make_sandbox)

    monkeypatch.setattr("bot.agents.model.prompt.render_user_template", counting_render)
    Path("own.j2").write_text("{{ title }}")
    tasks = calls("openai:small", "--prompt", "own.j2")
    assert batch_sizes == [tasks + 1]  # The last rendering is the source, to see whether it asks for labels.


def test_the_endpoints_usage_is_recorded(calls, model):
    calls("openai:small")
    assert entries()[0]["paretobot"]["call"]["tokens"] == 12


def test_files_are_no_part_of_a_model(calls, model):
    calls("openai:small")
    Path("unrelated").write_text("x")
    assert calls("openai:small") == 0


@pytest.mark.parametrize(
    "changed", ["openai:large", "openai:small --prompt own.j2", "openai:small --setting temperature=0"]
)
def test_another_model_prompt_or_setting_misses_the_cache(calls, model, changed):
    Path("own.j2").write_text("{{ task.title }} is spam!")
    tasks = calls("openai:small")
    assert calls(*changed.split()) == tasks


@pytest.mark.slow
@pytest.mark.parametrize(("prompt", "code", "runs"), [("{{ title }}", 0, 1), ("{{ title }} is spam!", 1, 2)])
def test_the_action_asks_again_only_for_a_changed_prompt(loopback, model, synthetic, tmp_path, prompt, code, runs):
    runner = Runner(loopback, tmp_path)
    inputs = {"agent": "openai:small", "prompt": "p.j2", "benchmark": synthetic}
    (runner.workspace / "p.j2").write_text("{{ title }}")
    assert runner.push(**inputs).code == 0
    tasks = len(model.calls)
    (runner.workspace / "p.j2").write_text(prompt)
    assert runner.pull_request(7, **inputs).code == code
    assert len(model.calls) == runs * tasks


def test_a_server_that_streams_by_default_is_told_not_to(calls, model):
    calls("openai:small")
    assert model.calls[0]["stream"] is False


def test_a_setting_that_asks_for_a_stream_is_refused(run, model):
    assert "Leave out the setting `stream`" in run("openai:small", "--setting", "stream=true", code=2)


@pytest.mark.parametrize("limit", ["max_completion_tokens", "max_tokens"])
def test_a_cut_reply_names_the_limit_that_was_set(run, model, limit):
    model.script = lambda request: (200, completion("", "length"))
    assert f"Raise the setting {limit}," in " ".join(run("openai:small", "--setting", f"{limit}=9", code=3).split())


@pytest.mark.parametrize(
    ("prompt", "bound"), [("{{ title }}", "type"), ("Choose from {{ availableLabels }}", "maxItems")]
)
def test_a_model_cannot_list_labels_without_end(calls, model, prompt, bound):
    Path("own.j2").write_text(prompt)
    calls("openai:small", "--prompt", "own.j2")
    labels = model.calls[0]["response_format"]["json_schema"]["schema"]["properties"]["labels"]
    assert labels[bound] in ("null", 20)
