"""`paretobot eval`"""

import json
import subprocess
from pathlib import Path

import pytest
from support.agents import COMMAND, FUNCTION, write_agent
from support.builders import event, pull
from support.history import benchmark
from support.model import FakeModel, completion
from support.serving import served
from tenacity import wait_none

from bot.agents import runner
from bot.storage.benchmark import write_benchmark
from bot.storage.kinds import identify

TRUTH = Path(".paretobot/truth.json")
MERGE, RECORD = "builtin:always-merge", "builtin:track-record"


@pytest.fixture(autouse=True)
def entries(synthetic, monkeypatch):
    """The benchmark's settled PRs, of which the last ten are held out."""
    monkeypatch.setattr(runner, "_BACKOFF", wait_none())
    synthetic.rename(".paretobot")
    truth = json.loads(TRUTH.read_text())
    settled = [entry for entry in truth["truths"] if entry["outcome"] == "settled"]
    for entry in settled:
        entry["heldOut"] = entry in settled[-10:]
    TRUTH.write_text(json.dumps(truth))
    return settled


@pytest.fixture
def data(cli):
    return lambda *arguments: json.loads(cli("eval", *arguments, "--format", "json").stdout)


@pytest.fixture
def two_tries(cli):
    cli("eval", "--agent", RECORD, "--name", "first")
    cli("eval", "--agent", MERGE)


@pytest.fixture
def model(monkeypatch):
    with served(FakeModel()) as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.origin + "/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "synthetic-key")
        Path("p.j2").write_text("Judge PR {{ number }}.")
        yield fake


def test_without_an_agent_the_error_says_what_to_pass(cli):
    assert "--agent" in cli("eval", code=2).stderr


def test_a_bare_eval_compares_the_edited_agent_with_the_last_try(cli):
    write_agent('return {"action": "merge"}')
    cli("eval", "--agent", FUNCTION)
    write_agent('return {"action": "close"}')
    assert "This is try 2. It is compared with try 1." in cli("eval").stderr


def test_the_same_answers_repeat_the_earlier_comparison(data, two_tries):
    again = data()
    assert again["try"]["number"] == 2
    assert again["against"]["name"] == "first"


def test_neither_a_sample_nor_a_stored_try_is_paid_for_again(cli):
    write_agent('return {"action": "merge"}')
    cli("eval", "--agent", FUNCTION, "--sample", 6)
    assert " 6 from the cache" in cli("eval").stderr
    assert " 0 calls" in cli("eval").stderr


def test_git_does_not_see_the_tries(two_tries):
    subprocess.run(["git", "init", "-q"], check=True)
    assert "tries" not in subprocess.check_output(["git", "status", "--short", "-uall"], text=True)


def test_an_agent_that_came_with_the_checkout_is_not_run(cli, two_tries):
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-f", "."], check=True)
    assert "tracked by git" in cli("eval", code=2).stderr


def test_a_new_agent_drops_the_old_options(cli, model):
    cli("eval", "--agent", "openai:m", "--prompt", "p.j2", "--sample", 5)
    cli("eval", "--agent", MERGE)
    assert json.loads(Path(".paretobot/tries/agent.json").read_text()) == {"agent": MERGE}


def test_a_mistyped_agent_does_not_replace_the_remembered_one(cli, two_tries):
    cli("eval", "--agent", "builtin:nonesuch", code=2)
    assert MERGE in cli("eval").stderr


def test_a_secret_in_the_command_is_not_stored(cli):
    write_agent('return {"action": "merge"}')
    cli("eval", "--agent", f"{COMMAND} --api-key hunter2hunter2", "--sample", 5)
    assert not [path for path in Path(".paretobot").rglob("*.json") if "hunter2" in path.read_text()]


def test_a_sample_covers_every_action(data, entries):
    actions = {entry["action"] for entry in entries[:-10]}
    assert {unit["truth"] for unit in data("--agent", MERGE, "--sample", len(actions))["units"]} == actions


@pytest.mark.parametrize("choice", [["--wrong"], ["--sample", 500]])
def test_held_out_prs_are_chosen_only_when_revealed(data, two_tries, choice):
    assert not any(unit.get("heldOut") for unit in data(*choice)["units"])
    assert any(unit.get("heldOut") for unit in data(*choice, "--reveal")["units"])


def test_a_held_out_pr_cannot_be_named(cli, entries):
    assert "--reveal" in cli("eval", "--agent", MERGE, "--pr", entries[-1]["workUnitId"], code=2).stderr


def test_wrong_takes_what_the_last_try_missed(data, two_tries, entries):
    missed = [entry["workUnitId"] for entry in entries[:-10] if entry["action"] != "merge"]
    assert [unit["workUnitId"] for unit in data("--wrong")["units"]] == missed


def test_a_cached_answer_shows_its_prompt_and_masked_reply(data, model, entries):
    model.script = lambda request: (200, completion('I saw synthetic-key. {"action": "merge"}'))
    number = entries[0]["workUnitId"].partition("#")[2]
    data("--agent", "openai:m", "--prompt", "p.j2", "--pr", number)
    (exchange,) = data("--pr", number)["exchanges"]
    assert len(model.calls) == 1
    assert exchange["sent"] == f"Judge PR {number}."
    assert exchange["reply"].startswith("I saw")
    assert "synthetic-key" not in exchange["reply"]


def test_failed_calls_show_their_replies_however_many_fail(data, model, entries):
    model.script = lambda request: (200, completion("No idea."))
    shown = data("--agent", "openai:m", "--pr", *[entry["workUnitId"] for entry in entries[:20]])
    assert [exchange["reply"] for exchange in shown["exchanges"]] == ["No idea."] * 20


@pytest.mark.parametrize("format_", ["text", "markdown", "html"])
def test_a_partial_try_says_so(cli, two_tries, entries, format_):
    assert "Partial try" in cli("eval", "--pr", entries[0]["workUnitId"], "--format", format_).stdout


def test_a_partial_try_is_not_stored(data):
    data("--agent", MERGE, "--sample", 5)
    assert data("--list") == []


@pytest.mark.parametrize("command", ["compare", "leaderboard"])
def test_a_partial_result_is_no_baseline(cli, data, two_tries, command):
    Path("part.json").write_text(json.dumps(data("--sample", 5)))
    assert "partial try" in cli(command, "part.json", "last", code=2).stderr


def test_tries_of_different_agents_compare(cli, two_tries):
    comparison = json.loads(cli("compare", "first", 2, "--fail-on", "never", "--format", "json").stdout)
    assert comparison["verdict"] == "regressed"


def test_tries_rank_under_their_own_names(cli, two_tries):
    board = json.loads(cli("leaderboard", 1, "last", "--format", "json").stdout)
    assert {"first", f"try 2: {MERGE}"} <= {row["name"] for row in board["standings"]}


def test_a_try_of_another_benchmark_explains_a_pr(cli, two_tries, entries):
    Path(".paretobot").rename("other")
    assert "tries/1" in cli("explain", entries[0]["workUnitId"], "first", "--benchmark", "other").stdout


def test_a_changed_truth_is_announced(cli, two_tries):
    TRUTH.write_text(TRUTH.read_text().replace('"action": "close"', '"action": "hold"', 1))
    assert "has changed since try 2" in cli("eval").stderr


def test_only_fail_on_makes_a_regression_fail(cli, two_tries):
    cli("eval")
    cli("eval", "--fail-on", "any", code=1)


def test_init_uses_the_remembered_agent_and_prompt(cli, model):
    cli("eval", "--agent", "openai:m", "--prompt", "p.j2", "--sample", 5)
    cli("init")
    workflow = Path(".github/workflows/paretobot.yml").read_text()
    assert "openai:m" in workflow
    assert "p.j2" in workflow


def test_an_edit_to_the_agents_own_module_needs_no_hint(cli):
    write_agent('return {"action": "merge"}')
    cli("eval", "--agent", FUNCTION)
    write_agent('return {"action": "close"}')
    assert "--agent-path" not in cli("eval").stderr


def test_after_a_benchmark_change_eval_asks_for_nothing(cli, two_tries):
    TRUTH.write_text(TRUTH.read_text().replace('"action": "close"', '"action": "hold"', 1))
    assert "The next try is compared with this one." in " ".join(cli("eval").stdout.split())


@pytest.mark.parametrize(("failing", "code"), [(1, 0), (10, 3)])
def test_a_failed_call_does_not_name_a_held_out_pr(cli, entries, failing, code):
    ids = [entry["workUnitId"] for entry in entries[-failing:]]
    write_agent(f'return {{"action": "merge", "pr": 0 if task["workUnitId"] in {ids} else None}}')
    message = cli("eval", "--agent", FUNCTION, code=code).stderr
    assert "was for a held-out PR: " in message
    assert "was asked about another PR" in message


def test_a_failed_call_names_a_visible_pr(cli, entries):
    visible = entries[0]["workUnitId"]
    write_agent(f'return {{"action": "dance" if task["workUnitId"] == "{visible}" else "merge"}}')
    assert f"was for {visible}: " in cli("eval", "--agent", FUNCTION).stderr


def test_the_benchmark_can_be_the_first_argument(cli):
    Path(".paretobot").rename("other")
    assert "This is try 1." in cli("eval", "other", "--agent", MERGE).stderr


def test_a_benchmark_and_several_prs_are_told_apart(data, entries):
    Path(".paretobot").rename("other")
    ids = [entry["workUnitId"] for entry in entries[:2]]
    assert [unit["workUnitId"] for unit in data("other", "--agent", MERGE, "--pr", *ids)["units"]] == ids


def test_two_benchmarks_are_refused(cli):
    assert "Give one." in cli("eval", ".paretobot", "--benchmark", "other", code=2).stderr


@pytest.mark.parametrize("format_", ["json", "markdown", "html"])
@pytest.mark.parametrize("command", ["eval", "eval --list", "eval --sample 6", "leaderboard 1 2"])
def test_a_saved_display_is_known_as_output_and_so_does_not_rerun_the_agent(cli, two_tries, command, format_):
    printed = cli(*command.split(), "--format", format_).stdout
    assert identify(printed.encode()).is_output


def test_eval_offers_a_scope_to_an_agent_that_never_proposes_most_actions(cli):
    assert 'scope = ["merge"]' in cli("eval", "--agent", "builtin:always-merge").stderr


def test_a_try_is_scored_again_when_the_scope_changes(cli):
    before = json.loads(cli("eval", "--agent", "builtin:always-merge", "--format", "json").stdout)
    Path("paretobot.toml").write_text('scope = ["merge"]')
    after = json.loads(cli("eval", "--format", "json").stdout)
    assert after["try"]["score"] > before["try"]["score"]


def test_without_an_agent_eval_lists_the_workflows_that_look_like_triage(cli):
    folder = Path(".github/workflows")
    folder.mkdir(parents=True)
    (folder / "labels.yml").write_text("on: pull_request_target\njobs: {a: {steps: [uses: actions/labeler@v5]}}")
    (folder / "tests.yml").write_text("on: pull_request\njobs: {a: {steps: [run: make]}}")
    assert cli("eval", code=2).stderr.endswith(
        "once:\n  paretobot eval --agent workflow:.github/workflows/labels.yml\n"
    )


def automate_closes(confidence):
    Path("paretobot.toml").write_text(f"[automate]\nclose = {{ confidence = {confidence}, precision = 0.9 }}")


@pytest.fixture
def lowered_threshold(cli):
    write_agent('return {"action": "close", "confidence": 0.6}')
    automate_closes(0.9)
    cli("eval", "--agent", FUNCTION)
    automate_closes(0.5)


def test_a_threshold_that_lets_wrong_closes_through_fails_every_time(cli, lowered_threshold):
    for _ in range(2):
        assert "(was 0, with 0 wrong)" in " ".join(cli("eval", "--fail-on", "confirmed", code=1).stdout.split())


def test_compare_takes_a_try_under_the_table_that_it_was_made_with(cli, lowered_threshold):
    cli("compare", "1", "1", code=1)
    cli("compare", "1", "1", "--config", "paretobot.toml")


def test_an_automated_label_that_the_agent_never_gives_is_named(cli):
    write_agent('return {"action": "merge", "labels": ["docs"]}')
    Path("paretobot.toml").write_text('[automate]\nlabels = { only = ["Docs", "dcos"], precision = 0.9 }')
    warnings = cli("eval", "--agent", FUNCTION).stderr
    assert "'dcos', which the agent gave to no PR" in warnings
    assert "Docs" not in warnings


def test_a_labellers_sample_suggests_its_scope(cli):
    write_agent('return {"action": "label", "labels": ["docs"]}')
    assert 'scope = ["labels"]' in cli("eval", "--agent", FUNCTION, "--sample", "5").stderr


def test_a_sample_shows_the_maintainers_labels_where_they_are_scored(cli):
    made = benchmark(pull(event("labeled", 1, label="Cleanup"), event("closed", 2)))
    write_benchmark(Path("labelled"), made.snapshot, made.truth, {})
    Path("paretobot.toml").write_text('scope = ["labels"]')
    assert "[Cleanup]" in cli("eval", "labelled", "--agent", MERGE, "--sample", "1", "--reveal").stdout


def test_a_price_under_another_name_is_pointed_out(cli):
    write_agent('return {"action": "merge"}')
    Path("paretobot.toml").write_text('[prices."m"]\ncall = 0.01')
    assert f"names 'm', but this agent is '{FUNCTION}'" in cli("eval", "--agent", FUNCTION, "--sample", "4").stderr


def test_readiness_names_the_try_that_last_stands_for(cli, two_tries):
    assert f"answers of try 2: {MERGE}" in cli("readiness", "last", code=2).stderr


def test_init_does_not_call_a_cap_missing_that_it_was_given(cli):
    cli("eval", "--agent", MERGE, "--max-cost", "1")
    assert "not copied" not in cli("init", "--max-cost", "2").stderr
