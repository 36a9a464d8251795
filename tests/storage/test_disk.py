import resource
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.json import encode
from support.builders import truth_of, write_answers
from support.outside import PARETOBOT

from bot.errors import InputError
from bot.storage.disk import MIB, read_bytes

KILLED_IN_MID_WRITE = """
import os
from pathlib import Path
from bot.storage.disk import write_files

def chunks():
    yield bytes(2**20)
    os.kill(os.getpid(), 9)

write_files({Path("r.json"): chunks()})
"""


@pytest.fixture(autouse=True)
def truth(isolated):
    Path("truth.json").write_bytes(encode(truth_of(["merge", "request_changes", "close"])))


def test_an_endless_stream_is_refused_at_the_limit():
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_bytes("/dev/zero", MIB)


def limited(kind, amount, *arguments):
    def limit():
        resource.setrlimit(kind, (amount, amount))

    return subprocess.run([PARETOBOT, *arguments], preexec_fn=limit, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("size", "said"), [(2**30 + 1, "limit of 1,024 MiB"), (2**30, "over 1 MiB")])
def test_a_huge_file_or_line_is_refused_under_a_memory_cap(size, said):
    with Path("huge").open("wb") as file:
        file.truncate(size)
    outcome = limited(resource.RLIMIT_AS, 200 * 2**20, "score", "truth.json", "huge")
    assert outcome.returncode == 2
    assert said in outcome.stderr


def test_a_full_disk_leaves_the_old_output_whole():
    Path("r.json").write_text("old")
    write_answers(Path("p"), ["merge"])
    outcome = limited(resource.RLIMIT_FSIZE, 100, "score", "truth.json", "p", "--out", "r.json")
    assert outcome.returncode == 2
    assert "cannot be written" in outcome.stderr
    assert Path("r.json").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["p", "r.json", "truth.json"]


def test_a_kill_in_mid_write_leaves_the_old_output_whole():
    Path("r.json").write_text("old")
    assert subprocess.run([sys.executable, "-c", KILLED_IN_MID_WRITE], check=False).returncode == -9
    assert Path("r.json").read_text() == "old"
