"""What it costs to lay a replayed agent's folder, against a fresh shallow clone, on a synthetic repository."""

import random
import subprocess
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import header, row
from support.builders import at, pull
from support.commits import Commits
from support.replay import history_of, session_of

from bot.history.timeline import Revision
from bot.replay.code.folders import Folders
from bot.replay.code.store import GitCode

TASKS, FILES_A_COMMIT = 40, 10


def milliseconds_to_lay(folders, session):
    start = time.perf_counter()
    with folders.lay(session):
        return (time.perf_counter() - start) * 1000


def measure(scratch, count):
    chance, store = random.Random(1), Commits(scratch / "store")
    paths = [f"part{number % 10}/folder{number % 200}/file{number}.c" for number in range(count)]
    sha, pulls = store.root, []
    for number in range(1, TASKS + 1):
        changed = chance.sample(paths, FILES_A_COMMIT) if pulls else paths
        sha = store.add(sha, at(1), {path: chance.randbytes(2000).hex() for path in changed})
        pulls.append(pull(number=number, revisions=[Revision(at(1), sha, sha)]))
    start = time.perf_counter()
    subprocess.run(
        ["git", "clone", "-q", "--depth=1", "-b", sha[:12], store.folder.as_uri(), scratch / "clone"], check=True
    )
    clone = (time.perf_counter() - start) * 1000
    code = GitCode(store.folder, history_of(*pulls))
    sessions = [session_of(*pulls, number=one.number, code=code) for one in pulls]
    with closing(Folders(code, {})) as folders:
        first, *in_order = [milliseconds_to_lay(folders, session) for session in sessions]
        shuffled = [milliseconds_to_lay(folders, session) for session in chance.sample(sessions, TASKS)]
    return [f"{taken:.0f}" for taken in (clone, first, median(in_order), median(shuffled))]


if __name__ == "__main__":
    header("Files", "Shallow clone, ms", "First task, ms", "In order, ms", "Shuffled, ms")
    for count in (200, 3000):
        with TemporaryDirectory() as scratch:
            row(count, *measure(Path(scratch), count))
