import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.agents import COMMAND, FUNCTION, actions, write_agent
from support.model import completion
from support.outside import PARETOBOT
from support.serving import wait_for


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION])
@pytest.mark.parametrize(
    ("fault", "said"),
    [("1 / 0", "ZeroDivisionError"), ("os._exit(9)", "last words"), ("{'action': 'approve'}", "unreadable answer")],
)
def test_past_two_percent_of_failures_the_run_stops_with_the_agents_stderr(run, agent, fault, said):
    write_agent(f"print('last words', file=sys.stderr, flush=True); return {fault}")
    assert said in run(agent, code=3)
    assert not Path("p.jsonl").exists()


def test_a_passing_fault_is_retried(calls, tmp_path):
    once = tmp_path / "once"
    write_agent(f"if not os.path.exists('{once}'): os.mkdir('{once}'); raise OSError", "return 'merge'")
    calls(FUNCTION, "--jobs", "1")
    assert actions() == {"merge"}


def test_a_failure_is_not_cached(calls):
    write_agent("return 'nonsense' if task['number'] == 1 else 'merge'")
    calls(FUNCTION)
    assert calls(FUNCTION) == 3  # That PR alone is asked again, with its two retries.


def test_a_run_that_ends_first_collects_the_replies_under_way(run, model):
    Path("number.j2").write_text("{{ number }}")
    model.script = lambda request: time.sleep(0.5) if request["messages"][-1]["content"] == "1" else (403, {})
    run("openai:small", "--prompt", "number.j2", "--jobs", "4", code=3)
    model.script = lambda request: None
    run("openai:small", "--prompt", "number.j2")
    assert [request["messages"][-1]["content"] for request in model.calls].count("1") == 1


def test_too_many_open_files_is_a_message_and_not_a_failed_gate(synthetic):
    def allow_few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    command = [PARETOBOT, "run", synthetic, "--agent", "sleep 1", "--out", "p.jsonl", "--jobs", "60"]
    done = subprocess.run(command, preexec_fn=allow_few_files, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "Lower --jobs" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGTERM])
def test_no_agent_outlives_a_run_that_is_told_to_stop(synthetic, tmp_path, stop):
    pid = tmp_path / "pid"
    agent = f"sh -c 'echo $$ > {pid}; exec sleep 60'"
    command = [PARETOBOT, "run", synthetic, "--agent", agent, "--out", "p.jsonl", "--jobs", "1"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as process:
        status = Path(f"/proc/{wait_for(lambda: pid.read_text().strip())}/status")
        process.send_signal(stop)
    assert process.returncode == 130
    wait_for(lambda: not status.exists() or "zombie" in status.read_text(), 5)


UNREADABLE_ON_ONE = "return {'action': 'close', 'confidence': 95 if task['number'] == 1 else 0.95}"


def test_a_run_counts_unreadable_confidences_even_from_the_cache(run):
    write_agent(UNREADABLE_ON_ONE)
    run(FUNCTION)
    said = run(FUNCTION)
    assert " 0 calls" in said
    assert "confidence could not be read on 1 PR," in said


def test_eval_counts_unreadable_confidences(cli, synthetic):
    write_agent(UNREADABLE_ON_ONE)
    assert "confidence could not be read on 1 PR," in cli("eval", synthetic, "--agent", FUNCTION).stderr


def test_one_repeats_unreadable_confidence_reaches_the_result(cli, run, model, synthetic):
    model.script = lambda request: (
        (200, completion('{"action": "merge", "confidence": "high"}')) if len(model.calls) == 2 else None
    )
    run("openai:small", "--repeats", "3", "--jobs", "1")
    cli("score", synthetic, "p.jsonl", "--out", "r.json")
    assert Path("r.json").read_text().count("hasUnreadableConfidence") == 1
