"""`snapshot.json`: the questions, each as it stood when its PR was frozen."""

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


class Task(Format):
    """`availableLabels` is not stored. It is filled in for the agent, from the snapshot's vocabulary."""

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


class Snapshot(Format, kw_only=True):
    """`vocabulary` says, for each repository, when a person first put each label on.

    `repos` is written only when there are several repositories, and `repoFullName` is then the first of them.
    """

    schema_version: FormatVersion
    repo_full_name: str
    repos: list[str] = []
    horizon_days: int
    snapshot_checksum: str
    vocabulary: dict[str, dict[str, datetime]] | None = None
    tasks: list[Task]

    def repositories(self) -> list[str]:
        """Return every repository of the benchmark, in order, whether there is one or several."""
        return self.repos or [self.repo_full_name]

    def checksum(self) -> str:
        """The checksum of the file that this snapshot would be written as."""
        return checksum_of(msgspec.to_builtins(msgspec.structs.replace(self, tasks=[])), self.tasks)

    def available_labels(self, task: Task) -> list[str] | None:
        """Return the labels that were in use before a task's instant, or None if the snapshot has no vocabulary."""
        if self.vocabulary is None:
            return None
        first_used = self.vocabulary.get(repo_of(task.work_unit_id), {})
        return [name for name, at in first_used.items() if at < task.frozen_at]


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
