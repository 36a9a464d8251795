import json
from pathlib import Path

import pytest


class RecordingAgent:
    """A command that keeps the tasks that it is given. Its files lie outside the working directory."""

    def __init__(self, folder):
        self._log, self._answer = folder / "tasks.jsonl", folder / "answer.json"
        self.options = "--agent", f"sh -c 'cat >> {self._log}; echo >> {self._log}; cat {self._answer}'", "--fresh"
        self.says(action="abstain")

    def says(self, **answer):
        self._answer.write_text(json.dumps(answer))

    def take_tasks(self):
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        self._log.unlink(missing_ok=True)
        return {task["number"]: task for task in map(json.loads, filter(None, lines))}


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "workflow")
    Path("paretobot.toml").write_text("")
    return RecordingAgent(tmp_path)
