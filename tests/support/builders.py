"""Small benchmarks, answers and results, written as `(truth, answer)` rows."""

import json
from datetime import UTC, datetime, timedelta

from bot.formats.proposals import Proposal
from bot.formats.truth import Settled, Truth, Unresolved
from bot.history.timeline import Event, Pull
from bot.scoring.matching import score_units
from bot.scoring.rubric import Rubric

REF = "ab" * 32
T0 = datetime(2025, 3, 1, tzinfo=UTC)


def unit(number):
    return f"acme/widgets#{number}"


def truth_of(actions, ref=REF):
    entries = [Settled(unit(n), action) if action else Unresolved(unit(n)) for n, action in enumerate(actions, 1)]
    return Truth(schema_version=1, snapshot_ref=ref, truths=entries)


def proposals_of(answers):
    return [Proposal(unit(number), answer) for number, answer in enumerate(answers, 1) if answer]


def result_of(truths, answers, subject="agent", ref=REF):
    return score_units(truth_of(truths, ref), proposals_of(answers), subject)


def results_of(*cells):
    """Baseline and candidate from `(count, truth, old, new)` cells."""
    truths, old, new = zip(*(row for count, *row in cells for _ in range(count)), strict=True)
    return result_of(truths, old), result_of(truths, new)


def score_of(tally):
    """The score of a result that has this many PRs of each `(truth, answer)`."""
    rows = [row for row, count in tally.items() for _ in range(count)]
    return Rubric().score(result_of([truth for truth, _ in rows], [answer for _, answer in rows]).units)


def hold_out_newest(result, count):
    for pull in result.units[len(result.units) - count :]:
        pull.held_out = True
    return result


def write_lines(path, entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path


def write_answers(path, answers):
    return write_lines(path, [{"pr": n, "action": answer} for n, answer in enumerate(answers, 1) if answer])


def full_entry(number, action="merge", subject="agent", ref=REF):
    extra = {"reasonClass": "stale"} if action == "close" else {}
    return {
        "schemaVersion": 1,
        "benchmarkId": "b",
        "snapshotRef": ref,
        "workUnitId": unit(number),
        "subject": {"kind": "agent", "id": subject},
        "prediction": {"kind": "act", "action": {"kind": action, **extra}},
    }


def at(days=0, **more):
    return T0 + timedelta(days=days, **more)


def event(kind, days, actor="keeper", *, minutes=0, seconds=0, **fields):
    return Event(kind, at(days, minutes=minutes, seconds=seconds), actor, **fields)


def pull(*events, number=1, **fields):
    defaults = {"created_at": T0, "author": "author", "title": "Title"}
    return Pull(number=number, events=list(events), **(defaults | fields))
