"""Times agents that run on this machine: `python benchmarks/local.py [--inspect PYTHON] [--case N]`.

PYTHON has `inspect-ai` installed. Both tools run with their default settings, on synthetic tasks.
"""

import argparse
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from common import PARETOBOT, best, header, measure, row

from bot.formats.config import Config
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark

AGENT = """
import time

def triage(task):
    {work}
    return "merge"

if __name__ == "__main__":
    print('{{"action": "%s"}}' % triage(input()))
"""
INSPECT_SECONDS = 300
# Inspect would run a blocking function one call at a time, so each call is given a thread.
INSPECT = """
import asyncio, json, os, sys, threading

cap = threading.Timer(float(sys.argv[2]), os._exit, [0])
cap.daemon = True
cap.start()

from concurrent.futures import ThreadPoolExecutor

from agent import triage
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver
from inspect_ai.util import subprocess

threads = ThreadPoolExecutor(500)

@solver
def ask():
    async def solve(state, generate):
        if sys.argv[1] == "command":
            assert (await subprocess([sys.executable, "agent.py"], input=state.input_text)).success
        else:
            await asyncio.wrap_future(threads.submit(triage, state.input_text))
        open("../answered", "a").write(".")
        return state
    return solve

samples = [Sample(json.dumps(task), id=task["number"]) for task in json.load(open("../snapshot.json"))["tasks"]]
(log,) = eval(Task(samples, solver=ask()), model="mockllm/model", display="none", log_dir="../logs")
assert log.status == "success"
"""
AGENTS = {"command": f"{sys.executable} agent.py", "function": "python:agent:triage"}


class Case(NamedTuple):
    """An agent that `waits` would take its seconds for every four tasks with `--jobs 4`, so that is not run."""

    kind: str
    tasks: int
    waits: float = 0


CASES = [Case("command", 500, waits=20), Case("function", 500, waits=20), Case("command", 40), Case("function", 40)]


def time_ours(case, *options):
    agent = AGENTS[case.kind]
    return measure(
        PARETOBOT, "run", "..", "--agent", agent, "--out", "../p", "--cache-dir", "../c", "--fresh", *options
    )


def time_inspect(case, python):
    seconds, _ = measure(python, "-c", INSPECT, case.kind, INSPECT_SECONDS)
    answered = len(Path("../answered").read_text())
    return f"{seconds:.1f}" if answered == case.tasks else f"Stopped at {INSPECT_SECONDS}, with {answered} answered"


def time_case(case, folder, inspect_python):
    made = freeze(synthetic_history(2 * case.tasks), Criteria(limit=case.tasks), Config())
    write_benchmark(folder, made.snapshot, made.truth, made.diffs)
    (folder / "agent").mkdir()
    with chdir(folder / "agent"):
        work = f"time.sleep({case.waits})" if case.waits else "sum(n * n for n in range(3_000_000))"
        Path("agent.py").write_text(AGENT.format(work=work))
        if case.waits:
            (seconds, _), with_four = time_ours(case), f"At least {case.tasks * case.waits / 4:,.0f}"
        else:
            times = best(3, default=lambda: time_ours(case), four=lambda: time_ours(case, "--jobs", 4))
            seconds, with_four = times["default"][0], f"{times['four'][0]:.1f}"
        name = f"A {case.kind} that " + (f"waits {case.waits:g} s" if case.waits else "computes")
        theirs = time_inspect(case, inspect_python) if inspect_python else ""
    return name, case.tasks, f"{seconds:.1f}", with_four, theirs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", metavar="PYTHON")
    parser.add_argument("--case", type=int, help="Run only the case in this place, counted from 0.")
    options = parser.parse_args()
    header("Agent", "Tasks", "Default, s", "`--jobs 4`, s", "Inspect, s")
    for case in CASES if options.case is None else [CASES[options.case]]:
        with TemporaryDirectory() as name:
            row(*time_case(case, Path(name), options.inspect))
