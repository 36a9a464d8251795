import resource
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.json import encode
from support.builders import truth_of, write_answers
from support.outside import PARETOBOT

from bot.errors import InputError
from bot.storage.disk import MIB, read_bytes, write_text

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


def test_a_full_disk_leaves_the_old_output_whole(cli):
    cli("score", "truth.json", write_answers(Path("p"), ["merge"]), "--out", "r.json")
    old = Path("r.json").read_text()
    outcome = limited(resource.RLIMIT_FSIZE, 100, "score", "truth.json", "p", "--out", "r.json")
    assert outcome.returncode == 2
    assert "cannot be written" in outcome.stderr
    assert Path("r.json").read_text() == old
    assert sorted(path.name for path in Path().iterdir()) == ["p", "r.json", "truth.json"]


def test_a_kill_in_mid_write_leaves_the_old_output_whole():
    Path("r.json").write_text("old")
    assert subprocess.run([sys.executable, "-c", KILLED_IN_MID_WRITE], check=False).returncode == -9
    assert Path("r.json").read_text() == "old"


def test_git_sees_nothing_of_a_killed_write():
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run([sys.executable, "-c", KILLED_IN_MID_WRITE], check=False)
    assert subprocess.check_output(["git", "status", "--porcelain", "-uall"], text=True) == "?? truth.json\n"


def test_the_next_write_removes_what_a_kill_left():
    subprocess.run([sys.executable, "-c", KILLED_IN_MID_WRITE], check=False)
    write_text(Path("r.json"), "new")
    assert sorted(path.name for path in Path().iterdir()) == ["r.json", "truth.json"]


TERMINATED_BETWEEN_MOVES = """
import os, signal
from pathlib import Path
from bot.storage.disk import write_files

def replace(source, target):
    os.replace(source, target)
    signal.raise_signal(signal.SIGTERM)

Path.replace = replace
write_files({Path("a"): [b"new"], Path("b"): [b"new"]})
"""


def test_sigterm_waits_until_every_file_is_in_place():
    assert subprocess.run([sys.executable, "-c", TERMINATED_BETWEEN_MOVES], check=False).returncode == -15
    assert sorted(path.name for path in Path().iterdir()) == ["a", "b", "truth.json"]


def test_a_replaced_file_keeps_its_permissions():
    Path("r.json").touch(0o600)
    write_text(Path("r.json"), "new")
    assert Path("r.json").stat().st_mode & 0o777 == 0o600
