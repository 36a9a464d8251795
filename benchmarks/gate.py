"""How the gate judges changes between trained agents, on real history: `python benchmarks/gate.py`."""

from common import SHARED, header, row
from support.changes import decisions, read_changes

from bot.formats.config import GatePolicy

if __name__ == "__main__":
    changes = read_changes(SHARED / "vectors/agent-changes.jsonl")
    rows = [
        ("Better changes", changes["better"], GatePolicy()),
        ("The same, with `protect = []`", changes["better"], GatePolicy(protect=[])),
        ("Their reverses", changes["reversed"], GatePolicy()),
        ("Trades", changes["trade"], GatePolicy()),
    ]
    assessments = ["better", "no_real_change", "trade", "worse"]
    header("Changes", "Count", "Gate fails", *(f"`{name}`" for name in assessments))
    for name, outcomes, policy in rows:
        decided = decisions(outcomes, policy)
        found = [decision.assessed.assessment for decision in decided]
        failures = sum(not decision.passes for decision in decided)
        row(name, len(decided), failures, *(found.count(assessment) for assessment in assessments))
