import pytest
from support.agents import FUNCTION, entries, write_agent


@pytest.mark.parametrize("agent", ["builtin:nope", "python:nope:f", "python:os", "no-such-program", "openai:m", "'"])
def test_a_bad_agent_is_bad_usage(run, agent):
    assert run(agent, code=2).startswith("error: ")


@pytest.mark.parametrize("out", ["agent.py", "../benchmark/truth.json", "../benchmark"])
def test_mistakes_in_the_arguments_cost_nothing(cli, synthetic, tmp_path, out):
    log = tmp_path / "calls"
    log.touch()
    write_agent(f"print('call', file=open('{log}', 'a'), flush=True)", "return 'merge'")
    assert f"error: {out}: " in cli("run", synthetic, "--agent", FUNCTION, "--out", out, code=2).stderr
    assert log.read_text().count("call") == 0
    cli("run", synthetic, "--agent", FUNCTION, "--out", "p.jsonl")
    assert log.read_text().count("call") == len(entries())
