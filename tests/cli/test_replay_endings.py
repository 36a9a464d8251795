"""What `run`, `eval` and `score` say of a replayed agent's traces. A rule stands in for the agent."""

import pytest
from msgspec.structs import replace

from bot.agents.kinds.builtin import BuiltinAgent
from bot.formats.proposals import Call
from bot.formats.trace import Trace

AGENT = ("--agent", "builtin:always-merge")


@pytest.fixture
def give_trace(monkeypatch):
    def give(**parts):
        def rule_of(agent):
            return lambda task: replace(vars(agent)["rule"](task), call=Call(trace=Trace(**parts)))

        keep = property(rule_of, lambda agent, rule: vars(agent).update(rule=rule))
        monkeypatch.setattr(BuiltinAgent, "rule", keep, raising=False)

    return give


def test_a_full_run_that_no_pr_started_is_an_error(cli, synthetic, give_trace):
    give_trace(not_started="its base")
    for words in (["run", *AGENT, "--out", "out.jsonl"], ["score", "out.jsonl"], ["eval", *AGENT]):
        done = cli(words[0], synthetic, *words[1:], code=2)
        assert "started the agent, so there is nothing to score" in " ".join(done.stderr.split())


def test_a_shard_that_no_pr_started_is_only_counted(cli, synthetic, give_trace):
    give_trace(not_started="its base")
    assert "did not start the agent" in cli("run", synthetic, *AGENT, "--out", "out.jsonl", "--shard", "1/2").stderr


def test_a_lacked_body_leads_what_each_command_says(cli, synthetic, give_trace):
    give_trace(lacked=["body"])
    lead = "The agent read the body of"
    assert cli("run", synthetic, *AGENT, "--out", "out.jsonl").stderr.startswith(lead)
    assert cli("score", synthetic, "out.jsonl").stdout.startswith(lead)
    assert cli("score", synthetic, "out.jsonl", "--format", "json").stderr.startswith(lead)
    assert cli("eval", synthetic, *AGENT).stdout.startswith(lead)
