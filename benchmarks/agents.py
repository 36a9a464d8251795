"""Times a prompt's run against slow, rate-limited endpoints: `python benchmarks/agents.py [--inspect PYTHON]`.

PYTHON has `inspect-ai` and `openai` installed. Both tools run with their default settings, on synthetic tasks.
"""

import argparse
import json
import subprocess
import sys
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

INSPECT = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample

samples = [Sample(json.dumps(task), id=task["number"]) for task in json.load(open(sys.argv[1]))["tasks"]]
(log,) = eval(Task(samples), model="openai-api/standin/model", display="none", log_dir=sys.argv[2])
assert log.status == "success"
"""


class Case(NamedTuple):
    """An endpoint has either a `rate` of calls a second, or `slots` in which it works while the rest wait in line."""

    tasks: int
    latency: float
    rate: float | None = None
    slots: int | None = None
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
    Case(500, 1, rate=50, with_inspect=True),
    Case(500, 3, rate=150, with_inspect=True),
    Case(60, 1, rate=0.5),
    Case(400, 0.2, slots=2, timeout=10),
    Case(300, 8, rate=10),
    Case(120, 0.4, rate=3),
    Case(2000, 2, rate=80),
    Case(40, 1.5, slots=1, timeout=10),
    Case(600, 2, slots=48),
]


@contextmanager
def endpoint(case):
    limits = ["--rate", str(case.rate or 1e6), "--slots", str(case.slots or 10_000), "--latency", str(case.latency)]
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
            theirs, _ = measure(inspect_python, "-c", INSPECT, folder / "snapshot.json", folder / "logs", env=env)
        against_inspect = f"{theirs:.1f} s, so {theirs / seconds:.1f} times ours"
    ratio = f"{seconds / case.ideal_seconds:.2f}"
    row(case.name, f"{case.tasks:,}", f"{seconds:.1f}", ratio, counts["answered"], counts["refused"], against_inspect)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", metavar="PYTHON")
    parser.add_argument("--case", type=int, help="Run only the case in this place, counted from 0.")
    options = parser.parse_args()
    header("Endpoint", "Tasks", "Seconds", "Times the ideal", "Calls answered", "Calls refused", "Inspect")
    for case in CASES if options.case is None else [CASES[options.case]]:
        with TemporaryDirectory() as name:
            time_case(case, Path(name), options.inspect)
