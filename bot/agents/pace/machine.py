"""Measures the machine's load, to tell the pacer how many calls of a local agent it has room for."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from math import ceil, inf
from pathlib import Path
from tempfile import gettempdir
from time import process_time, thread_time
from typing import Final, NamedTuple

import psutil

_SHARE_OF_CORES: Final = 0.8
_SHARE_OF_MEMORY: Final = 0.75
_SECONDS_BETWEEN_READINGS: Final = 0.1
# A reading of many processes is slow, so the pause after it is at least this many times as long.
_PAUSE_FOR_A_READING: Final = 5


class Limits(NamedTuple):
    """What a container or a service is allowed: its cores, and the bytes and the processes that it has left."""

    cores: float
    free_memory: float
    free_processes: float


def _cgroups(root: Path, membership: Path) -> Iterator[Path]:
    """Yield the folders of this process's control groups and of those above them, in either version of the layout."""
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        yield from (root / controllers / level for level in (group, *group.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Raise ValueError for a limit that is not set, which is written as `max` or -1."""
    numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
    if min(numbers) < 0:
        raise ValueError(numbers)
    return numbers


def read_limits(root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> Limits:
    """psutil reports the whole host, so the limits of Linux's control groups are read here."""
    cores = memory = processes = inf
    for folder in _cgroups(root, membership):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = _numbers(folder, *names)
                cores = min(cores, quota / period)
        for names in (["memory.max", "memory.current"], ["memory.limit_in_bytes", "memory.usage_in_bytes"]):
            with suppress(OSError, ValueError):
                limit, used = _numbers(folder, *names)
                stat = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                reclaimable = int(stat.get("total_inactive_file", stat.get("inactive_file", 0)))
                memory = min(memory, limit - used + reclaimable)
        with suppress(OSError, ValueError):
            limit, used = _numbers(folder, "pids.max", "pids.current")
            processes = min(processes, limit - used)
    return Limits(cores, memory, processes)


class Reading(NamedTuple):
    """`memory` has the bytes of each process that paretobot started, with those of its descendants.

    `runnable` counts the agent's processes that have a core or wait for one, so other load cannot hide an agent that
    computes. `cpu_seconds` is the agent's so far, which also shows the work of its threads.
    """

    memory: list[int]
    runnable: int
    cpu_seconds: float
    own_cpu_seconds: float
    free_disk: int
    limits: Limits


def take_reading() -> Reading:
    own = psutil.Process()
    times = own.cpu_times()
    cpu_seconds, runnable = times.children_user + times.children_system, 0
    memory: Counter[int] = Counter()
    roots: dict[int, int] = {}
    for process in own.children(recursive=True):  # A parent is listed before its children.
        with suppress(psutil.Error), process.oneshot():
            root = roots[process.pid] = roots.get(process.ppid(), process.pid)
            memory[root] += process.memory_info().rss
            runnable += process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) and psutil.LINUX
            cpu_seconds += sum(process.cpu_times()[:4])
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    group = read_limits()
    free_memory = min(psutil.virtual_memory().available, group.free_memory)
    limits = Limits(min(cores, group.cores), free_memory, group.free_processes)
    free_disk = shutil.disk_usage(gettempdir()).free
    return Reading(list(memory.values()), runnable, cpu_seconds, process_time(), free_disk, limits)


class Machine:
    """Like `make --load-average`, this adds calls only while cores are idle, and a few at a time."""

    def __init__(self) -> None:
        self._first: Reading | None = None
        self._last: Reading | None = None
        self._read_at = self._next_reading_at = -inf
        self._peak_memory = 1
        self._room = 0

    def _idle_cores(self, reading: Reading, last: Reading, seconds: float, running: int) -> int:
        used = (reading.cpu_seconds - last.cpu_seconds) / seconds
        starting = max(0, running - len(reading.memory))
        idle = ceil(_SHARE_OF_CORES * reading.limits.cores - max(used, reading.runnable + starting))
        # paretobot serves replayed agents on one core, however many the machine has.
        is_serving_flat_out = (reading.own_cpu_seconds - last.own_cpu_seconds) / seconds > _SHARE_OF_CORES
        return min(idle, 0) if is_serving_flat_out else idle

    def _calls_in_memory(self, reading: Reading) -> int:
        """Any call may yet grow as large as the largest so far."""
        self._peak_memory = max([self._peak_memory, *reading.memory])
        return int(_SHARE_OF_MEMORY * (reading.limits.free_memory + sum(reading.memory)) / self._peak_memory)

    def room(self, now: float, running: int) -> int:
        """Return how many calls may run at once, given how many do."""
        if now < self._next_reading_at:
            return self._room
        began = thread_time()
        reading = take_reading()
        first = self._first = self._first or reading
        idle = self._idle_cores(reading, self._last, now - self._read_at, running) if self._last else 0
        if reading.free_disk < first.free_disk / 2 or reading.limits.free_processes < first.limits.free_processes / 2:
            idle = min(idle, -1)
        self._room = min(running + idle, self._calls_in_memory(reading))
        self._last, self._read_at = reading, now
        self._next_reading_at = now + max(_SECONDS_BETWEEN_READINGS, _PAUSE_FOR_A_READING * (thread_time() - began))
        return self._room
