"""A traceback starts at the agent's own code, and ends with its exception."""

import re
from pathlib import Path

import pytest
from support.agents import FUNCTION, write_agent
from support.builders import write_lines

from bot.agents.kinds.processes import shown_end
from bot.storage.benchmark import read_snapshot


def first_file(text):
    return Path(re.search(r'Traceback \(most recent call last\):\s+File "(.*?)"', text)[1]).name


@pytest.fixture
def printed(cli, synthetic):
    """Return what the terminal shows of one call."""
    return lambda agent: cli("run", synthetic, "--agent", agent, "--shard", "1/30", "--out", "p.jsonl", code=3).stderr


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_functions_traceback_starts_at_its_own_code(printed, kind):
    write_agent("raise ValueError('no luck')", kind=kind)
    assert first_file(printed(FUNCTION)) == "agent.py"


def test_a_failed_imports_traceback_starts_at_the_agents_module(printed):
    Path("agent.py").write_text("raise ValueError('no luck')")
    assert first_file(printed(FUNCTION)) == "agent.py"


def test_a_long_chain_of_tracebacks_keeps_the_agents_frame_and_the_exception():
    header, library = "Traceback (most recent call last):\n", '  File "library.py", line 1, in call\n' * 100
    shown = shown_end(f'{header}{library}OSError\n\n{header}  File "agent.py"\n{library}ValueError: no luck'.encode())
    assert first_file(shown) == "agent.py"
    assert shown.endswith("ValueError: no luck")


def test_the_refusal_of_too_many_failed_calls_names_the_exception(cli, synthetic):
    error = "Traceback (most recent call last):\n" + '  File "agent.py"\n' * 40 + "ValueError: no luck"
    lines = [{"pr": task.work_unit_id, "error": error} for task in read_snapshot(synthetic).tasks]
    proposals = write_lines(Path("p.jsonl"), lines)
    assert "'ValueError: no luck'" in cli("score", synthetic, proposals, code=2).stderr
