"""Times replay's search on a large history: `python benchmarks/search.py ARCHIVE`.

ARCHIVE is the unpacked archive of bitcoin/bitcoin, and today's bodies stand in for the earlier ones. A query's first
run builds the fields that no earlier query needed. Later runs are at other instants, and each session has a write
of its own.
"""

import resource
import sys
import time
from pathlib import Path
from statistics import median

from common import header, row

from bot.formats.config import Config
from bot.replay.search.index import SearchIndex
from bot.replay.session import Replayed, Session
from bot.sources.archive import read_archive

QUERIES = [
    "is:pr is:open",
    "is:pr sort:updated-desc",
    "is:pr is:merged author:user1 -label:Docs created:>2020-01-01",
    "( wallet fee estimation ) in:title is:pr",
    '"memory leak" OR deadlock in:title,body',
    "fix wallet crash on startup",
    "the",
    "involves:user1 comments:>10 review:approved",
    "linked:issue draft:false base:master no:assignee",
]


def peak_mib():
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def seconds(work):
    """The processor's time, which other work on the machine does not add to."""
    start = time.process_time()
    work()
    return time.process_time() - start


def main(folder):
    history = read_archive(folder, "bitcoin/bitcoin")
    for item in history.by_number.values():
        item.edits = []
    replayed = Replayed(history, Config(), SearchIndex(history))
    sessions = [Session(replayed, pull.number, pull.created_at, history.captured_at) for pull in history.pulls[-9:]]
    for session in sessions:
        session.add_comment(session.number, "Thanks!")
    scan = seconds(lambda: sum(1 for _ in sessions[0].past.items()))
    print(f"{len(history.pulls):,} PRs and {len(history.issues):,} issues take {peak_mib()} MiB without the index.")
    print(f"Rewinding them all, as a search without an index must, takes {scan:.2f} s.")
    header("query", "matches", "first, s", "later, ms", "times faster than rewinding", "peak MiB")
    for query in QUERIES:
        first, *later = [seconds(lambda s=session, q=query: replayed.index.search(s, q)) for session in sessions]
        matches, usual = len(replayed.index.search(sessions[0], query)), median(later)
        row(f"`{query}`", matches, f"{first:.2f}", f"{usual * 1000:.1f}", round(scan / usual), peak_mib())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
