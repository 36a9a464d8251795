"""How the gate judges changes between trained agents, on real history: `python benchmarks/gate.py`."""

from common import SHARED, header, row
from support.changes import decisions, read_changes

from bot.formats.config import GatePolicy

ASSESSMENTS = ["better", "overfit", "no_real_change", "trade", "worse"]


def report(name, outcomes, policy=None):
    decided = decisions(outcomes, policy)
    found = [decision.assessed.assessment for decision in decided]
    failures = sum(not decision.passes for decision in decided)
    flagged = sum(bool(outcome.comparison.held_out and outcome.comparison.held_out.is_overfit) for outcome in outcomes)
    row(name, len(decided), failures, flagged, *(found.count(assessment) for assessment in ASSESSMENTS))


if __name__ == "__main__":
    for share in (0.3, 0.0):
        changes = read_changes(SHARED / "vectors/agent-changes.jsonl", share)
        header(f"{share:.0%} held out", "Count", "Gate fails", "Found overfit", *(f"`{name}`" for name in ASSESSMENTS))
        report("Better changes", changes["better"])
        report("The same, with `protect = []`", changes["better"], GatePolicy(protect=[]))
        report("Their reverses", changes["reversed"])
        report("Trades", changes["trade"])
        report("25 visible mistakes learnt by heart", changes["learnt"])
        print()
