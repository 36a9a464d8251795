"""How a call ends, from the command line to the answer, in the real sandbox and with a stand-in for the model."""

import json
from pathlib import Path

import pytest
from support.outside import SEARCH_PATH, program
from support.serving import free_port, served

from bot.agents.base import CallFailed, RateLimited
from bot.replay import agent
from bot.replay.ending import conclude
from bot.replay.workflow import agent as workflow_agent
from bot.storage.benchmark import read_truth

pytestmark = pytest.mark.slow

API = "https://api.github.com/repos/$GITHUB_REPOSITORY"
ISSUE = f'{API}/issues/$(grep -o \'"number":[0-9]*\' "$GITHUB_EVENT_PATH" | head -1 | cut -d: -f2)'
CLOSE = f"""curl -sf -o /dev/null -X PATCH {ISSUE} -d '{{"state": "closed"}}'"""
GREET = f"""curl -sf -o /dev/null {ISSUE}/comments -d '{{"body": "Hello"}}'"""
UNSERVED = f"curl -sf {API}/traffic/views"
ASK = "curl -s -d {} $MODEL_URL/v1/messages"
GOOD = (200, {}, b'{"content": []}')
WRONG_KEY = (401, {}, b'{"error": {"message": "invalid key"}}')
LIMIT = (429, {"Retry-After": "7"}, b'{"error": {"type": "rate_limit_error"}}')


class Model:
    """Gives its replies in turn, and then the last one again."""

    replies = (GOOD,)

    def handle(self, verb, url, headers, body):
        reply, *later = self.replies
        self.replies = later or [reply]
        return reply


@pytest.fixture
def model(monkeypatch):
    with served(Model()) as fake:
        monkeypatch.setenv("MODEL_URL", fake.origin)
        yield fake


@pytest.fixture
def ask(cli, synthetic, monkeypatch):
    """Return the unit of one PR. Its `raised` is what the call raised, which is not asked again."""
    program("bwrap")
    monkeypatch.setenv("PATH", SEARCH_PATH)
    monkeypatch.setattr(agent, "can_trace", lambda: False)  # Probes would use up the model's scripted replies.
    pr = next(one.work_unit_id.partition("#")[2] for one in read_truth(synthetic).truths if hasattr(one, "action"))

    def run(name, *options):
        raised = []

        def conclude_once(*arguments):
            try:
                return conclude(*arguments)
            except (CallFailed, RateLimited) as error:
                raised.append(error)
                raise CallFailed(str(error), is_final=True) from None

        monkeypatch.setattr(agent, "conclude", conclude_once)
        done = cli("eval", synthetic, "--agent", name, "--pr", pr, "--format", "json", *options)
        unit = json.loads(done.stdout)["units"][0]
        return unit | {"raised": raised[-1] if raised else None}

    return run


@pytest.fixture
def script(ask):
    def run(*lines):
        Path("triage.sh").write_text("\n".join([*lines, ""]))
        return ask("github:sh triage.sh")

    return run


@pytest.fixture
def workflow(ask):
    program("act")

    def run(*steps, trigger=None, options=(), **job):
        jobs = {"triage": {"runs-on": "ubuntu-latest", "steps": steps, **job}}
        Path("triage.yml").write_text(json.dumps({"on": {"pull_request_target": trigger}, "jobs": jobs}))
        return ask("workflow:triage.yml", *options)

    return run


def ignore(name):
    Path("paretobot.toml").write_text(f"replay.ignore = [{name!r}]")


def action(folder, *steps):
    Path(folder).mkdir(parents=True)
    steps = [{"shell": "bash", **step} for step in steps]
    Path(folder, "action.yml").write_text(json.dumps({"runs": {"using": "composite", "steps": steps}}))
    return {"uses": "actions/checkout@v5"}, {"uses": f"./{folder}"}


def test_a_wrong_key_fails_the_call_and_is_not_cached(script, model):
    model.replies = [WRONG_KEY, GOOD]
    lines = [f"if {ASK} | grep content; then {CLOSE}; fi"]
    error = script(*lines)["raised"]
    assert (error.is_final, error.status) == (True, 401)
    assert "401: invalid key\nCheck the model's key." in str(error)
    assert script(*lines)["answer"] == "close"


def test_a_limit_after_a_greeting_asks_for_a_wait(script, model):
    model.replies = [LIMIT]
    error = script("set -e", GREET, f"{ASK} -f", CLOSE)["raised"]
    assert (type(error), error.wait) == (RateLimited, 7)


def test_a_fallback_is_no_answer(script, model):
    model.replies = [(500, {}, b"")]
    assert not script(f"{ASK} -f || {CLOSE}")["raised"].is_final


def test_a_model_that_is_down_fails_the_call(script, monkeypatch):
    monkeypatch.setenv("MODEL_URL", f"http://127.0.0.1:{free_port()}")
    assert "was not reached" in script(ASK)["reason"]


@pytest.mark.parametrize("options", ["", "--noproxy '*'"])
def test_a_model_that_the_sandbox_refuses_fails_the_call(script, options):
    assert "--allow-host llm.test" in script(f"curl -s {options} -d x https://llm.test/v1/responses; true")["reason"]


def test_a_retried_error_and_failed_telemetry_do_no_harm(script, model):
    model.replies = [LIMIT, GOOD, WRONG_KEY]
    others = [f"{ASK}/count_tokens", "curl -s -d x $MODEL_URL/api/event_logging/batch"]
    assert script(ASK, ASK, *others)["answer"] == "abstain"


def test_a_crash_after_a_greeting_fails_with_its_cause_first(script):
    unit = script(GREET, r"printf '::error file=a::\033[31mNo rules\033[0m\n'", "seq 2000", "exit 1")
    assert str(unit["raised"]).startswith("exited with code 1\nNo rules\n")


@pytest.mark.parametrize(
    ("lines", "answer"),
    [
        ([f"if {UNSERVED}; then {CLOSE}; fi"], "failed"),
        ([UNSERVED, GREET], "failed"),
        ([CLOSE, UNSERVED], "failed"),
        ([UNSERVED, ASK, UNSERVED], "failed"),
        ([UNSERVED, CLOSE], "close"),
        ([ASK, UNSERVED, ASK], "abstain"),
    ],
)
def test_an_unserved_route_must_be_followed_by_an_act_or_a_reply(script, model, lines, answer):
    assert script(*lines, "true")["answer"] == answer


def test_a_route_is_ignored_only_while_the_settings_say_so(script):
    ignore("/repos/*/traffic/views")
    assert script(UNSERVED, "true")["answer"] == "abstain"
    ignore("another")
    assert "[replay] ignore" in script(UNSERVED, "true")["reason"]


def test_a_step_that_fails_under_continue_on_error_fails_the_call_unless_it_is_ignored(workflow):
    steps = [{"name": "Ask", "run": "exit 1", "continue-on-error": True}, {"run": GREET}]
    assert "the step `Ask` of the job triage" in workflow(*steps)["reason"]
    ignore("ask")
    assert workflow(*steps)["reason"] == "Hello"


def test_a_long_log_does_not_hide_an_early_failure(workflow):
    early = {"run": "echo ::error::No prompt; exit 1", "continue-on-error": True}
    assert "triage:\nNo prompt" in str(workflow(early, {"run": "seq 9000"})["raised"])


def test_what_another_repositorys_action_recovers_from_is_no_failure(workflow):
    own = action(".github/actions/try", {"run": "exit 1", "continue-on-error": True})
    assert workflow(*own)["answer"] == "failed"
    assert workflow({"uses": "acme/try@v1"}, options=["--action=acme/try=.github/actions/try"])["answer"] == "abstain"


def test_a_job_that_fails_under_continue_on_error_fails_the_call(workflow):
    assert workflow({"run": "exit 1"}, **{"continue-on-error": True})["answer"] == "failed"


def test_a_failure_shows_the_error_of_the_innermost_step(workflow):
    steps = action(
        ".github/actions/ask",
        {"run": "exit 4", "continue-on-error": True},
        {"name": "Inner", "run": r"printf '::error::\033[1mNo prompt\n'; seq 50; exit 3"},
        {"run": "seq 100 150", "if": "always()"},
    )
    assert str(workflow(*steps)["raised"]).startswith("failed in the step `Inner` of the job triage:\nNo prompt\n")


@pytest.mark.parametrize(
    ("step", "settings", "cause"),
    [
        ({}, {"if": "github.actor == 'nobody'"}, "every job was skipped by its `if`"),
        ({"if": "github.actor == 'nobody'"}, {}, "every step was skipped by its `if`"),
        ({}, {"trigger": {"branches": ["other"]}}, "branch filter leaves out the base branch main"),
        ({}, {"trigger": {"types": ["ready_for_review"]}}, "`types` lack `opened`"),
        ({"run": "echo ::error::Actor does not have write permissions to the repository; exit 1"}, {}, "author away"),
    ],
)
def test_a_pr_that_is_left_out_abstains_with_the_cause(workflow, step, settings, cause):
    unit = workflow({"run": CLOSE} | step, **settings)
    assert unit["answer"] == "abstain"
    assert cause in unit["call"]["trace"]["notStarted"]


def test_a_secret_reaches_only_the_step_that_asks_for_it(workflow, monkeypatch):
    monkeypatch.setenv("WORD", 'synthetic "secret"\nof two lines')
    look = 'grep -rs "of two line[s]" "$(dirname "$PARETOBOT_OWN_FILES")" /proc/[0-9]*/cmdline'
    unit = workflow(
        {"run": f'if env | grep "of two line[s]" || {look}; then exit 1; fi'},
        {"run": f'test "${{#GIVEN}}" = 31 && {CLOSE}', "env": {"GIVEN": "${{ secrets.WORD }}"}},
    )
    assert unit["answer"] == "close", unit["reason"]


def test_a_failed_job_is_an_answer_once_the_suggested_lines_are_pasted(workflow):
    step = {"name": 'Check the "title"', "run": "echo '::error::No type%0AAdd one'; exit 1"}
    advice = workflow(step)["reason"]
    Path("paretobot.toml").write_text(advice[advice.index("[answers]") :])
    assert workflow(step)["answer"] == "request_changes"
    Path("paretobot.toml").write_text('answers.close = ["failed: Lint the PR"]')
    assert workflow(step, name="Lint the PR")["reason"].startswith("No type\nAdd one")
    assert workflow({"run": "exit 127"}, name="Lint the PR")["answer"] == "failed"


def test_the_last_words_of_a_failed_step_are_never_lost(workflow, monkeypatch):
    logs, read_log = [], workflow_agent.read_log
    monkeypatch.setattr(workflow_agent, "read_log", lambda log, *rest: logs.append(log) or read_log(log, *rest))
    workflow(*[{"run": "echo last$((1 + 1)); exit 1", "continue-on-error": True}] * 10)
    assert logs[0].count(b"last2") == 10


def test_gh_adds_a_label_that_the_agent_names_but_no_other(script):
    program("gh")
    add = "gh pr edit $PR_NUMBER --add-label"
    unit = script(f"{add} needs-proof", f"{add} $(echo pu-edam | rev)", "gh label list | grep proof", "true")
    assert unit["labels"] == ["needs-proof"]
