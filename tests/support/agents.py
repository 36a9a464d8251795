"""Small agents, written to the working directory, and what `paretobot run` makes of them."""

import json
import sys
from pathlib import Path

COMMAND = f"{sys.executable} -S agent.py"
FUNCTION = "python:agent:triage"
_MAIN = 'if __name__ == "__main__":\n    print(json.dumps(triage(json.load(sys.stdin)), indent=1))\n'


def write_agent(*lines, kind="def"):
    """Write an agent that works both as COMMAND and as FUNCTION."""
    body = "".join(f"    {line}\n" for line in lines)
    Path("agent.py").write_text(f"import json, os, sys, time\n{kind} triage(task):\n{body}\n{_MAIN}")


def entries():
    return [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]


def actions():
    return {entry.get("action") for entry in entries()}
