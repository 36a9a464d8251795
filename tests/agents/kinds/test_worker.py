import asyncio
import os
import sys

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


@pytest.mark.parametrize(
    "answer",
    [
        "dict(action=np.str_('hold'), labels=np.array(['a', 'b']), confidence=np.float32(0.9), tokens=np.int64(3))",
        "dict(action=enum.Enum('A', 'HOLD').HOLD, labels={'b', 'a'}, confidence=decimal.Decimal('0.9'), own=object())",
        "dict(action='hold', labels=iter('ab'), confidence=fractions.Fraction(9, 10), reason=np.nan, error=np.False_)",
        "types.SimpleNamespace(action='hold', labels=('a', 'b'), confidence=0.9)",
    ],
)
def test_a_function_may_return_its_libraries_types(tmp_path, monkeypatch, answer):
    statement = f"import decimal, enum, fractions, types, numpy as np; return {answer}"
    assert ask(tmp_path, monkeypatch, statement).said == ("hold", "", ("a", "b"), 0.9)


def test_an_unknown_object_does_not_become_a_label(tmp_path, monkeypatch):
    with pytest.raises(CallFailed, match="not JSON serializable"):
        ask(tmp_path, monkeypatch, "return dict(action='hold', labels=[object()])")


@pytest.mark.parametrize("statement", ["import only_in_the_project", "pass\nimport only_in_the_project"])
def test_a_missing_package_says_whose_python_ran_the_function(tmp_path, monkeypatch, statement):
    with pytest.raises(CallFailed) as failure:
        ask(tmp_path, monkeypatch, statement)
    assert f"paretobot's own Python, {sys.executable}. If" in str(failure.value)
