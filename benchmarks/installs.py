"""Measures a replayed PR that installs and runs the real Claude Code: `python benchmarks/installs.py`.

It needs the tests' tools, and moves itself into a network that has only loopback. The model is an instant stand-in.
For "nothing cached" the download's host gives no ETag, without which the proxy keeps nothing.

PRs run one at a time. A PR is measured from its request for the installer to the next PR's, so the probes and the
first download are left out. The last column is computed from the others.
"""

import asyncio
import ctypes
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from aiohttp import web
from common import PARETOBOT, ROOT, header, row
from support import scripted_claude
from support.enclosed import OWN_NETWORK, stand_in_for
from support.offline import start_loopback
from support.outside import SEARCH_PATH, tool_file
from support.synthetic_repository import make_repository, take_snapshot

WORKFLOW = """
on: pull_request_target
jobs:
  triage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: curl -fsSL https://claude.ai/install.sh | bash
      - env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
        run: ~/.local/bin/claude --print "Triage this." < /dev/null
"""
MB = 10**6
# The goal's run: this many PRs on this machine, with a model that takes this long for each.
PRS, CORES, MODEL_SECONDS, MEMORY = 500, 2, 30, 7000 * MB
# As in bot/agents/pace/machine.py, the pacer leaves a part of the machine free.
SHARE_OF_CORES, SHARE_OF_MEMORY = 0.8, 0.75
PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds():
    """Of all descendants so far. A sandbox's orphans are adopted and never reaped, so they still count."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def memory_of_sandbox():
    """Of its processes, and of its home folder and /tmp, which lie in memory."""
    processes, files = 0, 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):
            if Path(f"/proc/{process.pid}/ns/pid").readlink() != Path("/proc/self/ns/pid").readlink():
                memory = process.memory_info()
                processes += memory.rss - memory.shared
                files = max(files, psutil.disk_usage(f"/proc/{process.pid}/root").used)
    return processes + files


async def disk_of_calls(folder):
    """Of the run's temporary folders, without the downloads that all calls share."""
    command = ["du", "-s", "--block-size=1", "--exclude=download-*", folder]
    du = await asyncio.create_subprocess_exec(
        *command, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.DEVNULL
    )
    return int((await du.communicate())[0].split()[0])


class Network:
    """Serves the files that `file_for` names at a set speed, and leaves other requests to `answer_others`."""

    def __init__(self, file_for, answer_others):
        self._file_for, self._answer_others = file_for, answer_others
        self.reset(has_etags=True, speed=None)

    def reset(self, *, has_etags, speed):
        self._has_etags, self._speed = has_etags, speed
        self._bytes_sent = 0
        self.marks = []

    async def answer(self, request):
        if request.path == "/install.sh":
            self.marks.append((time.perf_counter(), cpu_seconds(), self._bytes_sent))
        if not (file := self._file_for(request)):
            response = await self._answer_others(request)
            self._bytes_sent += len(response.body or b"")
            return response
        if request.headers.get("If-None-Match"):
            return web.Response(status=304)
        response = web.StreamResponse(headers={"ETag": '"1"'} if self._has_etags else {})
        await response.prepare(request)
        start = time.perf_counter()
        with file.open("rb") as source:
            while chunk := source.read(MB):
                await response.write(chunk)
                self._bytes_sent += len(chunk)
                if self._speed:
                    await asyncio.sleep(start + source.tell() / self._speed - time.perf_counter())
        return response


async def measure(network, command, prs, scratch):
    """Return a PR's mean seconds, CPU seconds and bytes downloaded, and its peak memory and disk."""
    arguments = [*command, "--jobs=1", "--fresh", "--pr", *prs]
    env = os.environ | {"TMPDIR": str(scratch)}
    run = await asyncio.create_subprocess_exec(*arguments, env=env, stdout=asyncio.subprocess.DEVNULL)
    memory = disk = 0
    while run.returncode is None:
        if network.marks:
            memory, disk = max(memory, memory_of_sandbox()), max(disk, await disk_of_calls(scratch))
        await asyncio.sleep(0.5)
    if run.returncode or len(network.marks) < len(prs):
        raise SystemExit("Not every PR was answered.")
    first, last = network.marks[-len(prs)], network.marks[-1]
    return *((end - start) / (len(prs) - 1) for start, end in zip(first, last, strict=True)), memory, disk


def minutes_for_goal(seconds, cpu, memory):
    """The longer of what the cores and what the calls that fit in memory allow."""
    at_once = int(SHARE_OF_MEMORY * MEMORY / memory)
    return PRS * max(cpu / (SHARE_OF_CORES * CORES), (seconds + MODEL_SECONDS) / at_once) / 60


async def compare(network, hosts, command, prs, folder):
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    await stand_in_for(hosts, network.answer, folder)
    (scratch := folder / "scratch").mkdir()
    header(
        "downloads", "cache", "seconds", "ratio", "CPU seconds", "MB fetched", "memory MB", "disk MB", "500 PRs, min"
    )
    for name, speed in (("from loopback", None), ("at 20 MB/s", 20 * MB)):
        uncached = None
        for has_etags in (False, True):
            network.reset(has_etags=has_etags, speed=speed)
            seconds, cpu, fetched, memory, disk = await measure(network, command, prs, scratch)
            uncached = uncached or seconds
            times = f"{seconds:.1f}", f"{seconds / uncached:.2f}", f"{cpu:.1f}"
            sizes = f"{fetched / MB:.3f}", round(memory / MB), round(disk / MB)
            total = round(minutes_for_goal(seconds, cpu, memory)) if has_etags else ""
            row(name, "yes" if has_etags else "no", *times, *sizes, total)


def main(folder):
    program = tool_file("node_modules/.bin/claude").resolve()
    make_repository(folder)
    take_snapshot(folder, folder / "benchmark", "--todays-bodies")
    workflow = folder / "checkout/.github/workflows/triage.yml"
    workflow.parent.mkdir(parents=True)
    workflow.write_text(WORKFLOW)
    os.chdir(folder / "checkout")
    (folder / "home").mkdir()
    os.environ.clear()
    os.environ.update(PATH=SEARCH_PATH, HOME=str(folder / "home"), ANTHROPIC_API_KEY="synthetic")
    network = Network(lambda request: request.host == "downloads.claude.ai" and program, scripted_claude.answer)
    command = [PARETOBOT, "eval", folder / "benchmark", "--agent", "workflow:.github/workflows/triage.yml"]
    hosts = ["claude.ai", "downloads.claude.ai", "api.anthropic.com"]
    asyncio.run(compare(network, hosts, command, ["3", "4", "5", "7"], folder))


if __name__ == "__main__":
    if sys.argv[1:] != ["enclosed"]:
        os.execvp(OWN_NETWORK[0], [*OWN_NETWORK, sys.executable, ROOT / "benchmarks/installs.py", "enclosed"])
    start_loopback()
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
