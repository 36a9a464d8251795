"""What a first `snapshot` of a large synthetic repository costs on GitHub, and what a month's refresh adds to git.

Time is simulated, at the costs that `tests/support/graphql.py` states, plus a round trip for each request. GitHub
allows 60 s of computing a minute, so sending requests side by side could save only the round trips and one minute.
The last column is a checksum of the tasks, the truths and the stored history, to compare releases by.

Usage: first_snapshot.py [PRS ...]
"""

import subprocess
import sys
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import msgspec
from click.testing import CliRunner
from common import header, row
from support.github import FakeGitHub
from support.graphql import FakeGraphQL
from support.serving import mounted

from bot.cli import main
from bot.storage.benchmark import read_truth
from bot.storage.history import read_histories

NOW = datetime(2026, 1, 1, tzinfo=UTC)
YEARS, MONTH = timedelta(days=3650), timedelta(days=30)
ROUND_TRIP_SECONDS = 0.1
GOAL_MINUTES = {20_000: 10, 100_000: 45}


def stamp(at):
    return at.strftime("%Y-%m-%dT%H:%M:%SZ")


def user(login):
    return {"login": login, "type": "User"}


def synthetic_item(number, opened, now):
    """Every third item is an issue. Four in five PRs are merged, and half come from 50 regulars of their year."""
    random = Random(number)
    keeper = user(f"keeper{random.randrange(10)}")
    author = f"regular{opened.year * 10 + random.randrange(50)}" if random.random() < 0.5 else f"guest{number // 5}"
    ended = opened + timedelta(days=random.expovariate(1 / 10) if random.random() < 0.98 else 9999)
    soon = stamp(min(now, opened + (min(ended, opened + timedelta(days=1)) - opened) / 2))
    text = " ".join(f"word{random.randrange(5000)}" for _ in range(80))
    raw = {"number": number, "title": text[:50], "body": text, "user": user(author), "created_at": stamp(opened)}
    raw["updated_at"] = stamp(ended) if ended < now else soon
    events = [
        {"event": "labeled", "created_at": soon, "actor": keeper, "label": {"name": f"area{random.randrange(20)}"}},
        {"event": "commented", "created_at": soon, "user": keeper, "body": text[:200]},
    ]
    if ended < now:
        raw["closed_at"] = stamp(ended)
        events.append({"event": "closed", "created_at": stamp(ended), "actor": keeper})
    if number % 3 == 0:
        return {"issue": raw, "events": events}
    state = "changes_requested" if random.random() < 0.1 else "approved"
    review = {"event": "reviewed", "id": 1, "submitted_at": soon, "state": state, "author_association": "MEMBER"}
    raw |= {"base": {"sha": "base", "ref": "main"}, "head": {"sha": "head", "ref": f"topic{number}"}}
    if random.random() < 0.1:
        raw["body"] += f"\n\nFixes #{3 * random.randrange(number // 3 + 1)}"
    if random.random() < 0.8 and ended < now:
        raw |= {"merged_at": stamp(ended), "merged_by": keeper}
    return {"pull": raw, "events": [*events, review | {"user": keeper}]}


class LargeRepository(FakeGraphQL):
    """It gains `pulls` PRs in the ten years before NOW, at an even rate, and is shown as it stands at `now`."""

    def __init__(self, pulls, now):
        step, start = YEARS / (pulls * 1.5), NOW - YEARS
        numbers = range(1, round((now - start) / step) + 1)
        items = (synthetic_item(number, start + (number - 1) * step, now) for number in numbers)
        super().__init__(items, format_datetime(now, usegmt=True))
        self.ordered = cache(self.ordered)
        self.most_points = sys.maxsize  # The busiest hour is reported instead.
        self.spending = []
        self.before = lambda _: self.spending.append((self.elapsed(), self.points))

    def elapsed(self):
        return self.seconds + ROUND_TRIP_SECONDS * len(self.calls)

    def points_in_busiest_hour(self):
        spending = [*self.spending, (self.elapsed(), self.points)]
        return max(points - spending[bisect_left(spending, (at - 3600,))][1] for at, points in spending)


def snapshot(api, folder):
    """Return what the command printed to standard error."""
    arguments = ["snapshot", "acme/widgets", "--no-diffs", "--out", folder / "git/b", "--cache-dir", folder / "cache"]
    with mounted(FakeGitHub()) as github:
        github.graphql = api
        outcome = CliRunner().invoke(main, list(map(str, arguments)), env={"GITHUB_TOKEN": "personal"})
    assert outcome.exit_code == 0, outcome.output
    return outcome.stderr


def packed_megabytes_after_commit(repository):
    git = ["git", "-C", repository, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.test"]
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Snapshot"], ["repack", "-adf"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return sum(path.stat().st_size for path in repository.glob(".git/objects/pack/*.pack")) / 1e6


def content_checksum(benchmark):
    truth = read_truth(benchmark)
    content = [truth.snapshot_ref, truth.truths, read_histories(benchmark, truth.snapshot_ref)]
    return sha256(msgspec.json.encode(content)).hexdigest()[:8]


def measure(pulls, folder):
    first, benchmark = LargeRepository(pulls, NOW), folder / "git/b"
    estimate = snapshot(first, folder).partition("roughly ")[2].partition(" ")[0]
    checksum = content_checksum(benchmark)
    largest = max(path.stat().st_size for path in benchmark.rglob("*")) / 1e6
    packed = packed_megabytes_after_commit(folder / "git")
    refresh = LargeRepository(pulls, NOW + MONTH)
    snapshot(refresh, folder)
    added = packed_megabytes_after_commit(folder / "git") - packed
    minutes = f"{first.elapsed() / 60:.1f}", GOAL_MINUTES.get(pulls, ""), estimate, f"{refresh.elapsed() / 60:.1f}"
    traffic = len(first.calls), first.timeouts, first.points_in_busiest_hour()
    row(f"{pulls:,}", *minutes, *traffic, f"{largest:.1f}", f"{packed:.1f}", f"{added:.2f}", checksum)


if __name__ == "__main__":
    header(
        *("PRs", "Minutes", "Goal", "Estimate", "Refresh, minutes", "Requests", "Timeouts", "Points in an hour"),
        *("Largest file, MB", "In git, MB", "A refresh adds, MB", "Content"),
    )
    for size in map(int, sys.argv[1:] or GOAL_MINUTES):
        with TemporaryDirectory() as temporary:
            measure(size, Path(temporary))
