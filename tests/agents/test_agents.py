import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.model import FakeModel
from support.outside import PARETOBOT
from support.serving import served, wait_for
from support.workflows import Runner

from bot.agents import runner as agent_runner

COMMAND = f"{sys.executable} -S agent.py"
FUNCTION = "python:agent:triage"
MAIN = '\nif __name__ == "__main__":\n    print(json.dumps(triage(json.load(sys.stdin)), indent=1))\n'


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(agent_runner, "_BACKOFF_SECONDS", (0, 0))


def write_agent(body, kind="def"):
    Path("agent.py").write_text(f"import json, os, sys, time\n{kind} triage(task):\n    {body}\n{MAIN}")


def entries():
    return [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]


@pytest.fixture
def run(cli, synthetic):
    """Returns how many calls were made, or the error."""

    def invoke(agent, *options, code=0):
        said = cli("run", synthetic, "--agent", agent, "--out", "p.jsonl", *options, code=code).stderr
        return said if code else int(re.search(r"(\d+) calls?,", said)[1])

    return invoke


@pytest.mark.parametrize(("agent", "kind"), [(COMMAND, "def"), (FUNCTION, "def"), (FUNCTION, "async def")])
def test_an_agent_gets_its_task_and_no_token(run, monkeypatch, agent, kind):
    for name in ("GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "INPUT_GITHUB-TOKEN", "COPY", "GH_TOKEN"):
        monkeypatch.setenv(name, "synthetic-token-0123456789")
    seen = "[sorted(task), [name for name, value in os.environ.items() if 'synthetic-token' in value]]"
    write_agent(f"print('a log line'); return dict(action='Request changes', reason=json.dumps({seen}), cost=2)", kind)
    run(agent, "--pass-env", "GH_TOKEN", "--shard", "1/10")
    keys, variables = json.loads(entries()[0]["reason"])
    assert (entries()[0]["action"], entries()[0]["paretobot"]["call"]["cost"]) == ("request_changes", 2)
    assert variables == ["GH_TOKEN"]
    assert " ".join(keys) == (
        "authorClosedCount authorLogin authorMergedCount body frozenAt horizonDays labels number repoFullName title "
        "workUnitId"
    )


def test_the_users_package_may_be_called_bot(run):
    Path("bot").mkdir()
    Path("bot/__init__.py").write_text("")
    Path("bot/rules.py").write_text("def triage(task): return 'hold'")
    run("python:bot.rules:triage")
    assert {entry["action"] for entry in entries()} == {"hold"}


@pytest.mark.parametrize("in_git", [True, False])
def test_any_edit_to_the_agent_misses_the_cache_and_nothing_else_does(run, cli, synthetic, monkeypatch, in_git):
    if in_git:
        subprocess.run(["git", "init", "-q"], check=True)
        Path(".gitignore").write_text(".env\n")
    Path("lib").mkdir()
    Path("lib/rules.py").write_text("ANSWER = 'merge'")
    write_agent("from lib.rules import ANSWER; return ANSWER")
    tasks = run(FUNCTION)
    first = Path("p.jsonl").read_bytes()
    cli("score", synthetic, Path("p.jsonl").rename("old.jsonl"), "--out", "result.json")
    monkeypatch.setenv("OPENAI_API_KEY", "rotated")
    assert (run(FUNCTION), Path("p.jsonl").read_bytes()) == (0, first)
    for edit in (
        lambda: Path("lib/rules.py").write_text("ANSWER = 'close'"),
        lambda: Path("prompt.md").write_text("Be strict."),
        lambda: Path(".env").write_text("MODEL=other"),
        lambda: monkeypatch.setenv("MAX_TOKENS", "5"),
    ):
        edit()
        assert (run(FUNCTION), run(FUNCTION)) == (tasks, 0)
    assert {entry["action"] for entry in entries()} == {"close"}
    assert run(FUNCTION, "--fresh") == tasks


def test_agent_path_narrows_what_counts(run):
    Path("prompts").mkdir()
    write_agent("return 'merge'")
    tasks = run(FUNCTION, "--agent-path", "prompts")
    Path("README.md").write_text("unrelated")
    assert run(FUNCTION, "--agent-path", "prompts") == 0
    write_agent("return 'close'")
    assert run(FUNCTION, "--agent-path", "prompts") == tasks


def test_an_agent_that_cannot_be_seen_is_reused_only_under_a_key(run):
    remote = """echo '{"action": "merge"}'"""
    tasks = run(remote)
    assert [run(remote), *(run(remote, "--cache-key", key) for key in "aab")] == [tasks, tasks, 0, tasks]


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION])
@pytest.mark.parametrize(
    ("fault", "said"),
    [("1 / 0", "ZeroDivisionError"), ("os._exit(9)", "last words"), ("{'action': 'approve'}", "unreadable answer")],
)
def test_past_two_percent_of_failures_the_run_stops_with_the_agents_stderr(run, agent, fault, said):
    write_agent(f"print('last words', file=sys.stderr, flush=True); return {fault}")
    assert said in run(agent, code=3)
    assert not Path("p.jsonl").exists()


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION])
def test_a_timeout_ends_the_process_group_and_is_not_cached(run, tmp_path, agent):
    hang = f"os.system('sleep 60 & echo $! > {tmp_path}/pid; wait')"
    write_agent(
        f"task['number'] == 1 and not os.path.exists('{tmp_path}/pid2') and {hang}; return dict(action='merge')"
    )
    run(agent, "--timeout", "0.7", "--jobs", "2")
    assert "timed out" in entries()[0]["error"]
    status = Path(f"/proc/{(tmp_path / 'pid').read_text().strip()}/status")
    wait_for(lambda: not status.exists() or "zombie" in status.read_text(), 5)
    (tmp_path / "pid2").touch()
    assert run(agent, "--timeout", "0.7") == 1


def test_a_passing_fault_is_retried(run, tmp_path):
    write_agent(f"os.path.exists('{tmp_path}/once') or (os.mkdir('{tmp_path}/once'), 1 / 0); return 'merge'")
    run(FUNCTION, "--jobs", "1")
    assert all(entry["action"] == "merge" for entry in entries())


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_resumes(synthetic, tmp_path, stop):
    gate = tmp_path / "gate"
    wait = f"while task['number'] > 20 and not os.path.exists('{gate}'): open('{gate}.hit', 'w'); time.sleep(0.02)"
    write_agent(f"{wait}\n    return 'merge'")
    command = [PARETOBOT, "run", synthetic, "--agent", FUNCTION, "--out", "p.jsonl", "--jobs", "1"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as first:
        wait_for(Path(f"{gate}.hit").exists)
        first.send_signal(stop)
    gate.touch()
    assert (first.returncode, Path("p.jsonl").exists()) == (130 if stop == signal.SIGINT else -9, False)
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert f"{sum(entry['pr'] <= 20 for entry in entries())} from the cache" in said


def test_repeats_score_the_majority_and_a_tie_abstains(run):
    write_agent("triage.n = getattr(triage, 'n', -1) + 1; return ['merge', 'close', 'close'][triage.n % 3]")
    tasks = run(FUNCTION, "--repeats", "3", "--jobs", "1") / 3
    assert (tasks, {entry["action"] for entry in entries()}) == (len(entries()), {"close"})
    assert run(FUNCTION, "--repeats", "2") == 0
    assert (entries()[0]["action"], entries()[0]["paretobot"]["call"]["votes"]) == ("abstain", ["merge", "close"])


def test_shards_add_up_and_a_missing_one_is_an_error(cli, synthetic, runner):
    shards = [runner.workspace / f"shard-{n}.jsonl" for n in (1, 2, 3)]
    for out, shard in (*zip(shards, ("1/3", "2/3", "3/3"), strict=True), ("all.jsonl", "1/1")):
        cli("run", synthetic, "--agent", "builtin:track-record", "--out", out, "--shard", shard)
    assert cli("score", synthetic, *shards).stdout == cli("score", synthetic, "all.jsonl").stdout
    assert runner.push(proposals="shard-*.jsonl", benchmark=synthetic).outputs["coverage"] == "1"
    shards[1].unlink()
    assert "Missing shard 2/3" in runner.push(proposals="shard-*.jsonl", benchmark=synthetic).log


@pytest.mark.parametrize("agent", ["builtin:nope", "python:nope:f", "python:os", "no-such-program", "openai:m", "'"])
def test_a_bad_agent_is_bad_usage(run, agent):
    assert run(agent, code=2).startswith("error: ")


@pytest.fixture
def model(monkeypatch):
    with served(FakeModel()) as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.origin + "/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "synthetic-key")
        yield fake


def test_a_model_is_asked_for_structured_output_and_cached_by_prompt_and_settings(run, model):
    tasks = run("openai:small")
    assert model.calls[0]["response_format"]["type"] == "json_schema"
    assert "synthetic/widgets" in model.calls[0]["messages"][1]["content"]
    assert entries()[0]["paretobot"]["call"]["tokens"] == 12
    Path("unrelated").write_text("x")
    Path("own.j2").write_text("{{ task.title }} is spam!")
    changes = (), ("--prompt", "own.j2"), ("--setting", "temperature=0")
    assert [run("openai:small", *change) for change in changes] + [run("openai:large")] == [0, tasks, tasks, tasks]
    assert model.calls[-tasks - 1]["temperature"] == 0


def test_a_model_without_structured_output_or_at_its_limit_still_answers(run, model, sleeps):
    model.has_schemas, model.errors = False, [(400, {}), (429, {"Retry-After": "7"})]
    run("openai:small", "--jobs", "1")
    assert ({entry["action"] for entry in entries()}, sleeps) == ({"merge"}, [7])


def test_a_wrong_key_stops_at_once(run, model):
    model.errors = [(401, {})] * 99
    assert "OPENAI_API_KEY" in run("openai:small", "--jobs", "1", code=3)
    assert len(model.calls) < 20


def test_the_action_checks_a_prompt_and_an_unchanged_one_costs_no_call(loopback, model, synthetic, tmp_path):
    runner = Runner(loopback, tmp_path)
    inputs = {"agent": "openai:small", "prompt": "p.j2", "benchmark": synthetic}
    (runner.workspace / "p.j2").write_text("{{ title }}")
    assert runner.push(**inputs).code == 0
    tasks = len(model.calls)
    assert runner.push(**inputs).code == 0
    assert (runner.pull_request(7, **inputs).outputs["verdict"], len(model.calls)) == ("unchanged", tasks)
    (runner.workspace / "p.j2").write_text("{{ title }} is spam!")
    assert (runner.pull_request(7, **inputs).code, len(model.calls)) == (1, 2 * tasks)
    assert {call["authorization"] for call in model.calls} == {"Bearer " + os.environ["OPENAI_API_KEY"]}


def test_edits_are_seen_wherever_the_cache_the_environment_or_the_imports_are(run, monkeypatch, tmp_path):
    Path("pyvenv.cfg").touch()
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "elsewhere"))
    write_agent("import near, far; return near.ANSWER or far.ANSWER")
    for near, far in (("merge", "hold"), ("", "hold"), ("", "close")):
        Path("near.py").write_text(f"ANSWER = {near!r}")
        (tmp_path / "elsewhere/far.py").write_text(f"ANSWER = {far!r}")
        assert (run(FUNCTION, "--cache-dir", ".") > 0, run(FUNCTION, "--cache-dir", ".")) == (True, 0)
        assert entries()[0]["action"] == (near or far)


def test_saved_reports_are_no_edit_and_an_edit_is_named(run, cli, synthetic):
    write_agent("return 'merge'")
    run(FUNCTION)
    Path("score.json").write_text(cli("score", synthetic, "p.jsonl", "--out", "r.json", "--format", "json").stdout)
    for command in (["compare", "r.json"], ["leaderboard"]):
        for name in ("json", "markdown", "html"):
            Path(f"{command[0]}.{name}").write_text(cli(*command, "r.json", "--format", name).stdout)
    assert run(FUNCTION) == 0
    Path("notes.txt").touch()
    assert "last run: notes.txt" in cli("run", synthetic, "--agent", FUNCTION, "--out", "p.jsonl").stderr


def test_fresh_answers_replace_the_old_and_a_mended_remote_agent_is_asked_anew(run, tmp_path):
    service = tmp_path / "service"
    write_agent(f"return open('{service}').read()")
    for answer, options in (("merge", ()), ("close", ("--fresh",)), ("hold", ())):
        service.write_text(answer)
        run(FUNCTION, *options)
    assert entries()[0]["action"] == "close"
    remote = f"""sh -c 'grep -q "number.:.,"  || test -e {service}.up && echo {{\\"action\\":\\"merge\\"}}'"""
    run(remote, "--jobs", "1", code=3)
    Path(f"{service}.up").touch()
    assert run(remote) == len(entries())


def test_mistakes_in_the_arguments_cost_nothing(run, cli, synthetic):
    write_agent("return 'merge'")
    for agent in ("python:agent.py:triage", "python:agent:triag"):
        assert "python:agent:triage" in run(agent, code=2)
    for out in ("agent.py", synthetic / "truth.json", synthetic):
        assert "--out" in cli("run", synthetic, "--agent", FUNCTION, "--out", out, code=2).stderr
    run(FUNCTION)
    assert "a proposals file, not a truth" in cli("score", "p.jsonl", synthetic, code=2).stderr
    assert "a truth file, not a proposals" in cli("score", synthetic, synthetic / "truth.json", code=2).stderr
