"""`snapshot.json`: the questions, each as it stood when its PR was frozen."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import sha256
from typing import Literal

import msgspec

from bot.formats.base import Format, FormatVersion, Id, Sha256, repo_of

Role = Literal["maintainer", "contributor", "first-timer"]


class Change(Format):
    """A PR's code at its instant. The diff is stored beside the snapshot and filled in for the agent."""

    base: str
    head: str
    paths: list[str]
    truncated: bool
    diff_checksum: Sha256
    diff: str | None = None


class Size(Format):
    """The size of a whole change, even if its diff is cut short. `additions` and `deletions` count lines."""

    commits: int
    files: int
    additions: int
    deletions: int


class LinkedIssue(Format):
    """An issue that the PR's body says it closes, as it stood. A long body is cut."""

    number: int
    title: str
    is_open: bool
    labels: list[str]
    body: str


class SimilarPull(Format):
    """Another PR that was open, with the title that it had."""

    number: int
    title: str
    has_same_author: bool


class Task(Format):
    """`availableLabels` is not stored. It is filled in for the agent, from the snapshot's vocabulary.

    Format versions 1 and 2 lack the fields from `authorRole` on.
    """

    work_unit_id: Id
    number: int
    frozen_at: datetime
    title: str
    body: str | None
    author_login: str
    labels: list[str]
    author_merged_count: int
    author_closed_count: int
    change: Change | None = None
    available_labels: list[str] | None = None
    author_role: Role | None = None
    author_account_age_days: int | None = None
    base_branch: str | None = None
    head_branch: str | None = None
    size: Size | None = None
    commit_messages: list[str] | None = None
    linked_issues: list[LinkedIssue] | None = None
    similar_pulls: list[SimilarPull] | None = None


class Snapshot(Format, kw_only=True):
    """`vocabulary` has each repository's labels, with the instants at which they came into use and left it, in turn.

    Format version 2 has only the first instant, in place of the list.

    `repos` is written only when there are several repositories, and `repoFullName` is then the first of them.
    """

    schema_version: FormatVersion
    repo_full_name: str
    repos: list[str] = []
    horizon_days: int
    snapshot_checksum: str
    vocabulary: dict[str, dict[str, datetime | list[datetime]]] | None = None
    tasks: list[Task]

    def repositories(self) -> list[str]:
        """Return every repository of the benchmark, in order, whether there is one or several."""
        return self.repos or [self.repo_full_name]

    def checksum(self) -> str:
        """The checksum of the file that this snapshot would be written as."""
        return checksum_of(msgspec.to_builtins(msgspec.structs.replace(self, tasks=[])), self.tasks)

    def available_labels(self, task: Task) -> list[str] | None:
        """Return the labels that were in use at a task's instant, or None if the snapshot has no vocabulary."""
        if self.vocabulary is None:
            return None
        labels = self.vocabulary.get(repo_of(task.work_unit_id), {})
        return [name for name, turns in labels.items() if _is_in_use(turns, task.frozen_at)]


def _is_in_use(turns: datetime | list[datetime], at: datetime) -> bool:
    return bisect_left(turns, at) % 2 == 1 if isinstance(turns, list) else turns < at


def checksum_of(document: Mapping[str, object], tasks: Iterable[object]) -> str:
    """SHA-256 of a snapshot's canonical JSON (sorted keys, no spaces, UTF-8) without the checksum itself.

    The tasks are given apart from the rest of the document, so that only one at a time needs to be in memory.
    """
    encode = msgspec.json.Encoder(order="sorted").encode
    content = {key: value for key, value in document.items() if key != "snapshotChecksum"}
    gap = b"\0"  # Marks the place of the tasks. JSON never holds this byte.
    content["tasks"] = [msgspec.Raw(gap)]
    before, after = encode(content).split(gap)
    digest = sha256(before)
    for index, task in enumerate(tasks):
        if index > 0:
            digest.update(b",")
        digest.update(encode(task))
    digest.update(after)
    return digest.hexdigest()
