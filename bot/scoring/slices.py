"""Where an agent is weak: how it does on groups of PRs that share an author kind, a period, a label or a repository."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from msgspec import Struct

from bot.formats.base import ACTIONS, Answer, repo_of
from bot.formats.result import Unit

# The accuracy of fewer PRs than this says too little to call a slice weak.
SMALLEST_TO_RANK: Final = 10

# A PR's truth, the baseline's answer if the two sides were compared on it, and the candidate's answer.
_Cell = tuple[Answer, Answer | None, Answer]


class Rates(Struct):
    """`accuracy` is over the PRs that got an action for an answer, and is None if none did."""

    accuracy: float | None
    coverage: float


class Slice(Struct, kw_only=True):
    """Where `compared` of its `prs` have an answer from the baseline, both sides' rates are over those alone."""

    name: str
    prs: int
    compared: int
    baseline: Rates | None
    candidate: Rates


def slices_of(unit: Unit, *, by_repository: bool = False) -> list[str]:
    """Name the slices that a PR belongs to. Without its task, only its repository is known."""
    names = [f"repository: {repo_of(unit.work_unit_id)}"] if by_repository else []
    facts = unit.facts
    if facts is None:
        return names
    quarter = (facts.frozen_on.month + 2) // 3
    names.append("first-time authors" if facts.first_time_author else "returning authors")
    names.append(f"period: {facts.frozen_on.year} Q{quarter}")
    for label in dict.fromkeys(facts.labels):
        names.append(f"label: {label}")
    return names


def _rates(counts: list[tuple[Answer, Answer, int]]) -> Rates:
    """Each entry is a truth, an answer, and how many PRs had the two."""
    prs = sum(count for _, _, count in counts)
    decided = sum(count for _, answer, count in counts if answer in ACTIONS)
    right = sum(count for truth, answer, count in counts if answer == truth)
    return Rates(accuracy=right / decided if decided else None, coverage=decided / prs)


def _measure(name: str, cells: Counter[_Cell]) -> Slice:
    baseline = [(truth, old, count) for (truth, old, _), count in cells.items() if old]
    candidate = [(truth, new, count) for (truth, old, new), count in cells.items() if old or not baseline]
    return Slice(
        name=name,
        prs=cells.total(),
        compared=sum(count for _, _, count in baseline),
        baseline=_rates(baseline) if baseline else None,
        candidate=_rates(candidate),
    )


def _weakness(one: Slice) -> tuple[bool, float, int, str]:
    is_small = (one.compared or one.prs) < SMALLEST_TO_RANK
    return is_small, one.candidate.accuracy or 0, -one.prs, one.name


def measure_slices(pulls: Iterable[tuple[Sequence[str], Answer | None, Unit]]) -> list[Slice]:
    """Return every slice, the least accurate first, and those that are too small to rank last.

    Each PR comes as the names of its slices, the baseline's answer if it was compared, and the candidate's unit.
    """
    cells: defaultdict[str, Counter[_Cell]] = defaultdict(Counter)
    for names, old_answer, unit in pulls:
        for name in names:
            cells[name][unit.truth, old_answer, unit.answer] += 1
    return sorted((_measure(name, counts) for name, counts in cells.items()), key=_weakness)
