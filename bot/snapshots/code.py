"""Gives a benchmark its code, in the same way for an archive and for GitHub."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.clones.objects import Objects, Span, open_objects
from bot.formats.base import ACTIONS
from bot.formats.snapshot import Change
from bot.history.ancestry import Ancestry, Branch, Pointers, pointers_at
from bot.history.rewind import is_open_at, revision_at
from bot.history.select import Frozen
from bot.history.timeline import Pull, Revision, merged_at

MAX_DIFF_CHARACTERS: Final = 20_000
MAX_PATHS: Final = 100
_LEAST_FOR_A_FILE: Final = 2_000


class CodeSource(Struct):
    """`holding` returns a git directory with as many of these commits as can be had.

    With `is_required`, the PRs that lack their code are left out, however many they are. `replaces_code` says that
    the benchmark in place has code, which a failure of git must not take from it.
    """

    holding: Callable[[Collection[str]], Path]
    is_required: bool
    replaces_code: bool = False


class Code(Struct):
    """Both are keyed by PR number. `changes` has those of the tasks whose code is known, each with its diff."""

    revisions: dict[int, list[Revision]] = {}
    changes: dict[int, Change] = {}


def _stretches(pull: Pull, instants: list[datetime]) -> Iterator[tuple[list[datetime], Pointers | None]]:
    """Split the instants of the PR's life where something happened to it, and yield each stretch with its pointers.

    A PR has none while it is not open, and the first instant then stands for the whole stretch.
    """
    moments = {
        pull.created_at,
        merged_at(pull),
        *(one.at for one in pull.events),
        *(one.at for one in pull.force_pushes),
    }
    starts = {bisect_left(instants, moment) for moment in moments if moment and moment >= pull.created_at}
    for start, end in pairwise(sorted(starts | {len(instants)})):
        at = instants[start]
        yield (instants[start:end], pointers_at(pull, at)) if is_open_at(pull, at) else ([at], None)


def _branches(
    pull: Pull, instants: list[datetime], frozen_at: datetime | None, ancestry: Ancestry
) -> dict[datetime, Branch | None]:
    """Return the instants at which the PR's code differs from that at the one before, and the code from then on."""
    changes: dict[datetime, Branch | None] = {}
    last_head, last_branch = None, None
    for stretch, pointers in _stretches(pull, instants):
        for at in stretch:
            head = ancestry.head_at(pointers, at) if pointers else None
            if head != last_head or at == frozen_at:
                branch = ancestry.branch(pull.base, head, at) if head else None
                if branch != last_branch:
                    changes[at] = branch
                last_head, last_branch = head, branch
    return changes


def _revisions(branches: Mapping[int, dict[datetime, Branch | None]], objects: Objects) -> dict[int, list[Revision]]:
    known = {branch for changes in branches.values() for branch in changes.values() if branch}
    commits = objects.commits({sha for branch in known for sha in branch.commits})
    files = objects.files({Span(branch.base, branch.head) for branch in known})

    def revision(at: datetime, branch: Branch | None) -> Revision:
        if branch is None or (span := Span(branch.base, branch.head)) not in files:
            return Revision(at)
        return Revision(at, branch.base, branch.head, [commits[sha] for sha in branch.commits], files[span])

    return {number: [revision(*change) for change in changes.items()] for number, changes in branches.items()}


def _change(revision: Revision, patches: list[str]) -> Change:
    diff = whole = "".join(patches)
    if len(whole) > MAX_DIFF_CHARACTERS:  # One large file must not crowd out the rest.
        share = max(_LEAST_FOR_A_FILE, MAX_DIFF_CHARACTERS // len(patches))
        diff = "".join(patch[:share].removesuffix("\n") + "\n" for patch in patches)[:MAX_DIFF_CHARACTERS]
    return Change(
        base=revision.base,
        head=revision.head,
        paths=[file.path for file in revision.files[:MAX_PATHS]],
        truncated=diff != whole or len(revision.files) > MAX_PATHS,
        diff_checksum=sha256(diff.encode()).hexdigest(),
        diff=diff,
    )


def read_code(pulls: list[Pull], frozen_at: Mapping[int, datetime], source: CodeSource) -> Code:
    """Find the code of each PR that was open at a task's instant. `pulls` must still have today's pointers into git.

    `frozen_at` has the tasks' instants, by PR number.
    """
    instants = sorted(set(frozen_at.values()))
    wanted = {sha for pull in pulls for _, one in _stretches(pull, instants) if one for sha in (one.base, one.tip)}
    with open_objects(source.holding(wanted)) as objects:
        ancestry = objects.ancestry(wanted)
        branches = {pull.number: _branches(pull, instants, frozen_at.get(pull.number), ancestry) for pull in pulls}
        revisions = _revisions(branches, objects)
        tasks = [replace(pull, revisions=revisions[pull.number]) for pull in pulls if pull.number in frozen_at]
        standing = {pull.number: one for pull in tasks if (one := revision_at(pull, frozen_at[pull.number]))}
        patches = objects.patches([Span(one.base, one.head) for one in standing.values()], MAX_DIFF_CHARACTERS)
        changes = {number: _change(standing[number], one) for number, one in zip(standing, patches, strict=True)}
    return Code(revisions, changes)


def shares_by_action(lacking: list[Frozen], asked: list[Frozen]) -> str:
    """Say how many of each action's PRs are among `lacking`."""
    lost, totals = (
        Counter(item.settlement.decision.action if item.settlement.decision else "unresolved" for item in items)
        for items in (lacking, asked)
    )
    names = [name for name in (*ACTIONS, "unresolved") if totals[name]]
    return ", ".join(f"{name} {lost[name]:,} of {totals[name]:,} ({lost[name] / totals[name]:.0%})" for name in names)
