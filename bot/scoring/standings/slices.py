"""Where an agent is weak: how it does on groups of PRs that share an author kind, a period, a label or a repository."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from msgspec import Struct

from bot.formats.base import repo_of
from bot.formats.result import Unit
from bot.label_names import distinct_labels, label_identity
from bot.scoring.binary import rate
from bot.scoring.rubric import Grade

# The accuracy of fewer PRs than this says too little to call a slice weak.
SMALLEST_TO_RANK: Final = 10

# The baseline's grade on a PR, if the two sides were compared on it, and the candidate's.
_Cell = tuple[Grade | None, Grade]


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
    for label in distinct_labels(facts.labels):
        names.append(f"label: {label}")
    return names


def dimension_of(name: str) -> str:
    """A PR is in at most one slice of a dimension. It can have many labels, so each of those is a dimension."""
    if name.startswith("label: "):
        return name
    return "authors" if name.endswith(" authors") else name.partition(":")[0]


def _rates(grades: Counter[Grade]) -> Rates:
    decided = grades["right"] + grades["wrong"]
    return Rates(accuracy=rate(grades["right"], decided), coverage=decided / grades.total())


def _measure(name: str, cells: Counter[_Cell]) -> Slice:
    is_compared = any(old for old, _ in cells)
    baseline: Counter[Grade] = Counter()
    candidate: Counter[Grade] = Counter()
    for (old, new), count in cells.items():
        if old:
            baseline[old] += count
        if old or not is_compared:
            candidate[new] += count
    return Slice(
        name=name,
        prs=cells.total(),
        compared=baseline.total(),
        baseline=_rates(baseline) if is_compared else None,
        candidate=_rates(candidate),
    )


def _weakness(one: Slice) -> tuple[bool, float, int, str]:
    is_small = (one.compared or one.prs) < SMALLEST_TO_RANK
    return is_small, one.candidate.accuracy or 0, -one.prs, one.name


def measure_slices(pulls: Iterable[tuple[Sequence[str], Grade | None, Grade]]) -> list[Slice]:
    """Return every slice, the least accurate first, and those that are too small to rank last.

    Each PR comes as the names of its slices, the baseline's grade if it was compared, and the candidate's.
    """
    cells: defaultdict[str, Counter[_Cell]] = defaultdict(Counter)
    spellings: dict[str, str] = {}
    for names, old, new in pulls:
        for name in names:
            cells[spellings.setdefault(label_identity(name), name)][old, new] += 1
    return sorted((_measure(name, counts) for name, counts in cells.items()), key=_weakness)
