"""A PR's code as it stood at an instant, from GitHub's comparison of two commits."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256
from threading import Lock, local
from typing import Final, Literal

from msgspec import Struct

from bot.errors import GitHubError, NotFoundError, OutageError
from bot.formats.snapshot import Change
from bot.github.client import Client
from bot.github.retry import retry_outages
from bot.github.types import Sha
from bot.history.rewind import head_at

MAX_DIFF_CHARACTERS: Final = 20_000
MAX_PATHS: Final = 100
_LEAST_FOR_A_FILE: Final = 2_000
_THREADS: Final = 6
_REQUESTS_A_MINUTE: Final = 850  # GitHub's secondary limit is 900.
_TOO_LARGE_STATUSES: Final = (422, 500)
_MOST_FAILURES_IN_A_ROW: Final = 20

# The change, or why there is none.
Found = Change | Literal["lost", "too large"]


class Wanted(Struct, frozen=True):
    """The change at `at`, given a later `tip` that descends from it."""

    base: str
    tip: str
    at: datetime


class _Signature(Struct):
    date: datetime


class _Detail(Struct):
    committer: _Signature


class _Commit(Struct):
    sha: str
    commit: _Detail
    parents: list[Sha]


class _File(Struct):
    filename: str
    previous_filename: str | None = None
    patch: str = ""


class _Comparison(Struct):
    merge_base_commit: Sha
    commits: list[_Commit]
    files: list[_File] = []


def _own_commits(comparison: _Comparison, tip: str) -> list[tuple[str, datetime]]:
    """The first-parent line up to `tip`, which leaves out whatever was merged into the PR."""
    by_sha = {commit.sha: commit for commit in comparison.commits}
    line = []
    commit = by_sha.get(tip)
    while commit is not None:
        line.append((commit.sha, commit.commit.committer.date))
        commit = by_sha.get(commit.parents[0].sha) if commit.parents else None
    return line[::-1]


def _to_change(comparison: _Comparison, head: str) -> Change:
    files = comparison.files
    parts = [f"--- a/{file.previous_filename or file.filename}\n+++ b/{file.filename}\n{file.patch}" for file in files]
    diff = whole = "".join(f"{part}\n" for part in parts)
    if len(whole) > MAX_DIFF_CHARACTERS:  # One large file must not crowd out the rest.
        share = max(_LEAST_FOR_A_FILE, MAX_DIFF_CHARACTERS // len(parts))
        diff = "".join(f"{part[:share]}\n" for part in parts)[:MAX_DIFF_CHARACTERS]
    return Change(
        base=comparison.merge_base_commit.sha,
        head=head,
        paths=[file.filename for file in files[:MAX_PATHS]],
        truncated=diff != whole or len(files) > MAX_PATHS,
        diff_checksum=sha256(diff.encode()).hexdigest(),
        diff=diff,
    )


class Pace:
    """Lets at most `most` requests start in any minute, across all threads."""

    def __init__(self, most: int) -> None:
        self._starts: deque[float] = deque(maxlen=most)
        self._lock = Lock()

    def wait_for_turn(self) -> None:
        with self._lock:
            now = time.monotonic()
            is_full = len(self._starts) == self._starts.maxlen
            start = max(now, self._starts[0] + 60) if is_full else now
            self._starts.append(start)
        time.sleep(start - now)


class ChangeReader:
    """Reads several changes at a time, within GitHub's secondary rate limits."""

    def __init__(self, client: Client, repo: str) -> None:
        self._client = client
        self._repo = repo
        self._pace = Pace(_REQUESTS_A_MINUTE)
        self._thread = local()
        self._failures_in_a_row = 0

    @contextmanager
    def reading(self, wanted: Iterable[Wanted]) -> Iterator[Iterator[tuple[Wanted, Found]]]:
        """Give the changes as they arrive. Leaving the block cancels the requests that have not begun."""
        pool = ThreadPoolExecutor(_THREADS, initializer=self._connect)
        try:
            futures = {pool.submit(self._read, one): one for one in wanted}
            yield ((futures[future], self._unless_outage(future.result())) for future in as_completed(futures))
        finally:
            pool.shutdown(cancel_futures=True)

    def _connect(self) -> None:
        self._thread.client = self._client.for_another_thread()

    def _unless_outage(self, found: Found) -> Found:
        """An outage gets the same answer as a diff that is too large, but for every PR."""
        self._failures_in_a_row = self._failures_in_a_row + 1 if found == "too large" else 0
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise OutageError(
                f"GitHub failed to give {_MOST_FAILURES_IN_A_ROW} diffs in a row. Try again when it has recovered, "
                "or leave out --diffs. What was read is kept for the next run."
            )
        return found

    def _compare(self, base: str, head: str) -> _Comparison:
        client: Client = self._thread.client

        def ask() -> _Comparison:
            self._pace.wait_for_turn()
            return client.send("GET", f"/repos/{self._repo}/compare/{base}...{head}", retry=False).parse(_Comparison)

        return retry_outages(ask)

    def _read(self, wanted: Wanted) -> Found:
        try:
            comparison = self._compare(wanted.base, wanted.tip)
            head = head_at(_own_commits(comparison, wanted.tip), wanted.at)
            if head is None:
                return "lost"
            if head != wanted.tip:
                comparison = self._compare(wanted.base, head)
        except NotFoundError:
            return "lost"
        except GitHubError as error:
            if error.status in _TOO_LARGE_STATUSES:
                return "too large"
            raise
        return _to_change(comparison, head)
