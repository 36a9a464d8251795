from pathlib import Path

import pytest
from support.agents import COMMAND, FUNCTION, actions, write_agent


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
    assert calls(FUNCTION) == 1
