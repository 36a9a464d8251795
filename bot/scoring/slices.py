"""Where an agent is weak: its accuracy on groups of PRs that share an author kind, a label or a period."""

from collections import Counter, defaultdict
from typing import Final

from msgspec import Struct

from bot.formats.base import Action, Answer
from bot.formats.result import Report, Result, Unit
from bot.scoring.multiclass import rescore

SMALLEST_SLICE: Final = 10


class Slice(Struct):
    name: str
    prs: int
    report: Report


def slices_of(unit: Unit) -> list[str]:
    if (facts := unit.facts) is None:
        return []
    return [
        "first-time authors" if facts.first_time_author else "returning authors",
        f"period: {facts.frozen_on.year} Q{(facts.frozen_on.month + 2) // 3}",
        *(f"label: {label}" for label in facts.labels),
    ]


def weakest_slices(result: Result) -> list[Slice]:
    """Every slice that is large enough to mean something, the least accurate first."""
    tallies: dict[str, Counter[tuple[Action, Answer]]] = defaultdict(Counter)
    for unit in result.units:
        for name in slices_of(unit):
            tallies[name][unit.truth, unit.answer] += 1
    found = [
        Slice(name, tally.total(), rescore(result.report, tally))
        for name, tally in tallies.items()
        if SMALLEST_SLICE <= tally.total() < len(result.units)
    ]
    return sorted(found, key=lambda one: (one.report.micro.accuracy or 0, -one.prs, one.name))
