from msgspec.structs import replace
from support.builders import at, result_of, unit
from support.deployed import BOT, acted, answered, benchmark_of

from bot.formats.config import AutomatedCloses, AutomatedLabels, Automation
from bot.scoring.automation.evidence import (
    close_evidence,
    close_narrowing,
    close_outcomes,
    label_evidence,
    label_narrowing,
)

NOTHING = Automation()
CLOSES = Automation(close=AutomatedCloses(precision=0.9), since=at(21).date())
LABELS = Automation(labels=AutomatedLabels(["docs"], 0.9), since=at(21).date())


def closed_by_bot(numbers, last=40, config="", bot=BOT):
    """People close every other PR, and so would the agent."""
    pulls = [acted(number, ("closed", bot if number in numbers else "keeper")) for number in range(1, last + 1)]
    return answered(benchmark_of(pulls, config))


def units(*numbers):
    return {unit(number) for number in numbers}


def test_a_negligible_share_of_automatic_closes_is_only_left_out():
    result = closed_by_bot([7])
    assert close_narrowing(result, NOTHING) is None
    assert units(*range(1, 41)) - close_evidence(result, NOTHING).keys() == units(7)


def test_the_evidence_is_the_prs_before_the_closes_began_and_the_control_group():
    result = closed_by_bot(range(21, 28))
    assert close_evidence(result, NOTHING).keys() == units(*range(1, 21), 30, 40)
    assert close_narrowing(result, NOTHING) == ("automatic_closes", at(21).date(), at(21).date(), 7, 20, 2)


def test_listing_the_bot_as_ones_own_agent_gives_the_same_evidence():
    listed = closed_by_bot(range(21, 28), config='agents = ["github-actions"]')
    assert close_evidence(listed, NOTHING) == close_evidence(closed_by_bot(range(21, 28)), NOTHING)


def test_a_few_closes_matter_where_they_are_most_of_the_agents():
    result = closed_by_bot([21, 22], last=60)
    for pull in result.units[25:] + result.units[:20]:
        pull.answer = "merge"
    assert close_narrowing(result, NOTHING).start == at(21).date()


def test_a_control_group_that_is_not_spared_is_no_evidence():
    assert close_evidence(closed_by_bot(range(21, 33)), NOTHING).keys() == units(*range(1, 21))


def test_a_control_group_can_be_started_later():
    assert close_evidence(closed_by_bot(range(5, 28)), CLOSES).keys() == units(1, 2, 3, 4, 30, 40)


def test_from_since_on_only_the_control_group_and_undone_closes_count():
    pulls = [
        acted(20, merged=True),
        acted(21, merged=True),
        acted(22, ("closed", BOT), ("reopened", "keeper"), ("closed", "keeper")),
        acted(23, ("closed", BOT)),
        acted(30, ("closed", "keeper")),
    ]
    result = answered(benchmark_of(pulls))
    assert close_evidence(result, CLOSES) == {unit(20): False, unit(22): False, unit(30): True}
    assert close_outcomes(result)[unit(21)] is False


def test_automating_labels_does_not_narrow_the_evidence_on_closes():
    assert close_narrowing(closed_by_bot([]), LABELS) is None


def test_an_earlier_releases_result_shows_a_bots_close_by_its_closer():
    result = closed_by_bot(range(21, 28))
    for pull in result.units:
        pull.evidence = replace(pull.evidence, automatic_close=None)
    assert close_evidence(result, NOTHING).keys() == units(*range(1, 21), 30, 40)


def test_a_result_without_evidence_shows_nothing():
    assert close_evidence(result_of(["close"], ["close"]), NOTHING) == {}


def test_a_removed_label_is_wrong_and_a_kept_one_proves_nothing():
    pulls = [
        acted(1, ("labeled", BOT, "docs"), merged=True),
        acted(2, ("labeled", BOT, "docs"), ("unlabeled", "keeper", "docs"), merged=True),
    ]
    result = answered(benchmark_of(pulls), labels=lambda number: ("docs",))
    assert label_evidence(result, NOTHING) == {unit(1): {}, unit(2): {"docs": False}}


def test_from_since_on_only_the_control_group_counts_for_an_automated_label():
    pulls = [acted(n, ("labeled", "keeper", "docs"), ("labeled", "keeper", "ci"), merged=True) for n in (20, 21, 30)]
    evidence = label_evidence(answered(benchmark_of(pulls), labels=lambda number: ("docs", "ci")), LABELS)
    assert [sorted(labels) for labels in evidence.values()] == [["ci", "docs"], ["ci"], ["ci", "docs"]]


def test_a_labeller_that_labels_the_control_group_has_none():
    result = answered(benchmark_of([acted(30, ("labeled", BOT, "docs"), merged=True)]))
    assert label_narrowing(result, LABELS).control_from is None


def test_an_acts_own_since_wins_over_the_tables():
    table = replace(LABELS, close=replace(CLOSES.close, since=at(35).date()))
    result = closed_by_bot([])
    assert close_narrowing(result, table).start == at(35).date()
    assert label_narrowing(result, table).start == LABELS.since
