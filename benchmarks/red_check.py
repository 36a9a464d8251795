"""Times a check that may stop early: `python benchmarks/red_check.py [--inspect PYTHON]`.

The stand-in endpoint always answers `merge`. So the change is as bad as its baseline was good at the other actions.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from agents import INSPECT, Case, endpoint
from common import PARETOBOT, header, measure, row

from bot.formats.config import Config
from bot.formats.proposals import Proposal
from bot.formats.truth import Settled
from bot.history.select import Criteria
from bot.scoring.matching import score_units
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark
from bot.storage.results import write_result

TASKS = 500
CASES = [Case(TASKS, 3, rate=5, delay=0.2), Case(TASKS, 3, rate=150, delay=0.15)]
# The share of the PRs on which each baseline knew the truth. On the others it answered `merge`.
BASELINES = {"much worse": 0.6, "worse": 0.2, "unchanged": 0.0}
INSPECT_SECONDS = 300


def write_baseline(path, truth, share):
    rng = Random(0)
    settled = [entry for entry in truth.truths if isinstance(entry, Settled)]
    answers = [Proposal(one.work_unit_id, one.action if rng.random() < share else "merge") for one in settled]
    write_result(path, score_units(truth, answers, "agent"))


def timed(case, *command):
    with endpoint(case) as url:
        seconds, _ = measure(*command, env={"OPENAI_BASE_URL": url, "STANDIN_BASE_URL": url, "STANDIN_API_KEY": "none"})
        with urlopen(url) as reply:
            return seconds, json.load(reply)["answered"]


def time_ours(case, folder, *options):
    with TemporaryDirectory() as own:
        command = [PARETOBOT, "run", folder, "--agent", "openai:model", "--out", f"{own}/p", "--cache-dir", f"{own}/c"]
        return timed(case, *command, *options)


def time_case(case, folder, inspect_python):
    """Against a slow limit the runs mostly wait, so they run beside each other, each with an endpoint of its own."""
    with ThreadPoolExecutor(5 if case.rate < 10 else 1) as pool:
        runs = {"Every PR asked": pool.submit(time_ours, case, folder)}
        for name in BASELINES:
            runs[f"`--against`, {name}"] = pool.submit(time_ours, case, folder, "--against", folder / f"{name}.json")
        if inspect_python:
            arguments = [folder / "snapshot.json", folder / "logs", INSPECT_SECONDS]
            runs["Inspect"] = pool.submit(timed, case, inspect_python, "-c", INSPECT, *arguments)
    whole, _ = runs["Every PR asked"].result()
    for name, run in runs.items():
        seconds, calls = run.result()
        row(case.name, name, calls, f"{seconds:.1f}", f"{seconds / whole:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", metavar="PYTHON")
    inspect_python = parser.parse_args().inspect
    made = freeze(synthetic_history(2 * TASKS), Criteria(limit=TASKS), Config())
    header("Endpoint", "Run", "Calls", "Seconds", "Share of the time")
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_benchmark(folder, made.snapshot, made.truth, made.diffs)
        for name, share in BASELINES.items():
            write_baseline(folder / f"{name}.json", made.truth, share)
        for case in CASES:
            time_case(case, folder, inspect_python)
