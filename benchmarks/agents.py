"""Times `paretobot run`: `python benchmarks/agents.py [PYTHON]`, where PYTHON has `inspect-ai` installed."""

import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from common import PARETOBOT, best, header, measure, row

from bot.benchmarking.freeze import freeze
from bot.formats.config import Config
from bot.history.select import Scope
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark

AGENT = """
import time

def instant(task):
    return "merge"

def slow(task):
    time.sleep(0.5)
    return "merge"
"""
SCRIPT = """sleep 0.5; echo '{"action": "merge"}'"""
INSPECT = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver

@solver
def instant():
    async def solve(state, generate):
        state.output.completion = "merge"
        return state
    return solve

samples = [Sample(json.dumps(task), id=task["number"]) for task in json.load(open(sys.argv[1]))["tasks"]]
(log,) = eval(Task(samples, solver=instant()), model="none", display="none", log_dir=sys.argv[2])
assert log.status == "success" and len(log.samples or samples) == len(samples)
"""

if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        for size in (320, 2000):
            made = freeze(synthetic_history(2400), Scope(limit=size), Config())
            write_benchmark(folder / str(size), made.snapshot, made.truth, made.diffs)
        (folder / "agent").mkdir()
        os.chdir(folder / "agent")
        Path("agent.py").write_text(AGENT)
        Path("agent.sh").write_text(SCRIPT)

        def run(size, agent, *options):
            places = "--out", folder / "p.jsonl", "--cache-dir", folder / "cache"
            return partial(measure, PARETOBOT, "run", folder / str(size), "--agent", agent, *places, *options)

        header("Tasks", "Agent", "Seconds", "Against")
        for kind, agent in (("function", "python:agent:slow"), ("command", "sh agent.sh")):
            seconds, _ = best(3, run=run(320, agent, "--jobs", 16, "--fresh"))["run"]
            row(
                320,
                f"a {kind} that takes 0.5 s, `--jobs 16`",
                f"{seconds:.2f}",
                f"{seconds / 10:.2f} times the ideal 10 s",
            )
        runs = {"an instant function": run(2000, "python:agent:instant", "--fresh")}
        runs["the same, from the cache"] = run(2000, "python:agent:instant")
        if sys.argv[1:]:
            runs["Inspect"] = partial(
                measure, sys.argv[1], "-c", INSPECT, folder / "2000/snapshot.json", folder / "logs"
            )
        found = best(3, **runs)
        for name, (seconds, _) in found.items():
            against = f"{found['Inspect'][0] / seconds:.0f} times Inspect's speed" if "Inspect" in found else ""
            row("2,000", name, f"{seconds:.2f}", "" if name == "Inspect" else against)
