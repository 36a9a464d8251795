"""Reads commits and diffs from a git directory, many to a process."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Final, Literal, NamedTuple, TypeVar

from bot.clones.command import SHA, GitError, init_borrowing, run_git
from bot.history.ancestry import Ancestry
from bot.history.timeline import ChangedFile, Commit

T = TypeVar("T")

_DIFF_TREE: Final = ("diff-tree", "--stdin", "--always", "-r", "--find-renames", "-l1000")
_STATUSES: Final[dict[str, Literal["added", "removed", "renamed"]]] = {"A": "added", "D": "removed", "R": "renamed"}


class Span(NamedTuple):
    base: str
    head: str


def _sparing_failures(read: Callable[[list[Span]], list[T]], spans: list[Span]) -> dict[Span, T]:
    """Git stops at the first file that it lacks, so a batch that fails is halved until that span is alone."""
    try:
        return dict(zip(spans, read(spans), strict=True))
    except GitError:
        if len(spans) <= 1:
            return {}
        middle = len(spans) // 2
        return _sparing_failures(read, spans[:middle]) | _sparing_failures(read, spans[middle:])


def _parse_files(output: bytes) -> list[list[ChangedFile]]:
    """For each commit, git prints its id, then every file's status, and then every file's counts."""
    fields = iter(output.decode(errors="replace").split("\0")[:-1])
    listings: list[list[ChangedFile]] = []
    statuses: dict[str, str] = {}
    for field in fields:
        if SHA.fullmatch(field):
            listings.append([])
        elif field.startswith(":"):
            status, path = field.split()[-1][0], next(fields)
            statuses[next(fields) if status == "R" else path] = status
        else:
            added, deleted, path = field.split("\t", 2)
            previous, path = (None, path) if path else (next(fields), next(fields))
            additions, deletions = (0, 0) if added == "-" else (int(added), int(deleted))
            kind = _STATUSES.get(statuses[path])
            listings[-1].append(ChangedFile(path, kind or "modified", additions, deletions, previous))
    return listings


class Objects:
    """Made by `open_objects`."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def ancestry(self, tips: Collection[str]) -> Ancestry:
        """Return the graph below those of these commits that are there."""
        arguments = "rev-list", "--ignore-missing", "--topo-order", "--reverse", "--timestamp", "--parents", "--stdin"
        ancestry = Ancestry()
        for line in run_git(self._directory, *arguments, lines=filter(SHA.fullmatch, tips)).decode().splitlines():
            stamp, sha, *parents = line.split()
            ancestry.add(sha, int(stamp), parents)
        return ancestry

    def commits(self, shas: Collection[str]) -> dict[str, Commit]:
        if not shas:
            return {}
        arguments = "log", "--no-walk", "--stdin", "-z", "--format=%H%n%ct%n%an%n%B"
        commits = {}
        for record in run_git(self._directory, *arguments, lines=shas).decode(errors="replace").split("\0")[:-1]:
            sha, stamp, name, message = record.split("\n", 3)
            commits[sha] = Commit(sha, datetime.fromtimestamp(int(stamp or 0), UTC), name, message.rstrip("\n"))
        return commits

    def files(self, spans: Collection[Span]) -> dict[Span, list[ChangedFile]]:
        """A span whose files cannot be read is absent."""

        def read(batch: list[Span]) -> list[list[ChangedFile]]:
            lines = (f"{span.head} {span.base}" for span in batch)
            return _parse_files(run_git(self._directory, *_DIFF_TREE, "--raw", "--numstat", "-z", lines=lines))

        return _sparing_failures(read, sorted(spans))

    def patches(self, spans: list[Span], longest: int) -> Iterator[list[str]]:
        """Yield each span's patches, one for each file. A patch is cut off soon after `longest` characters."""
        with TemporaryFile() as output:
            lines = (f"{span.head} {span.base}" for span in spans)
            run_git(self._directory, *_DIFF_TREE, "--patch", lines=lines, output=output)
            output.seek(0)
            patches: list[str] | None = None
            for line in (raw.decode(errors="replace") for raw in output):
                if SHA.match(line):  # Every line of a patch starts with a mark or a word.
                    if patches is not None:
                        yield patches
                    patches = []
                elif patches is not None and line.startswith("diff --git "):
                    patches.append(line)
                # The ids in an index line grow longer as the repository does.
                elif patches and len(patches[-1]) <= longest and not line.startswith("index "):
                    patches[-1] += line[: longest + 1]
            if patches is not None:
                yield patches


@contextmanager
def open_objects(directory: Path) -> Iterator[Objects]:
    with TemporaryDirectory() as scratch:
        init_borrowing(Path(scratch), directory)
        yield Objects(Path(scratch))
