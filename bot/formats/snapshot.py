"""`snapshot.json`: the questions, each as it stood when its PR was frozen."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import sha256

import msgspec

from bot.formats.base import Format, FormatVersion, Id, Sha256


class Change(Format):
    """A PR's code at its instant. The diff is stored beside the snapshot and filled in for the agent."""

    base: str
    head: str
    paths: list[str]
    truncated: bool
    diff_checksum: Sha256
    diff: str | None = None


class Task(Format):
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


class Snapshot(Format):
    schema_version: FormatVersion
    repo_full_name: str
    horizon_days: int
    snapshot_checksum: str
    tasks: list[Task]

    def checksum(self) -> str:
        """The checksum of the file that this snapshot would be written as."""
        keys = self.__struct_encode_fields__
        return checksum_of(dict(zip(keys, msgspec.structs.astuple(self), strict=True)), self.tasks)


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
