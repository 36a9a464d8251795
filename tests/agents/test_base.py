import json

import pytest
from support.agents import COMMAND, FUNCTION, entries, write_agent
from support.serving import served

EVERY_KIND = pytest.mark.parametrize(("agent", "kind"), [(COMMAND, "def"), (FUNCTION, "def"), (FUNCTION, "async def")])


@EVERY_KIND
def test_an_agent_gets_its_task_and_nothing_more(calls, agent, kind):
    write_agent("print('a log line')", "return dict(action='merge', reason=' '.join(sorted(task)))", kind=kind)
    calls(agent)
    assert entries()[0]["reason"] == (
        "authorClosedCount authorLogin authorMergedCount authorRole availableLabels baseBranch body frozenAt "
        "horizonDays labels linkedIssues number repoFullName similarPulls title workUnitId"
    )


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION])
def test_an_agent_gets_only_the_tokens_that_are_passed_on(calls, monkeypatch, agent):
    for name in ("GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "INPUT_GITHUB-TOKEN", "COPY", "GH_TOKEN"):
        monkeypatch.setenv(name, "synthetic-token-0123456789")
    write_agent(
        "names = [name for name, value in os.environ.items() if 'synthetic-token' in value]",
        "return dict(action='merge', reason=' '.join(names))",
    )
    calls(agent, "--pass-env", "GH_TOKEN")
    assert entries()[0]["reason"] == "GH_TOKEN"


LABELLED = {"action": "merge", "labels": ["bug"], "confidence": 0.75}


class LabellingService:
    def handle(self, verb, url, headers, body):
        return 200, {"Content-Type": "application/json"}, json.dumps(LABELLED).encode()


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION, "http"])
def test_labels_and_confidence_reach_the_proposals(calls, agent):
    write_agent(f"return {LABELLED}")
    with served(LabellingService()) as service:
        calls(service.origin if agent == "http" else agent)
    assert entries()[0]["labels"] == ["bug"]
    assert entries()[0]["confidence"] == 0.75
