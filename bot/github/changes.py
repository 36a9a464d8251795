"""A PR's code as it stood at an instant, from GitHub's comparison of two commits."""

from datetime import datetime
from hashlib import sha256
from typing import Final

from msgspec import Struct

from bot.errors import NotFoundError
from bot.formats.snapshot import Change
from bot.github.client import Client
from bot.github.types import Sha
from bot.history.rewind import head_at

MAX_DIFF_CHARACTERS: Final = 20_000
MAX_PATHS: Final = 100
_LEAST_FOR_A_FILE: Final = 2_000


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


def fetch_change(client: Client, repo: str, base: str, tip: str, at: datetime) -> Change | None:
    """The change at `at`, given a later `tip` that descends from it. None when GitHub no longer has it."""
    try:
        comparison = client.get(f"/repos/{repo}/compare/{base}...{tip}", _Comparison)
        head = head_at(_own_commits(comparison, tip), at)
        if head is None:
            return None
        if head != tip:
            comparison = client.get(f"/repos/{repo}/compare/{base}...{head}", _Comparison)
    except NotFoundError:
        return None
    return _to_change(comparison, head)
