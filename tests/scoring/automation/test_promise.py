from msgspec.structs import replace
from support.builders import at
from support.deployed import BOT, acted, answered, benchmark_of
from support.year import Year, first_alarm

from bot.formats.config import AutomatedCloses, AutomatedLabels, Automation
from bot.render.outcome.promises import describe_promises
from bot.scoring.automation.promise import check_promises

CLOSES = Automation(close=AutomatedCloses(precision=0.9), since=at(1).date())
LABELS = Automation(labels=AutomatedLabels(["docs"], 0.9), since=at(1).date())
CONTROL = range(10, 201, 10)


def control_group(wrong):
    return [acted(n, merged=True) if n in CONTROL[:wrong] else acted(n, ("closed", "keeper")) for n in CONTROL]


def automatic(count, undone):
    numbers = [number for number in range(1, 200) if number % 10][:count]
    return [acted(n, ("closed", BOT), *[("reopened", "keeper")] * (n in numbers[:undone])) for n in numbers]


def check(pulls, automation=CLOSES, **agent):
    return check_promises(answered(benchmark_of(pulls), **agent), automation)


def test_the_proof_stands_until_it_is_refuted_and_says_what_could_have_been_seen():
    assert describe_promises(check(control_group(wrong=3))) == [
        "The promise of 90% precision for closes still stands: 17 of 20 closes right on the control group. "
        "A fall to 58% would have shown, with a chance of 80%."
    ]


def test_the_control_group_refutes_it_however_many_closes_went_unchallenged():
    (sentence,) = describe_promises(check([*control_group(wrong=7), *automatic(100, undone=0)]))
    assert "is refuted: 13 of 20 closes right on the control group, and 0 of 100 automatic closes undone" in sentence


def test_undone_closes_refute_it_alone():
    assert check([*control_group(wrong=0), *automatic(40, undone=12)])[0].is_refuted


def test_as_many_undone_closes_as_were_promised_do_not():
    assert not check([*control_group(wrong=2), *automatic(150, undone=15)])[0].is_refuted


def test_fixing_the_agent_ends_the_alarm():
    pulls = [*control_group(wrong=0), *automatic(40, undone=12)]
    assert not check(pulls, answer=lambda number: "close" if number > 13 else "merge")[0].is_refuted


def test_an_open_pr_counts_as_wrong_only_after_a_while():
    assert check([acted(10), acted(190), acted(200, ("closed", "keeper"))])[0].control == (2, 1)


def test_a_tiny_group_says_that_it_can_show_nothing():
    assert "too few to show any fall" in describe_promises(check([acted(10, merged=True)]))[0]


def test_a_control_group_that_is_not_spared_checks_nothing():
    assert "is not spared" in describe_promises(check([acted(10, ("closed", BOT))]))[0]


def test_without_since_nothing_can_be_checked():
    assert "has no `since`" in describe_promises(check(control_group(0), replace(CLOSES, since=None)))[0]


def test_without_the_table_nothing_is_said():
    assert check(control_group(0), Automation()) == []


def test_a_label_is_refuted_by_the_control_group():
    pulls = [acted(n, ("labeled", "keeper", "docs" if n > 100 else "ci"), merged=True) for n in CONTROL]
    (promise,) = check(pulls, LABELS, labels=lambda number: ("docs",))
    assert (promise.control, promise.is_refuted) == ((20, 10), True)


def test_a_label_is_refuted_by_being_taken_off():
    pulls = [acted(n, ("labeled", BOT, "docs"), ("unlabeled", "keeper", "docs"), merged=True) for n in range(1, 6)]
    assert check(pulls, LABELS, labels=lambda number: ("docs",))[0].is_refuted


def test_many_labels_share_a_sentence():
    automation = replace(LABELS, labels=AutomatedLabels(list("abcd"), 0.9))
    (sentence,) = describe_promises(check(control_group(0), automation))
    assert sentence.endswith("So it is for `b`, `c` and `d`, each with at least as much evidence.")


def test_a_year_raises_the_alarm_for_an_agent_that_decays():
    assert all(first_alarm(Year(precision=0.6), seed) for seed in range(3))


def test_a_year_raises_none_for_an_agent_that_keeps_its_promise():
    assert not any(first_alarm(Year(precision=0.9, undone=1), seed) for seed in range(3))


def test_each_act_is_checked_from_its_own_since():
    table = Automation(AutomatedCloses(precision=0.9, since=at(1).date()), AutomatedLabels(["docs"], 0.9))
    closes, labels = check(control_group(wrong=3), table)
    assert (closes.control, closes.obstacle, labels.obstacle) == ((20, 3), None, "no_since")
