"""Times every command as a whole process: `python benchmarks/speed.py [--sizes N ...] [--seed S] [--growth]`.

The yardstick is a process that only parses the same truth and proposals with the standard `json` module.
It keeps no proposal, which makes it several times as fast as one that does.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tarfile
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from common import PARETOBOT, SHARED, best, header, measure, row, simulator
from support.github import FakeGitHub
from support.serving import served
from support.workflows import Runner

GITHUB_DELAY_SECONDS = 0.3
PARSE = """
import json, sys
truth = json.load(open(sys.argv[1]))
for line in open(sys.argv[2]):
    json.loads(line)
"""
SCIKIT_LEARN = """
import json, sys
from sklearn.metrics import classification_report
truth = json.load(open(sys.argv[1]))
said = {p["workUnitId"]: p["prediction"].get("action", {}).get("kind") for p in map(json.loads, open(sys.argv[2]))}
pairs = [(t["action"], said[t["workUnitId"]]) for t in truth["truths"] if said.get(t["workUnitId"])]
print(json.dumps(classification_report(*zip(*pairs), output_dict=True)))
"""
PARSE_ARCHIVE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).glob("pulls/*.json"):
    json.loads(path.read_bytes())
"""
SNAPSHOT_OF_SYNTHETIC = """
import pathlib, sys
from bot.formats.config import Config
from bot.history.select import Criteria
from bot.history.timeline import Comment
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark
history = synthetic_history(int(sys.argv[2]))
for pull in history.pulls:
    pull.comments = [Comment(pull.created_at, pull.author, f"Synthetic comment {n}. " * 10) for n in range(5)]
made = freeze(history, Criteria(keep_unresolved=True), Config())
write_benchmark(pathlib.Path(sys.argv[1]), made.snapshot, made.truth, made.diffs, made.histories)
"""
REPLAY = """
import pathlib, sys
from bot.history.instant import RepositoryAt
from bot.storage.benchmark import read_truth
from bot.storage.history import read_histories
folder = pathlib.Path(sys.argv[1])
for history in read_histories(folder, read_truth(folder).snapshot_ref).values():
    list(RepositoryAt(history, history.captured_at).items())
"""

AGENT = """
def triage(task):
    merged, closed = task["authorMergedCount"], task["authorClosedCount"]
    share = (merged + 1) / (merged + closed + 2)
    labels = [name for name in task["availableLabels"] if name.lower() in task["title"].lower()]
    return {"action": "merge" if share > 0.5 else "close", "confidence": max(share, 1 - share), "labels": labels}
"""


def python(script, *arguments):
    """A function that measures one run of a Python script."""
    return partial(measure, sys.executable, "-c", script, *arguments)


def paretobot(*arguments, env=None):
    """A function that measures one run of a paretobot command."""
    return partial(measure, PARETOBOT, *arguments, env=env)


def report(size, rounds, yardstick, yardstick_name, runs):
    """Measures the yardstick and the runs in turns, and prints a row for each."""
    found = best(rounds, yardstick=yardstick, **runs)
    yardstick_seconds, _ = found["yardstick"]
    for name, (seconds, memory) in found.items():
        label = f"yardstick: {yardstick_name}" if name == "yardstick" else name
        row(f"{size:,}", label, f"{seconds:.2f}", f"{seconds / yardstick_seconds:.2f}", f"{memory:.0f}")


def shorten(path):
    """Writes the same proposals in the short form, and returns the new file's path."""
    with path.open() as full, path.with_suffix(".short").open("w") as short:
        for entry in map(json.loads, full):
            action = entry["prediction"].get("action", entry["prediction"])["kind"]
            print(json.dumps({"pr": int(entry["workUnitId"].partition("#")[2]), "action": action}), file=short)
    return path.with_suffix(".short")


def tabulate(path):
    """Writes the short form's proposals as CSV, and returns the new file's path."""
    with path.open() as short, path.with_suffix(".csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, ["pr", "action"])
        writer.writeheader()
        writer.writerows(map(json.loads, short))
    return path.with_suffix(".csv")


def time_scoring(folder, size, rounds):
    truth, full, old, new = (folder / name for name in ("truth.json", "candidate.jsonl", "old.json", "new.json"))
    measure(PARETOBOT, "score", truth, folder / "baseline.jsonl", "--out", old)
    for form, proposals in (("short", shorten(full)), ("full", full)):
        runs = {
            "`score --out`": paretobot("score", truth, proposals, "--out", new),
            "`score --format json`": paretobot("score", truth, proposals, "--format", "json"),
            "`validate`": paretobot("validate", proposals),
        }
        if form == "short":
            runs["`score --out`, CSV"] = paretobot("score", truth, tabulate(proposals), "--out", new)
        else:
            formats = ["json", "text", "markdown"]
            if size <= 100_000:
                formats.append("html")
            runs |= {f"`compare`, {name}": paretobot("compare", old, new, "--format", name) for name in formats}
            runs["`leaderboard`"] = paretobot("leaderboard", old, new)
            if size <= 1000:
                runs["a scikit-learn script"] = python(SCIKIT_LEARN, truth, full)
        report(size, rounds, python(PARSE, truth, proposals), f"{form} form", runs)


def time_action(folder, size, rounds, benchmark, baseline, candidate, **commands):
    """Times the Action, and other commands that read GitHub, against a fake whose every reply takes 300 ms."""
    taken = []

    def launch(env):
        taken.append(measure(PARETOBOT, "action", env=env))
        return 0, ""

    with served(FakeGitHub()) as github:
        github.interceptors.insert(0, lambda request: time.sleep(GITHUB_DELAY_SECONDS))
        github.workflow_states = {str(path): "active" for path in Path().glob(".github/workflows/*")}
        runner = Runner(github, folder, launch)

        def step(start, proposals):
            finished = start(benchmark=benchmark, proposals=proposals)
            assert finished.outputs["coverage"], "The Action scored nothing."
            return taken[-1]

        env = {"GITHUB_API_URL": github.origin, "GH_TOKEN": "personal"}
        runs = {
            "`action`, push": partial(step, runner.push, baseline),
            "`action`, pull request": partial(step, partial(runner.pull_request, 7), candidate),
            **{f"`{name}`": paretobot(name, *arguments, env=env) for name, arguments in commands.items()},
        }
        report(size, rounds, python("import github"), "`import github`", runs)


def time_history(folder, limit):
    """Times the commands that need a whole benchmark, on the newest settled PRs of bitcoin/bitcoin."""
    archive, work = folder / "bitcoin-bitcoin", folder / str(limit)
    work.mkdir()
    os.chdir(work)
    Path("agent.py").write_text(AGENT)
    cache = {"XDG_CACHE_HOME": str(folder / "cache")}
    snapshot = paretobot("snapshot", "bitcoin/bitcoin", "--archive", archive, "--limit", limit)
    snapshot()
    paretobot("eval", "--agent", "builtin:track-record")()
    paretobot("eval", "--agent", "python:agent:triage", "--no-stop-early", env=cache)()
    oldest = json.loads(Path(".paretobot/snapshot.json").read_text())["tasks"][0]["number"]
    proposals = folder / "proposals.jsonl"
    runs = {
        "`snapshot --archive`": snapshot,
        "`run`, built-in": paretobot("run", ".paretobot", "--agent", "builtin:track-record", "--out", proposals),
        "`score --out`": paretobot("score", ".paretobot", proposals, "--out", folder / "result.json"),
        "`eval`, unchanged agent": paretobot("eval", env=cache),
        "`compare`, markdown": paretobot("compare", 1, 2, "--format", "markdown"),
        "`compare`, html": paretobot("compare", 1, 2, "--format", "html"),
        "`eval --sample 20`": paretobot("eval", "--sample", 20, env=cache),
        "`readiness`": paretobot("readiness", "last"),
        "`readiness`, labels": paretobot("readiness", "last", "--action", "labels"),
        "`init`": paretobot("init", "--force", "--uses", "acme/paretobot@v1", env=cache),
        "`explain`": paretobot("explain", oldest, "--reveal"),
        "`leaderboard`": paretobot("leaderboard", 1, 2),
    }
    report(limit, 3, python(PARSE_ARCHIVE, archive), "parse bitcoin/bitcoin", runs)
    own = folder / "own.jsonl"
    paretobot("run", ".paretobot", "--agent", "python:agent:triage", "--out", own, env=cache)()
    for arguments in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Set up"]):
        subprocess.run(["git", "-c", "user.name=Test", "-c", "user.email=test@example.test", *arguments], check=True)
    repo = ["acme/widgets"]
    time_action(folder, limit, 3, work / ".paretobot", proposals, own, doctor=repo, trend=repo)


def time_growth(folder):
    """Times a snapshot of a synthetic history, and the reading of its stored history, at ten times the size."""
    runs = {}
    for size in (2000, 20_000):
        runs[f"snapshot {size}"] = python(SNAPSHOT_OF_SYNTHETIC, folder / str(size), size)
        runs[f"replay {size}"] = python(REPLAY, folder / str(size))
    found = best(2, **runs)
    header("Work", "Seconds at 2,000 PRs", "At 20,000", "Ratio", "Peak MiB at 2,000", "At 20,000", "Ratio")
    for work in ("snapshot", "replay"):
        pairs = zip(found[f"{work} 2000"], found[f"{work} 20000"], strict=True)
        row(work, *(f"{figure:.2f}" for small, large in pairs for figure in (small, large, large / small)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--seed", type=int, default=20270102)
    parser.add_argument("--growth", action="store_true", help="Measure only how a history's size tells.")
    options = parser.parse_args()
    if options.growth:
        with TemporaryDirectory() as name:
            time_growth(Path(name))
        return
    header("PRs", "Process", "Seconds", "Times the yardstick", "Peak MiB")
    for size in options.sizes:
        with TemporaryDirectory() as name:
            simulator()(Path(name), size, options.seed)
            rounds = 9 if size <= 100_000 else 3
            time_scoring(Path(name), size, rounds)
            if size <= 100_000:
                files = (Path(name, file) for file in ("truth.json", "baseline.jsonl", "candidate.jsonl"))
                time_action(Path(name), size, 3, *files)
    with TemporaryDirectory() as name:
        with tarfile.open(SHARED / "history/bitcoin-bitcoin.tar.xz") as file:
            file.extractall(name, filter="data")
        for limit in (500, 14_000):
            time_history(Path(name), limit)


if __name__ == "__main__":
    main()
