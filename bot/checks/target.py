"""What is under review: a pull request's head, or a merge group."""

import re
from collections.abc import Iterable, Iterator
from typing import Final

from msgspec import Struct

from bot.formats.run import RunRecord
from bot.github.repository import Repository
from bot.github.types import PullRequest, Run

_QUEUE_BRANCH: Final = re.compile(
    r"(?:refs/heads/)?gh-readonly-queue/(?P<branch>.+)/pr-(?P<number>\d+)-(?P<base_sha>[0-9a-f]{40})"
)
_LONGEST_QUEUE: Final = 100


class Target(Struct):
    """`number` is the PR, or the last PR of a merge group."""

    number: int | None
    head_sha: str
    base_branch: str
    base_sha: str
    is_group: bool = False

    @classmethod
    def of(cls, pull: PullRequest, base_sha: str = "") -> "Target":
        return cls(pull.number, pull.head.sha, pull.base.ref, base_sha or pull.base.sha)


def is_on_branch(repo: Repository, sha: str, branch: str, oldest: str) -> bool:
    """Say whether a commit is in the branch's history, and no further back in it than `oldest`."""
    return repo.contains(branch, sha) and (sha == oldest or not repo.contains(oldest, sha))


def _oldest_base(repo: Repository, target: Target, run: Run) -> str:
    """Return the oldest commit that the run can have been tested on.

    A manual run starts from the merge base. A fork could choose that by branching from an old commit, so its run is
    held to the PR's base commit, if that was pushed before the run began.
    """
    if run.is_fork and run.created_at:
        for other in repo.newest_runs(target.base_sha, target.base_branch):
            if other.event == "push" and other.created_at and other.created_at < run.created_at:
                return target.base_sha
    return repo.merge_base(target.base_sha, target.head_sha)


def has_base(repo: Repository, target: Target, record: RunRecord, run: Run) -> bool:
    """Say whether the target has the base that a run's record names. A merge group's base never changes."""
    if record.base_branch not in ("", target.base_branch):
        return False
    if target.is_group or record.base_sha in ("", target.base_sha):
        return True
    return is_on_branch(repo, record.base_sha, target.base_branch, _oldest_base(repo, target, run))


def parse_queue_branch(ref: str, head_sha: str) -> Target | None:
    """Read a merge group from the name of its branch, which is the only place where GitHub names its PR."""
    match = _QUEUE_BRANCH.fullmatch(ref)
    if match is None:
        return None
    return Target(int(match["number"]), head_sha, match["branch"], match["base_sha"], is_group=True)


def find_group(runs: Iterable[Run]) -> Target | None:
    """Return the merge group that one of these runs tested, if there is one."""
    for run in runs:
        if run.event == "merge_group" and (group := parse_queue_branch(run.head_branch or "", run.head_sha)):
            return group
    return None


def pulls_in_group(repo: Repository, group: Target) -> Iterator[PullRequest]:
    """Yield the group's own PR, and then those ahead of it that are still in the queue."""
    current: Target | None = group
    for _ in range(_LONGEST_QUEUE):
        if current is None or current.number is None:
            return
        pull = repo.pull(current.number)
        if pull.state != "open":
            return
        yield pull
        current = find_group(repo.runs(current.base_sha))
