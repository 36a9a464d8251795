from datetime import UTC, date, datetime

import pytest
from support.labelled import fated_result

from bot.formats.options import SnapshotOptions
from bot.formats.readiness import Supply
from bot.formats.result import Facts
from bot.scoring.readiness.forecast import find_supply


def year_of_prs(first=1001, spacing=1, **options):
    """A result with 120 PRs, at 10 a month."""
    result = fated_result((120, "close", "closed", "close", None))
    result.options = SnapshotOptions(repos=["acme/widgets"], **options)
    for index, pull in enumerate(result.units):
        pull.work_unit_id = f"acme/widgets#{first + index * spacing}"
        pull.facts = Facts(date(2024, 12, 30) if index else date(2024, 1, 1), False, [])
    return result


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"limit": 120}, "--limit"),
        ({}, "--limit"),
        ({"since": datetime(2024, 1, 1, tzinfo=UTC)}, "--since"),
        ({"limit": 500, "max_history": 120}, "--max-history"),
    ],
)
def test_the_option_that_left_out_older_prs_is_named(options, name):
    assert find_supply(year_of_prs(**options), 900) == Supply([name], 0)


@pytest.mark.parametrize(
    "result", [year_of_prs(archives=["archive"]), year_of_prs(limit=500), year_of_prs(first=1, limit=120)]
)
def test_a_benchmark_of_the_whole_history_can_only_wait(result):
    assert find_supply(result, 60) == Supply([], 6)


def test_what_older_prs_cannot_give_is_waited_for():
    assert find_supply(year_of_prs(limit=120), 1030) == Supply(["--limit"], 3)


def test_more_than_history_and_a_year_can_give_is_out_of_reach():
    assert find_supply(year_of_prs(limit=120), 1200) is None


def test_numbers_that_issues_took_are_not_counted_as_prs():
    assert find_supply(year_of_prs(spacing=4, limit=120), 900) is None


def test_ids_without_numbers_show_no_older_prs():
    result = year_of_prs(limit=120)
    for index, pull in enumerate(result.units):
        pull.work_unit_id = f"case-{index}-a"
    assert find_supply(result, 900) is None
