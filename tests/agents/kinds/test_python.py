from pathlib import Path

import pytest
from support.agents import actions, write_agent


def test_the_users_package_may_be_called_bot(calls):
    Path("bot").mkdir()
    Path("bot/__init__.py").write_text("")
    Path("bot/rules.py").write_text("def triage(task): return 'hold'")
    calls("python:bot.rules:triage")
    assert actions() == {"hold"}


@pytest.mark.parametrize("agent", ["python:agent.py:triage", "python:agent:triag"])
def test_a_misspelt_function_is_shown_the_right_form(run, agent):
    write_agent("return 'merge'")
    assert "python:agent:triage" in run(agent, code=2)
