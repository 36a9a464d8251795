"""A benchmark that is large enough for an early stop, and a model that knows its truth if the prompt says `good`."""

import json
from functools import cache

from bot.formats.config import Config
from bot.formats.truth import Settled
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark
from support.model import FakeModel, completion

TASKS = 90
FIRST_LOOK = 54


@cache
def _made():
    return freeze(synthetic_history(2 * TASKS), Criteria(limit=TASKS), Config())


def write_project(folder):
    made = _made()
    write_benchmark(folder / ".paretobot", made.snapshot, made.truth, made.diffs, made.histories)
    for name in ("good", "bad"):
        (folder / f"{name}.j2").write_text(name + " {{ workUnitId }}")


def knowing_model():
    truths = {entry.work_unit_id: entry.action for entry in _made().truth.truths if isinstance(entry, Settled)}

    def reply(request):
        quality, work_unit_id = request["messages"][-1]["content"].split()[:2]
        return 200, completion(json.dumps({"action": truths[work_unit_id] if quality == "good" else "hold"}))

    model = FakeModel()
    model.script = reply
    return model


def marked(runner, answers):
    """Write these answers as a run that was stopped early would, and return the file's name."""
    entries = ({"pr": n, "action": one, "paretobot": {"stopped": True}} for n, one in enumerate(answers, 1))
    (runner.workspace / "marked.jsonl").write_text("\n".join(map(json.dumps, entries)))
    return "marked.jsonl"
