from support.builders import at
from support.deployed import BOT, acted, benchmark_of

from bot.formats.config import AutomatedCloses, Automation
from bot.snapshots.unattended import note_unattended_acts


def notes(pulls, automation=None):
    made = benchmark_of(pulls)
    return "\n".join(note_unattended_acts(made.snapshot, made.truth, automation or Automation()))


def test_nothing_is_said_where_nothing_is_automatic():
    assert notes([acted(10, merged=True)]) == ""


def test_automatic_closes_are_counted():
    said = notes([acted(1, ("closed", BOT)), acted(2, ("closed", BOT), ("reopened", "keeper"))])
    assert "2 PRs. People undid 1" in said


def test_a_labeller_is_noticed_without_any_setting():
    assert "maintainers kept 1 of its labels" in notes([acted(1, ("labeled", BOT, "docs"), merged=True)])


def test_the_control_group_is_counted_from_since_on():
    automation = Automation(AutomatedCloses(precision=0.9), since=at(15).date())
    assert "The control group has 1 PR since" in notes([acted(n, merged=True) for n in (10, 20, 21)], automation)
