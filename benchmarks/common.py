"""What the benchmarks share. They use the tests' fakes and `../shared`, and talk to loopback only."""

import os
import platform
import runpy
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
PARETOBOT = str(Path(sys.executable).with_name("paretobot"))
sys.path.insert(0, str(ROOT / "tests"))
# Users' installations have bytecode, so the first run must be allowed to write it.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A child's peak memory starts from its parent's, so a small process has to be the parent.
_METER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


def simulator():
    """The function that writes a synthetic benchmark, with a baseline's and a candidate's proposals."""
    return runpy.run_path(str(SHARED / "tools/simulate.py"))["simulate"]


def measure(*command, env=None):
    """Seconds and peak MiB of one whole process."""
    meter = [sys.executable, "-S", "-c", _METER, *map(str, command)]
    done = subprocess.run(meter, env=os.environ | (env or {}), capture_output=True, text=True, check=True)
    seconds, memory, code = map(float, done.stdout.split())
    if code not in (0, 1) or "Traceback" in done.stderr:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return seconds, memory


def best(rounds, **runs):
    """Each run's fastest time and its memory. They take turns, so that a busy moment is no one's alone."""
    measurements = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            measurements[name].append(run())
    return {name: min(taken) for name, taken in measurements.items()}


def row(*cells):
    """Prints one row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    """Prints the date and the machine, and starts a Markdown table."""
    print(f"\n{time.strftime('%Y-%m-%d')}, Python {platform.python_version()}, {os.cpu_count()} cores\n")
    row(*cells)
    row(*["---"] * len(cells))
