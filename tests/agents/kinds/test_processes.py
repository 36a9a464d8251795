from pathlib import Path

import pytest
from support.agents import COMMAND, FUNCTION, entries, write_agent
from support.serving import wait_for


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION])
def test_a_timeout_ends_the_process_group(calls, tmp_path, monkeypatch, agent):
    monkeypatch.setattr("bot.agents.runner._ATTEMPTS", 1)
    pid = tmp_path / "pid"
    write_agent(f"if task['number'] == 1: os.system('sleep 60 & echo $! > {pid}; wait')", "return dict(action='merge')")
    calls(agent, "--timeout", "1.5", "--jobs", "2")
    assert "timed out" in entries()[0]["error"]
    status = Path(f"/proc/{pid.read_text().strip()}/status")
    wait_for(lambda: not status.exists() or "zombie" in status.read_text(), 30)
