"""Synthetic agents that give only labels of their own, or only comment."""

from msgspec.json import encode

from bot.formats.proposals import Call, Proposal
from bot.formats.trace import Trace
from bot.formats.truth import Settled, Truth, Unresolved
from bot.scoring.matching import score_units
from support.builders import REF, unit, write_lines

PRS = 60
VISIBLE = 50
# Maintainers put `bug` on every settled PR. PR 1 is unresolved.
TRUTH = Truth(
    schema_version=2,
    snapshot_ref=REF,
    truths=[
        Unresolved(unit(1), fate="merged"),
        *(
            Settled(unit(n), "merge" if n % 3 else "label", labels=["bug"], held_out=n > VISIBLE)
            for n in range(2, PRS + 1)
        ),
    ],
)


def labeller(label="size/XL", *, small=(), version=""):
    """Gives `size/S` to the PRs in `small`, and `label` to all others."""
    proposals = [
        Proposal(unit(n), "label", call=Call(key=version), labels=("size/S" if n in small else label,))
        for n in range(1, PRS + 1)
    ]
    return score_units(TRUTH, proposals, "agent")


def commenter(text, *, is_replayed=True):
    call = Call(trace=Trace()) if is_replayed else None
    return score_units(TRUTH, [Proposal(unit(n), "abstain", text, call) for n in range(1, PRS + 1)], "agent")


def labeller_inputs(runner, label):
    """Write the benchmark and a labeller's answers to the workspace, and return the Action's inputs."""
    (runner.workspace / ".paretobot/truth.json").write_bytes(encode(TRUTH))
    entries = [{"pr": n, "action": "label", "labels": [label]} for n in range(1, PRS + 1)]
    return {"proposals": write_lines(runner.workspace / "proposals.jsonl", entries).name}
