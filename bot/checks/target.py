"""What is under review: a pull request's head, or a merge group."""

import re
from collections.abc import Iterable, Iterator
from typing import Final

from msgspec import Struct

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
