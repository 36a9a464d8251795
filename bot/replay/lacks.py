"""Finds out whether an agent reads a part of its own PR that the benchmark lacks, where no request shows it.

A GraphQL query names its fields and a diff has its own request, so the session sees those reads. But the event and a
REST reply hold the whole PR, and only the agent's code says which fields it looks at. So its own files are searched.
"""

import re
from collections.abc import Collection, Iterable
from typing import Final, Literal

from bot.history.rewind import revision_at
from bot.replay.session import Session

Part = Literal["body", "size", "patch"]

# A comment and an HTTP message have a body too.
_OTHER_OWNERS: Final = ("comment", "review", "req", "request", "res", "resp", "response", "document")
_NOT_OF_ANOTHER: Final = "".join(rf"(?<!\b{owner})(?<!\b{owner}\?)" for owner in _OTHER_OWNERS)


def _reads_of(field: str) -> list[str]:
    """Return patterns for the ways in which code reads a field. Setting one, as in `{body: text}`, matches none."""
    return [
        rf"{_NOT_OF_ANOTHER}\.{field}\b(?!\()",  # pr.body, and jq's .body
        rf"""{_NOT_OF_ANOTHER}(?:\[|\.get\()["']{field}["']""",  # pr["body"] and pr.get("body")
        rf"\b{field}\b[\w\s,:]{{0,200}}\}}\s*=[^=]",  # const { title, body } = pr
        rf"\bjq\b.{{0,200}}[{{,]\s*{field}\s*[,}}]",  # jq '{title, body}'
        rf"--json[ =][\w,]*\b{field}\b",
    ]


_WHOLE_EVENT: Final = r"(?i:toJSON)\(\s*github\.event(?:\.pull_request)?\s*\)"
# The code of someone else's action is not among the own files, so it may read the body. GitHub's own actions do not,
# and nor does one that sets up a tool.
_FOREIGN_ACTION: Final = r"""\buses:\s*["']?(?!actions/|\S*setup)[\w-]+/\S+@"""
_READS: Final[dict[Part, list[str]]] = {
    "body": [*_reads_of("body"), _WHOLE_EVENT, _FOREIGN_ACTION],
    "size": _reads_of("(?:additions|deletions|changed_files|changedFiles)"),
    "patch": [*_reads_of("patch"), r"\bgit diff\b"],
}


def find_parts_read(own_files: Iterable[bytes]) -> set[Part]:
    """Return the parts of a PR that an agent's code reads, given the content of each of its own files."""
    texts = [content.decode(errors="replace") for content in own_files]
    return {part for part, patterns in _READS.items() if any(map(re.compile("|".join(patterns)).search, texts))}


def note_lacked_parts(session: Session, parts: Collection[Part]) -> None:
    """Record in the trace which of these parts the benchmark lacks for the session's own PR."""
    pull = session.pull(session.number)
    if "body" in parts and pull.body is None:
        session.note_lacked(pull, "body")
    lacks_size = revision_at(pull, session.at) is None
    lacks_patch = lacks_size or session.replayed.code is None
    if ("size" in parts and lacks_size) or ("patch" in parts and lacks_patch):
        session.note_lacked(pull, "diff")
