"""Where the PRs that a proof lacks could come from: older history, or waiting."""

from collections import defaultdict
from math import ceil
from statistics import median_low
from typing import Final

from bot.formats.base import repo_of
from bot.formats.options import SnapshotOptions
from bot.formats.readiness import Supply
from bot.formats.references import parse_reference
from bot.formats.result import Answered, Result, Unit

_DAYS_A_MONTH: Final = 365.25 / 12
_LONGEST_WAIT_IN_MONTHS: Final = 12
# Without dates, the pace of PRs is unknown, and a benchmark is taken to be able to grow by this many times its size.
_MOST_GROWTH_AT_UNKNOWN_PACE: Final = 3


def prs_a_month(pulls: list[Answered]) -> float | None:
    days = [pull.facts.frozen_on for pull in pulls if pull.facts]
    return len(pulls) * _DAYS_A_MONTH / ((max(days) - min(days)).days + 1) if days else None


def _limiting_options(options: SnapshotOptions, settled: int) -> list[str]:
    """Name the options that may have left out older PRs of a repository."""
    has_default_limit = not (options.archives or options.limit or options.since or options.at)
    limits = {
        "--limit": settled >= options.limit if options.limit else has_default_limit,
        "--since": options.since,
        "--max-history": options.max_history,
    }
    return [name for name, applies in limits.items() if applies]


def _estimate_older(numbers: list[int]) -> int:
    """Estimate how many PRs came before these. Issues take numbers too, at the rate seen among the newer half."""
    density = (len(numbers) // 2 + 1) / (max(numbers) - median_low(numbers) + 1)
    return max(0, min(round(density * max(numbers)) - len(numbers), min(numbers) - 1))


def _older_prs(result: Result) -> tuple[int, list[str]]:
    """Return roughly how many older PRs the benchmark left out, and the options that did so."""
    if result.options is None:
        return 0, []
    numbers: dict[str, list[int]] = defaultdict(list)
    settled: dict[str, int] = defaultdict(int)
    for pull in result.every_pr():
        if reference := parse_reference(pull.work_unit_id):
            repo = repo_of(pull.work_unit_id)
            numbers[repo].append(reference.number)
            settled[repo] += isinstance(pull, Unit)
    total = 0
    names: set[str] = set()
    for repo in numbers:
        limits = _limiting_options(result.options, settled[repo])
        if limits and (older := _estimate_older(numbers[repo])):
            total += older
            names.update(limits)
    return total, sorted(names)


def find_supply(result: Result, wanted: int) -> Supply | None:
    """Say how the benchmark can get this many more PRs, or return None if they are out of reach."""
    older, options = _older_prs(result)
    if wanted <= older:
        return Supply(options, months=0)
    pulls = result.every_pr()
    pace = prs_a_month(pulls)
    if pace is None:
        return Supply(options, months=None) if wanted - older <= _MOST_GROWTH_AT_UNKNOWN_PACE * len(pulls) else None
    months = ceil((wanted - older) / pace)
    return Supply(options, months) if months <= _LONGEST_WAIT_IN_MONTHS else None
