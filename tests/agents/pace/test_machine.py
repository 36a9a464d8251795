import subprocess
import sys
from math import inf

import pytest

from bot.agents.pace.machine import Limits, read_limits, take_reading

VERSION_2 = {
    "cgroup": "0::/job/step\n",
    "job/cpu.max": "150000 100000",
    "job/memory.max": "1000",
    "job/memory.current": "400",
    "job/memory.stat": "anon 300\ninactive_file 100\n",
    "job/step/cpu.max": "max 100000",
    "job/step/memory.max": "max",
    "job/step/pids.max": "50",
    "job/step/pids.current": "8",
}
# A container sees its own group at the root, under whatever name the host has for it.
VERSION_1 = {
    "cgroup": "3:pids:/docker/abc\n2:cpu,cpuacct:/docker/abc\n1:memory:/docker/abc\n",
    "cpu,cpuacct/cpu.cfs_quota_us": "150000",
    "cpu,cpuacct/cpu.cfs_period_us": "100000",
    "cpu,cpuacct/docker/cpu.cfs_quota_us": "-1",
    "cpu,cpuacct/docker/cpu.cfs_period_us": "100000",
    "memory/memory.limit_in_bytes": "1000",
    "memory/memory.usage_in_bytes": "400",
    "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100\n",
    "pids/pids.max": "50",
    "pids/pids.current": "8",
}


@pytest.mark.parametrize(
    ("files", "limits"), [(VERSION_2, (1.5, 700, 42)), (VERSION_1, (1.5, 700, 42)), ({}, (inf, inf, inf))]
)
def test_the_tightest_limits_of_the_control_groups_hold(tmp_path, files, limits):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert read_limits(tmp_path, tmp_path / "cgroup") == Limits(*limits)


def test_a_reading_counts_the_memory_of_what_an_agent_starts():
    script = "held = b'x' * 2**26; print(flush=True); input()"
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        agent.stdout.readline()
        reading = take_reading()
        agent.communicate(b"\n")
    assert max(reading.memory) > 2**26
