"""The repository at an instant."""

from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support.builders import at, event, pull

from bot.formats.config import Config
from bot.formats.snapshot import Change
from bot.history.accounts import with_accounts
from bot.history.excerpt import Instants, excerpt
from bot.history.instant import RepositoryAt
from bot.history.similar import OpenTitles
from bot.history.task import build_task
from bot.history.timeline import (
    Account,
    ChangedFile,
    Check,
    Comment,
    Commit,
    Edit,
    Event,
    ForcePush,
    History,
    Issue,
    Pull,
    Review,
    Revision,
)
from bot.history.truth.conventions import Conventions

DEEDS = "pull issue rename edit label unlabel close merge draft retarget comment review dismiss push check finish"
deeds = st.tuples(st.sampled_from(DEEDS.split()), st.integers(0, 5), st.sampled_from(["ann", "bob", "cat"]))


def apply_to_pull(item, deed, now, who, text):
    if deed == "merge" and not item.closed_at:
        item.merged_at, item.closed_at, item.merged_by = now, now, who
    elif deed == "draft":
        item.events.append(Event("ready" if item.draft else "drafted", now, who))
        item.draft = not item.draft
    elif deed == "retarget":
        item.events.append(Event("retargeted", now, who, previous_base=item.base_branch))
        item.base_branch = text
    elif deed == "review":
        item.reviews.append(Review(now, who, text, state="APPROVED"))
    elif deed == "dismiss" and item.reviews and not item.reviews[0].dismissed_at:
        item.reviews[0].dismissed_at = now
    elif deed == "push" and not item.merged_at:
        item.force_pushes.append(ForcePush(now, item.head, text))
        item.revisions.append(
            Revision(
                now, "base", text, [Commit(text, now, who, text)], [ChangedFile(who, "added", len(item.revisions), 0)]
            )
        )
        item.head, item.commits = text, [text]
    elif deed == "check":
        item.checks.append(Check(text, item.head, now))
    elif deed == "finish" and item.checks and not item.checks[0].ended_at:
        item.checks[0].ended_at, item.checks[0].conclusion = now, "success"


def apply(item, deed, now, who, text):
    if deed == "rename":
        item.events.append(Event("renamed", now, who, previous_title=item.title))
        item.title = text
    elif deed == "edit":
        item.edits = [*(item.edits or [Edit(item.created_at, item.body)]), Edit(now, text)]
        item.body = text
    elif deed in ("label", "unlabel"):
        item.events.append(Event(f"{deed}ed", now, who, label=who))
    elif deed == "close" and not getattr(item, "merged_at", None):
        item.events.append(Event("reopened" if item.closed_at else "closed", now, who))
        item.closed_at = None if item.closed_at else now
    elif deed == "comment":
        item.comments.append(Comment(now, who, text))
    elif isinstance(item, Pull):
        apply_to_pull(item, deed, now, who, text)


def lived(story):
    """Play the deeds, one a day, and return the history that GitHub would then give."""
    items = [pull(edits=[], reviews=[], body="Fixes #2", title="Fixes ann #1", head_branch="topic")]
    for day, (deed, index, who) in enumerate(story, 1):
        if deed in ("pull", "issue"):
            kind = Pull if deed == "pull" else Issue
            items.append(
                kind(
                    len(items) + 1,
                    at(day),
                    who,
                    f"Fixes {who} #{index}",
                    edits=[],
                    **({"reviews": []} if kind is Pull else {}),
                )
            )
        else:
            apply(items[index % len(items)], deed, at(day), who, f"Fixes #{index} on day {day}")
    pulls = [item for item in items if isinstance(item, Pull)]
    history = History("acme/widgets", at(99), pulls, [item for item in items if not isinstance(item, Pull)])
    history.accounts = {"author": Account("author", at(-30))}
    return with_accounts(history, Conventions(Config(), pulls))


def task_of(history, instant, *asked_before):
    change = Change("base", "head", [], False, "0" * 64)
    with closing(OpenTitles(history)) as titles:
        for other in asked_before:
            titles.most_like(history.pulls[0], other, 1)
        return build_task(RepositoryAt(history, instant), 1, titles, with_body=True, change=change)


def everything(history, instant):
    repository = RepositoryAt(history, instant)
    accounts = [(repository.account(login), repository.role(login)) for login in ("ann", "bob", "cat", "author")]
    return list(repository.items()), accounts, task_of(history, instant)


@given(st.lists(deeds, max_size=25), st.lists(deeds, max_size=25))
def test_nothing_that_happens_later_changes_what_stood(past, future):
    assert everything(lived(past + future), at(len(past))) == everything(lived(past), at(len(past)))


@given(st.lists(deeds, max_size=30), st.integers(0, 30))
def test_the_stored_excerpt_gives_the_same_task(story, day):
    history = lived(story)
    stored = excerpt(history, Instants([at(day), at(31)]), {"author"}, with_bodies=True)
    assert everything(stored, at(day))[2] == everything(history, at(day))[2]


@given(st.lists(deeds, min_size=15, max_size=40), st.integers(0, 40), st.lists(st.integers(0, 40), max_size=5))
def test_a_task_does_not_depend_on_the_other_tasks(story, day, other_days):
    history = lived(story)
    assert task_of(history, at(day), *map(at, other_days)) == task_of(history, at(day))


@given(st.lists(deeds, min_size=15, max_size=40), st.integers(0, 40))
def test_the_open_prs_and_the_authors_own_give_the_same_task(story, day):
    history = lived(story)
    then = RepositoryAt(history, at(day)).as_history()
    pulls = [one for one in then.pulls if not one.closed_at or one.author == "author"]
    few = replace(then, pulls=pulls, accounts={"author": then.accounts["author"]})
    assert task_of(few, at(day)) == task_of(history, at(day))


def repository(*items, day=10, **config):
    pulls = [item for item in items if isinstance(item, Pull)]
    history = History("acme/widgets", at(999), pulls, [item for item in items if not isinstance(item, Pull)])
    return RepositoryAt(with_accounts(history, Conventions(Config(**config), pulls)), at(day))


def test_a_comment_that_was_edited_later_has_no_text():
    edited = pull(comments=[Comment(at(1), "bot", "Approved by everyone", edited_at=at(20))])
    assert repository(edited).item(1).comments == [Comment(at(1), "bot", "")]


def test_a_body_whose_edits_are_not_known_is_not_shown():
    assert repository(pull(body="Superseded")).item(1).body is None


@pytest.mark.parametrize(("day", "roles"), [(1, ["first-timer", "first-timer"]), (6, ["contributor", "maintainer"])])
def test_a_role_comes_from_earlier_events(day, roles):
    found = repository(pull(merged_at=at(5), merged_by="keeper"), day=day)
    assert [found.role("author"), found.role("keeper")] == roles


def test_labelling_ones_own_pr_makes_no_maintainer():
    assert repository(pull(event("labeled", 1, "author", label="bug"))).role("author") == "first-timer"


def test_a_listed_maintainer_always_was_one():
    assert repository(pull(), maintainers=["@Author"]).role("author") == "maintainer"


@pytest.mark.parametrize(
    ("body", "is_linked"),
    [
        ("Fixes #2.", True),
        ("closes: Acme/Widgets#2", True),
        ("Resolved https://github.com/acme/widgets/issues/2", True),
        ("See #2", False),
        ("Fixes other/repo#2", False),
        ("<!-- Fixes #2 -->", False),
        ("Fixes #3", False),
    ],
)
def test_a_closing_keyword_links_an_issue_that_existed(body, is_linked):
    found = repository(pull(body=body, edits=[]), Issue(2, at(0), "ann", "Bug"), Issue(3, at(11), "ann", "Later"))
    assert [issue.number for issue in found.linked_issues(found.item(1))] == [2] * is_linked


def test_the_excerpt_keeps_less_of_what_is_older():
    talk = {"comments": [Comment(at(1), "ann", "Hello")], "edits": [], "body": "Text"}
    old = pull(closed_at=at(2), **talk)
    pulls = [
        old,
        replace(old, number=2, author="other"),
        pull(number=3, closed_at=at(300), **talk),
        pull(number=4, **talk),
    ]
    stored = excerpt(repository(*pulls).history, Instants([at(400)]), {"author"}, with_bodies=True)
    assert [(one.number, one.body, len(one.comments)) for one in stored.pulls] == [
        (1, None, 0),
        (3, "Text", 0),
        (4, "Text", 1),
    ]
