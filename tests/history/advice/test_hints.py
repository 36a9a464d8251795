import re
from collections import Counter

import pytest
from support.builders import at, event, pull
from support.history import benchmark

from bot.history.timeline import Comment


def five(*events, first=1, **fields):
    return [pull(*events, number=number, **fields) for number in range(first, first + 5)]


def labelled(name, actor="keeper", days=1, **more):
    return event("labeled", days, actor, label=name, **more)


def hints(pulls, config=""):
    return [note for note in benchmark(*pulls, config=config).notes if "It would change" in note]


def follow(hint):
    """Return the configuration that a user gets by doing as the hint says."""
    table = re.search(r"set this under (\[.+?\])", hint)
    return f"{table[1] if table else ''}\n{hint.splitlines()[1]}"


@pytest.mark.parametrize(
    "name",
    [
        "Block storage",
        "platform/blocks",
        "S-waiting-on-review",
        "author ready",
        "BIP update by author",
        "threshold",
        "deferred rendering",
        "not blocked",
        "blocked",
    ],
)
def test_a_label_that_is_no_new_decision_gets_no_hint(name):
    assert hints(five(labelled(name))) == []


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Pending acceptance", "hold"),
        ("blocked-by-other-PR", "hold"),
        ("S-postponed", "hold"),
        ("Needs rebase", "request-changes"),
        ("PR Author action required", "request-changes"),
    ],
)
def test_a_persons_label_that_reads_as_a_decision_gets_its_line(name, key):
    [hint] = hints(five(labelled(name)))
    assert follow(hint) == f'[labels]\n    {key} = ["{name}"]'


@pytest.mark.parametrize("name", ["blocked-by-other-PR", "Needs rebase"])
def test_a_label_that_bots_often_put_on_gets_no_hint(name):
    assert hints([*five(labelled(name, "DrahtBot")), *five(labelled(name), first=6)]) == []


def test_a_label_that_a_bot_puts_on_by_command_gets_a_hint():
    commands = [Comment(at(1), "keeper", "/label postponed")]
    assert len(hints(five(labelled("postponed", "a-bot"), comments=commands))) == 1


def test_a_label_that_tasks_already_show_gets_no_hint():
    assert hints([*five(labelled("postponed", "author", days=0)), pull(labelled("postponed"), number=6)]) == []


def test_a_hint_without_an_effect_is_not_given():
    assert hints(five(labelled("postponed"), merged_at=at(2))) == []


def test_an_account_that_labels_within_seconds_is_suggested_as_a_bot_and_its_labels_are_not():
    [hint] = hints(five(labelled("needs tests", "helper", days=0, seconds=4)))
    assert follow(hint).strip() == 'bots = ["helper"]'
    assert "label: 5 to 0 PRs" in hint


def test_a_person_who_is_sometimes_quick_is_no_bot():
    assert hints([*five(labelled("bug", days=0, seconds=20)), *five(labelled("bug"), first=6)]) == []


def test_the_line_keeps_existing_names_and_holds_every_new_one():
    pulls = [*five(labelled("postponed")), *five(labelled("paused"), first=6)]
    [hint] = hints(pulls, config='labels.hold = ["Later"]')
    assert 'hold = ["Later", "paused", "postponed"]' in hint


@pytest.mark.parametrize(
    "pulls",
    [
        [*five(labelled('🧊 "x\\y" on hold')), pull(event("drafted", 1), number=6)],
        [*five(labelled("postponed")), pull(labelled("S-Postponed"), number=6)],
        five(labelled("Landed", "a-bot"), event("closed", 1)),
        five(labelled("size/L", "helper", days=0, seconds=4)),
        five(event("closed", 1, "triage[bot]")),
    ],
)
def test_following_a_hint_has_the_effect_that_it_shows_and_ends_the_hint(pulls):
    def counts(config):
        entries = benchmark(*pulls, config=config).truth.truths
        return Counter(getattr(entry, "action", "unresolved") for entry in entries)

    [hint] = hints(pulls)
    before, after = counts(""), counts(follow(hint))
    changed = [name for name in before | after if before[name] != after[name]]
    assert set(re.findall(r"\w+: \d+ to \d+", hint)) == {f"{name}: {before[name]} to {after[name]}" for name in changed}
    assert hints(pulls, follow(hint)) == []
