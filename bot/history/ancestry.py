"""The graph of a repository's commits, and where a PR's branch stood in it at an instant."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from heapq import heappop, heappush
from itertools import takewhile
from operator import attrgetter
from typing import Final, NamedTuple

from bot.history.timeline import Pull

_OF_HEAD: Final = 1
_OF_BASE: Final = 2


class _Node(NamedTuple):
    generation: int
    timestamp: int
    parents: Sequence[str]


class Branch(NamedTuple):
    """`commits` are those that `head` has over its merge base `base`, oldest first."""

    base: str
    head: str
    commits: tuple[str, ...]


class Pointers(NamedTuple):
    """`tip` is the head at an instant or descends from it. `pushed` is what the last force-push before then left."""

    base: str
    tip: str
    pushed: str


def pointers_at(pull: Pull, at: datetime) -> Pointers | None:
    """Return the commits from which the PR's code at the instant can be found, if the source names them.

    Where it does not say what the next force-push replaced, the last head that is known to have stood is the tip.
    """
    if any(event.kind == "retargeted" and event.at > at for event in pull.events):
        return None
    pushes = sorted(pull.force_pushes, key=attrgetter("at"))
    pushed = next((push.after for push in reversed(pushes) if push.at <= at), None) or ""
    tip = next((push.before for push in pushes if push.at > at), pull.head) or pushed
    return Pointers(pull.base, tip, pushed) if tip and pull.base else None


class Ancestry:
    def __init__(self) -> None:
        self._nodes: dict[str, _Node] = {}
        self._lines: dict[Pointers, list[str]] = {}

    def add(self, sha: str, timestamp: int, parents: Sequence[str]) -> None:
        """A commit's parents must be added before it."""
        generation = 1 + max((self._nodes[parent].generation for parent in parents), default=0)
        self._nodes[sha] = _Node(generation, timestamp, parents)

    def _first_parents(self, sha: str) -> Iterator[str]:
        yield sha
        while parents := self._nodes[sha].parents:
            sha = parents[0]
            yield sha

    def branch(self, base: str, head: str, at: datetime) -> Branch | None:
        """Compare a head with the base branch as it stood, so that nothing which landed later moves the merge base."""
        stamp = at.timestamp()
        stood = next((sha for sha in self._first_parents(base) if self._nodes[sha].timestamp <= stamp), None)
        marks: dict[str, int] = {}
        queue: list[tuple[int, str]] = []
        waiting: set[str] = set()  # The queued commits that only the head is known to reach.

        def mark(sha: str, sides: int) -> None:
            if sha not in marks:
                heappush(queue, (-self._nodes[sha].generation, sha))
            marks[sha] = marks.get(sha, 0) | sides
            if marks[sha] == _OF_HEAD:
                waiting.add(sha)
            else:
                waiting.discard(sha)

        if stood is None:
            return None
        mark(head, _OF_HEAD)
        mark(stood, _OF_BASE)
        merge_base, own = None, []
        while queue and (waiting or merge_base is None):
            _, sha = heappop(queue)
            if marks[sha] == _OF_HEAD:
                waiting.remove(sha)
                own.append(sha)
            elif marks[sha] == _OF_HEAD | _OF_BASE:
                merge_base = merge_base or sha
            for parent in self._nodes[sha].parents:
                mark(parent, marks[sha])
        return Branch(merge_base, head, tuple(reversed(own))) if merge_base and own else None

    def head_at(self, pointers: Pointers, at: datetime) -> str | None:
        """Return the PR's head at the instant, or None if it cannot be told. Ask for earlier instants first.

        A commit cannot have been pushed before it was made, nor before its parent, whatever its own date says.
        """
        if pointers.base not in self._nodes or pointers.tip not in self._nodes:
            return None
        if pointers not in self._lines:
            branch = self.branch(pointers.base, pointers.tip, at)
            own = set(branch.commits if branch else ())
            self._lines[pointers] = list(takewhile(own.__contains__, self._first_parents(pointers.tip)))[::-1]
        line, stamp = self._lines[pointers], at.timestamp()
        count = line.index(pointers.pushed) + 1 if pointers.pushed in line else 0
        while count < len(line) and self._nodes[line[count]].timestamp <= stamp:
            count += 1
        return line[count - 1] if count else None
