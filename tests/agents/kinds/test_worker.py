import asyncio
import os

import pytest

from bot.agents.base import CallFailed
from bot.agents.kinds.python import PythonAgent


def ask(folder, monkeypatch, statement):
    monkeypatch.chdir(folder)
    (folder / "mine.py").write_text(f"def triage(task):\n    {statement}\n")
    agent = PythonAgent("mine:triage", dict(os.environ), 30)
    try:
        return asyncio.run(agent.ask({"workUnitId": "acme/widgets#7", "number": 7}))
    finally:
        asyncio.run(agent.close())


def test_a_function_may_return_a_json_string(tmp_path, monkeypatch):
    assert ask(tmp_path, monkeypatch, """return '{"action": "hold", "reason": "why"}'""").reason == "why"


@pytest.mark.parametrize("exception", ["ValueError", "SystemExit"])
def test_a_long_key_in_an_exception_leaves_no_part(tmp_path, monkeypatch, exception):
    with pytest.raises(CallFailed) as failure:
        ask(tmp_path, monkeypatch, f"raise {exception}('https://a.test?key=' + 'z' * 3000)")
    assert "zzz" not in str(failure.value)
