"""Each reason to leave a PR alone holds by itself."""

from types import SimpleNamespace

import pytest
from support.builders import at, event, pull, unit

from bot.formats.config import Config
from bot.github.moderation import Committer, TimelineEntry
from bot.github.types import User
from bot.history.timeline import Comment, Edit, ForcePush, Review
from bot.history.truth.conventions import Conventions
from bot.triage.case import Case
from bot.triage.restraint import participants, why_not_act, why_not_close, why_not_label, why_not_yet

BEFORE, READY, AFTER = 1, 2, 3
ANYONES = ["commented", "reviewed", "referenced", "cross-referenced"]


def task(number=1):
    return SimpleNamespace(work_unit_id=unit(number), frozen_at=at(READY))


def entry(kind, login="keeper", account_type="User"):
    return TimelineEntry(kind, User(login=login, type=account_type))


def why(*, events=(), timeline=(), head="seen", **fields):
    """Why this PR is not closed, where only `author` and `stranger` are known to be no maintainers."""
    case, conventions = Case(task(), "seen", set()), Conventions(Config(), ())
    return why_not_close(case, pull(*events, head=head, **fields), list(timeline), {"author", "stranger"}, conventions)


def changes(day):
    return [
        *({"events": [event(kind, day, "author")]} for kind in ("renamed", "drafted", "retargeted")),
        {"edits": [Edit(at(day), "Other")]},
        {"force_pushes": [ForcePush(at(day), "old")]},
        {"timeline": [TimelineEntry("committed", committer=Committer(at(day)))]},
    ]


def contributions(login):
    return [
        {"comments": [Comment(at(AFTER), login, "Hm")]},
        {"reviews": [Review(at(AFTER), login, "Hm", state="APPROVED")]},
        *({"timeline": [entry(kind, login)]} for kind in ANYONES),
    ]


def test_an_open_pr_outside_the_control_group_is_acted_on():
    assert why_not_act(task(), pull()) is None


def test_the_control_group_is_left():
    assert "control group" in why_not_act(task(10), pull())


@pytest.mark.parametrize("field", ["closed_at", "merged_at"])
def test_a_pr_that_has_ended_is_left(field):
    assert "no longer open" in why_not_act(task(), pull(**{field: at(AFTER)}))


@pytest.mark.parametrize(("since", "is_left"), [(None, False), (at(READY).date(), False), (at(AFTER).date(), True)])
def test_an_act_starts_on_its_day(since, is_left):
    assert bool(why_not_yet(task(), since)) == is_left


@pytest.mark.parametrize(
    ("name", "kinds", "reason"),
    [
        ("Docs", [], None),
        ("tests", ["labeled", "unlabeled"], None),
        ("absent", [], "the repository has no such label"),
        ("Docs", ["labeled"], "it is already on"),
        ("Docs", ["labeled", "unlabeled"], "it was taken off before"),
        ("Docs", ["assigned"], None),
    ],
)
def test_a_label_is_added_only_if_it_exists_and_was_never_on(name, kinds, reason):
    events = [event(kind, day, label="docs") for day, kind in enumerate(kinds)]
    assert why_not_label(name, pull(*events), {"docs", "tests"}) == reason


@pytest.mark.parametrize("author", ["dependabot[bot]", "projects-own-app[bot]", "rustbot"])
def test_a_bots_pr_is_not_closed(author):
    assert "an App or a bot" in why(author=author)


def test_a_maintainers_pr_is_not_closed():
    assert "author is a maintainer" in why(author="keeper")


@pytest.mark.parametrize(("author", "expected"), [("author", {"author"}), (None, set())])
def test_the_author_is_a_participant_unless_the_account_is_deleted(author, expected):
    assert participants(pull(author=author), [], Conventions(Config(), ())) == expected


def test_a_reopened_pr_is_not_closed():
    assert "reopened" in why(events=[event("reopened", AFTER, "author")])


@pytest.mark.parametrize("fields", [*changes(AFTER), {"head": "pushed"}])
def test_a_pr_that_changed_after_it_was_ready_is_not_closed(fields):
    assert "has changed" in why(**fields)


@pytest.mark.parametrize("fields", [*changes(BEFORE), *changes(READY), {"events": [event("ready", AFTER, "author")]}])
def test_changes_that_the_agent_saw_do_not_count(fields):
    assert why(**fields) is None


@pytest.mark.parametrize("fields", contributions("keeper"))
def test_a_pr_in_which_a_maintainer_took_part_is_not_closed(fields):
    assert "taken it up" in why(**fields)


@pytest.mark.parametrize("fields", [*contributions("stranger"), *contributions("ci[bot]"), *contributions("author")])
def test_anyone_else_may_take_part(fields):
    assert why(**fields) is None


def test_a_strangers_request_for_changes_does_not_count():
    assert why(events=[event("changes_requested", AFTER, "stranger")]) is None


@pytest.mark.parametrize("kind", ["milestoned", "added_to_project_v2", "connected", "a_kind_of_the_future"])
def test_any_act_that_takes_rights_counts_whatever_its_actors_role(kind):
    assert "taken it up" in why(timeline=[entry(kind, "stranger")])


def test_what_a_bot_did_on_a_command_counts():
    command = Comment(at(AFTER), "stranger", "/hold")
    assert "taken it up" in why(events=[event("labeled", AFTER, "prow[bot]", label="hold")], comments=[command])


@pytest.mark.parametrize("actor", [("author", "User"), ("Helper", "Bot"), ("ghost", "User")])
def test_an_act_of_the_author_or_of_no_person_does_not_count(actor):
    assert why(timeline=[entry("milestoned", *actor)]) is None


@pytest.mark.parametrize("kind", ["mentioned", "subscribed", "unsubscribed"])
def test_a_maintainer_who_was_only_notified_has_not_acted(kind):
    assert why(timeline=[entry(kind)]) is None
