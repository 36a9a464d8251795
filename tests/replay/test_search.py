import random
from datetime import timedelta

import pytest
from support.builders import at, event, pull
from support.replay import NOW, history_of

from bot.formats.config import Config
from bot.history.rewind import labels_at
from bot.history.timeline import Comment, Edit, Event, Issue, Pull, Review, merged_at
from bot.replay.messages import Refusal, Unserved
from bot.replay.search.index import SearchIndex
from bot.replay.session import Replayed, Session

WORDS = ["red", "green", "blue", "pink"]
PEOPLE = ["ann", "Bob", "cat[bot]"]
LABELS = ["bug", "good first issue"]


def replayed_of(*items):
    history = history_of(*items)
    return Replayed(history, Config(), SearchIndex(history))


def search(query, *items, day=10):
    session = Session(replayed_of(*items), 1, at(day), NOW)
    return session.replayed.index.search(session, query)


def text(rng):
    return " ".join(rng.choices([*WORDS, "@ann", f"fixes #{rng.randint(1, 12)}"], k=2))


def random_item(rng, number):
    """A synthetic PR or issue to which something happens on some of 20 days."""
    opened, body = rng.randint(0, 12), text(rng)
    kind = rng.choice([Pull, Pull, Issue])
    item = kind(number, at(opened), rng.choice(PEOPLE), text(rng), body, edits=[Edit(at(opened), body)])
    if kind is Pull:
        item.base_branch, item.head_branch, item.reviews = "main", rng.choice(WORDS), []
    for day in sorted(rng.choices(range(opened, 20), k=10)):
        when, who, step = at(day), rng.choice(PEOPLE), rng.randrange(11 if kind is Pull else 7)
        if step == 0:
            item.events.append(Event("renamed", when, previous_title=item.title))
            item.title = text(rng)
        elif step == 1:
            item.body = text(rng)
            item.edits.append(Edit(when, item.body))
        elif step == 2:
            item.comments.append(Comment(when, who, text(rng), rng.choice([None, at(day + 3)])))
        elif step in (3, 4):
            item.events.append(Event(rng.choice(["labeled", "labeled", "unlabeled"]), when, label=rng.choice(LABELS)))
        elif step == 5:
            item.events.append(Event(rng.choice(["assigned", "assigned", "unassigned"]), when, account=who))
        elif step == 6 and not merged_at(item):
            item.events.append(Event("reopened" if item.closed_at else "closed", when))
            item.closed_at = None if item.closed_at else when
        elif step == 7 and not item.closed_at:
            item.merged_at = item.closed_at = when
        elif step == 8:
            item.events.append(Event("ready" if item.draft else "drafted", when))
            item.draft = not item.draft
        elif step == 9:
            item.events.append(Event("retargeted", when, previous_base=item.base_branch))
            item.base_branch = rng.choice(["main", "next"])
        elif step == 10:
            state, dismissed = rng.choice(["APPROVED", "CHANGES_REQUESTED"]), rng.choice([None, at(day + 2)])
            item.reviews.append(Review(when, who, text(rng), state=state, dismissed_at=dismissed))
    return item


def write_at_random(rng, session, number):
    session.set_labels(number, rng.sample(LABELS, 1))
    session.edit(number, title=rng.choice([None, text(rng)]), body=rng.choice([None, text(rng)]))
    comment = session.add_comment(number, text(rng))
    if rng.random() < 0.3:
        session.edit_comment(comment, text(rng))
    if not merged_at(session.item(number)):
        session.set_open(number, is_open=rng.random() < 0.5)


def plain_filters(session, items):
    """Each term, with what it means for an item that is already rewound."""
    day = at(6) + session.shift
    linked = {one.number: session.past.linked_issues(one) for one in items if isinstance(one, Pull)}

    def remarks(item):
        return [*item.comments, *getattr(item, "reviews", ())]

    def texts(item):
        return [item.title, item.body, *(one.text for one in remarks(item))]

    def assignees(item):
        last = {one.account: one.kind for one in item.events if one.account}
        return [login for login, kind in last.items() if kind == "assigned"]

    def verdicts(item):
        last = {one.author: one for one in getattr(item, "reviews", ())}
        return {one.state for one in last.values() if not one.dismissed_at}

    def labels(item):
        return labels_at(item, session.written_at)

    def involves_ann(item):
        logins = [item.author, *assignees(item), *(one.author for one in remarks(item))]
        return "ann" in logins or any("@ann" in one for one in texts(item)[1:])

    return {
        "red": lambda item: any("red" in one for one in texts(item)),
        '"green blue"': lambda item: any("green blue" in one for one in texts(item)),
        "is:pr": lambda item: isinstance(item, Pull),
        "type:issue": lambda item: not isinstance(item, Pull),
        "state:open": lambda item: not item.closed_at,
        "is:closed": lambda item: item.closed_at,
        "is:merged": merged_at,
        "is:unmerged": lambda item: isinstance(item, Pull) and not item.merged_at,
        "draft:true": lambda item: getattr(item, "draft", False),
        "author:bob": lambda item: item.author == "Bob",
        "author:app/cat": lambda item: item.author == "cat[bot]",
        "label:BUG": lambda item: "bug" in labels(item),
        'label:bug,"good first issue"': labels,
        "no:label": lambda item: not labels(item),
        "assignee:Bob": lambda item: "Bob" in assignees(item),
        "no:assignee": lambda item: not assignees(item),
        "commenter:ann": lambda item: any(one.author == "ann" for one in remarks(item)),
        "involves:ann": involves_ann,
        "base:next": lambda item: getattr(item, "base_branch", "") == "next",
        "head:red": lambda item: getattr(item, "head_branch", "") == "red",
        "comments:>1": lambda item: len(item.comments) > 1,
        "comments:0..1": lambda item: len(item.comments) <= 1,
        f"created:{day:%F}": lambda item: item.created_at == at(6),
        f"updated:>{day:%F}": lambda item: session.updated_at(item) >= at(7),
        f"closed:<={day:%FT%TZ}": lambda item: item.closed_at and item.closed_at <= at(6),
        f"merged:{day:%F}..*": lambda item: merged_at(item) and item.merged_at >= at(6),
        "linked:issue": lambda item: linked.get(item.number),
        "linked:pr": lambda item: any(one.number == item.number for issues in linked.values() for one in issues),
        "review:approved": lambda item: verdicts(item) == {"APPROVED"},
        "review:changes_requested": lambda item: "CHANGES_REQUESTED" in verdicts(item),
        "review:none": lambda item: isinstance(item, Pull) and not verdicts(item),
        "repo:acme/widgets": lambda item: True,
        "org:other": lambda item: False,
    }


@pytest.mark.parametrize("seed", range(6))
def test_a_search_gives_what_a_plain_filter_over_the_rewound_repository_gives(seed):
    rng = random.Random(seed)
    replayed = replayed_of(*(random_item(rng, number) for number in range(1, 13)))
    for day in rng.sample(range(2, 22), 3):
        session = Session(replayed, 1, at(day), NOW)
        for item in session.past.items():
            if rng.random() < 0.2:
                write_at_random(rng, session, item.number)
        items = [session.written.get(item.number, item) for item in session.past.items()]
        filters = plain_filters(session, items)
        keys = {"created": lambda one: one.created_at, "updated": session.updated_at}
        keys["comments"] = lambda one: len(one.comments)
        for first in filters:
            second, third = rng.sample(sorted(filters), 2)
            order, direction = rng.choice(sorted(keys)), rng.choice(["asc", "desc"])
            ordered = sorted(items, key=lambda one: (keys[order](one), one.number), reverse=direction == "desc")
            a, b, c = filters[first], filters[second], filters[third]
            for query, expected in [
                (first, [one.number for one in ordered if a(one)]),
                (f"( {first} OR {second} ) -{third}", [x.number for x in ordered if (a(x) or b(x)) and not c(x)]),
            ]:
                assert replayed.index.search(session, f"{query} sort:{order}-{direction}") == expected, query


@pytest.mark.parametrize("seed", range(4))
def test_the_best_match_is_the_same_without_the_future(seed):
    rng = random.Random(seed)
    whole = Session(replayed_of(*(random_item(rng, number) for number in range(1, 30))), 1, at(9), NOW)
    cut = Session(replayed_of(*whole.past.items()), 1, at(9), NOW)
    found = whole.replayed.index.search(whole, "red OR blue")
    assert found
    assert found == cut.replayed.index.search(cut, "red OR blue")


def test_a_match_in_the_title_comes_before_a_newer_one_in_the_body():
    newer = pull(number=2, created_at=at(1), body="It crashes.", edits=[])
    assert search("crash", pull(title="Fix a crash"), newer) == [1, 2]


@pytest.mark.parametrize(("fields", "expected"), [("title", [1]), ("body", [2]), ("body,comments", [3, 2])])
def test_in_says_where_words_are_looked_for(fields, expected):
    items = (
        pull(title="red"),
        pull(number=2, body="red", edits=[]),
        pull(number=3, comments=[Comment(at(1), "a", "red")]),
    )
    assert search(f"red in:{fields}", *items) == expected


@pytest.mark.parametrize(
    "title", ["ci: use std::map", "Call free() - twice", "a) first (second", 'A 5" disk', "See https://a.example/b*"]
)
def test_a_title_finds_itself_whatever_its_punctuation(title):
    assert search(f"( {title} ) in:title type:pr", pull(title=title), pull(number=2)) == [1]


def test_and_binds_tighter_than_or():
    items = [pull(number=number, title=title) for number, title in enumerate(["red", "green blue", "green"], 1)]
    assert search("red OR green AND NOT blue", *items) == [3, 1]


def test_a_number_finds_its_item():
    assert search("#2", pull(), pull(number=2)) == [2]


def test_two_repositories_mean_either():
    assert search("repo:acme/widgets repo:acme/other", pull()) == [1]


def test_a_date_moves_back_as_far_as_the_dates_shown_move_forward():
    items = pull(created_at=at(7)), pull(number=2, created_at=at(9))
    assert search(f"created:>={NOW - timedelta(days=2):%F}", *items) == [2]


def test_a_deleted_comment_is_not_found():
    session = Session(replayed_of(pull(comments=[Comment(at(1), "ann", "red")])), 1, at(10), NOW)
    session.delete_comment(*session.comments(session.item(1)))
    assert session.replayed.index.search(session, "red") == []


def test_an_issue_that_the_agent_opened_is_found():
    session = Session(replayed_of(pull(title="red")), 1, at(10), NOW)
    opened = session.open_issue("Title", "red")
    assert session.replayed.index.search(session, "red is:open") == [1, opened]


def test_one_sessions_writes_are_not_found_by_another():
    replayed = replayed_of(pull())
    Session(replayed, 1, at(10), NOW).set_open(1, is_open=False)
    assert replayed.index.search(Session(replayed, 1, at(10), NOW), "is:open") == [1]


def test_a_head_branch_matches_by_its_start_in_a_search_and_whole_in_a_list():
    replayed = replayed_of(pull(head_branch="fix"), pull(number=2, head_branch="fix-2"))
    session = Session(replayed, 1, at(10), NOW)
    assert replayed.index.search(session, "head:fix") == [2, 1]
    assert replayed.index.find(session, [("head", "fix")], "created", descending=True) == [1]


def test_a_list_takes_a_label_with_a_comma_whole():
    replayed = replayed_of(pull(event("labeled", 1, label="a, b")), pull(event("labeled", 1, label="a"), number=2))
    assert replayed.index.find(Session(replayed, 1, at(10), NOW), [("label", "a, b")], "created", descending=True) == [
        1
    ]


@pytest.mark.parametrize(
    ("query", "stand_in"), [("author:ann", "across GitHub"), ("repo:acme/widgets red sort:created", "an empty body")]
)
def test_what_a_search_cannot_see_is_named(query, stand_in):
    session = Session(replayed_of(pull()), 1, at(10), NOW)
    session.replayed.index.search(session, query)
    assert [stand_in in line for line in session.trace.stand_ins] == [True]


@pytest.mark.parametrize("query", ["milestone:v1", "-status:success", "no:project", "in:path", "sort:reactions-desc"])
def test_another_qualifier_is_unserved(query):
    with pytest.raises(Unserved, match=query.lstrip("-")):
        search(query, pull())


@pytest.mark.parametrize("query", ["created:>yesterday", "comments:many", "(" * 500])
def test_a_malformed_query_is_refused(query):
    with pytest.raises(Refusal) as refusal:
        search(query, pull())
    assert refusal.value.status == 422
