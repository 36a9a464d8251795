"""Times a prompt's run against slow, rate-limited endpoints: `python benchmarks/agents.py [--inspect PYTHON]`.

PYTHON has `inspect-ai` and `openai` installed. Both tools run with their default settings, on synthetic tasks.
The cases mostly wait, so those without Inspect run beside the others.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.request import urlopen

from common import PARETOBOT, SHARED, header, measure, row

from bot.formats.config import Config
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark

INSPECT_SECONDS = 60
INSPECT = """
import json, os, sys, threading

cap = threading.Timer(float(sys.argv[3]), os._exit, [0])
cap.daemon = True
cap.start()

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample

samples = [Sample(json.dumps(task), id=task["number"]) for task in json.load(open(sys.argv[1]))["tasks"]]
(log,) = eval(Task(samples), model="openai-api/standin/model", display="none", log_dir=sys.argv[2])
assert log.status == "success"
"""


class Case(NamedTuple):
    """An endpoint has either a `rate` of calls a second, or `slots` in which it works while the rest wait in line.

    A refusal takes `delay` seconds to arrive.
    """

    tasks: int
    latency: float
    rate: float | None = None
    slots: int | None = None
    delay: float = 0
    timeout: float | None = None
    with_inspect: bool = False

    @property
    def name(self):
        limit = f"{self.rate:g} a second" if self.rate else f"{self.slots} at once"
        return f"{limit}, {self.latency:g} s a reply" + (f", `--timeout {self.timeout:g}`" if self.timeout else "")

    @property
    def ideal_seconds(self):
        return self.tasks / self.rate + self.latency if self.rate else self.tasks / self.slots * self.latency


CASES = [
    Case(596, 1, rate=60, with_inspect=True),
    Case(596, 1, rate=60, delay=0.05, with_inspect=True),
    Case(596, 1, rate=60, delay=0.3, with_inspect=True),
    Case(500, 3, rate=150, delay=0.15, with_inspect=True),
    Case(596, 1, rate=20, delay=0.2, with_inspect=True),
    Case(60, 1, rate=0.5, delay=0.1),
    Case(120, 0.4, rate=3, delay=0.3),
    Case(300, 8, rate=10, delay=0.3),
    Case(2000, 2, rate=80, delay=0.1),
    Case(400, 0.2, slots=2, timeout=10),
    Case(40, 1.5, slots=1, timeout=10),
    Case(600, 2, slots=48),
]


@contextmanager
def endpoint(case):
    limits = ["--rate", str(case.rate or 1e6), "--slots", str(case.slots or 10_000), "--latency", str(case.latency)]
    limits += ["--delay", str(case.delay)]
    with subprocess.Popen([sys.executable, SHARED / "tools/endpoint.py", *limits], stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.kill()


def time_case(case, folder, inspect_python):
    made = freeze(synthetic_history(2 * case.tasks), Criteria(limit=case.tasks), Config())
    write_benchmark(folder, made.snapshot, made.truth, made.diffs)
    command = [PARETOBOT, "run", folder, "--agent", "openai:model", "--out", folder / "p", "--cache-dir", folder / "c"]
    if case.timeout:
        command += ["--timeout", case.timeout]
    with endpoint(case) as url:
        seconds, _ = measure(*command, env={"OPENAI_BASE_URL": url})
        with urlopen(url) as reply:
            counts = json.load(reply)
    against_inspect = ""
    if inspect_python and case.with_inspect:
        with endpoint(case) as url:
            env = {"STANDIN_BASE_URL": url, "STANDIN_API_KEY": "synthetic"}
            theirs, _ = measure(
                inspect_python, "-c", INSPECT, folder / "snapshot.json", folder / "logs", INSPECT_SECONDS, env=env
            )
        against_inspect = f"{theirs:.1f} s, so {theirs / seconds:.1f} times ours"
        if theirs >= INSPECT_SECONDS:
            against_inspect = f"stopped at {INSPECT_SECONDS} s, so over {INSPECT_SECONDS / seconds:.1f} times ours"
    ratio = f"{seconds / case.ideal_seconds:.2f}"
    delay = f"{case.delay * 1000:g}" if case.rate else ""
    calls = [f"{counts[kind]:,}" for kind in ("answered", "refused")]
    return case.name, delay, f"{case.tasks:,}", f"{seconds:.1f}", ratio, *calls, against_inspect


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", metavar="PYTHON")
    parser.add_argument("--case", type=int, help="Run only the case in this place, counted from 0.")
    options = parser.parse_args()
    header("Endpoint", "Delay, ms", "Tasks", "Seconds", "Times the ideal", "Calls answered", "Calls refused", "Inspect")
    cases = CASES if options.case is None else [CASES[options.case]]
    with TemporaryDirectory() as name, ThreadPoolExecutor(1) as in_turn, ThreadPoolExecutor(2) as beside:
        runs = [
            (in_turn if case.with_inspect else beside).submit(time_case, case, Path(name, str(place)), options.inspect)
            for place, case in enumerate(cases)
        ]
        for run in runs:
            row(*run.result())
