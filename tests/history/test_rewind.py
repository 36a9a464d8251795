from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.json import encode
from msgspec.structs import replace
from support.builders import at, pull
from support.history import benchmark

from bot.history.timeline import Comment, Edit, Event

INSTANT = at(5)
TEXTS = {
    "labeled": ["bug", "Merged", "hold", "Stale"],
    "unlabeled": ["bug", "Merged", "Stale"],
    "renamed": ["Another title", "[Merged by Bors] - x"],
    "commented": ["Landed in 1a2b3c4", "This has been merged.", "/close", "Thanks"],
    "edited": ["second", "/close"],
    "closed": ["", "1a2b3c4"],
    **{kind: [""] for kind in ("reopened", "drafted", "merged", "base_deleted", "review_requested")},
}
STEPS = st.lists(
    st.tuples(
        st.sampled_from([(kind, text) for kind, texts in TEXTS.items() for text in texts]),
        st.sampled_from(["author", "keeper", "bors[bot]"]),
        st.integers(0, 2),
    ),
    max_size=20,
)
CLOSED = [(("closed", ""), "keeper", 0)]


def apply(one, when, kind, text, actor):
    """Change the PR as GitHub would, so that today's values follow from the events."""
    if kind == "edited":
        one.body = text
        one.edits.append(Edit(when, text))
    elif kind == "commented":
        one.comments.append(Comment(when, actor, text))
    elif kind == "merged":
        one.merged_at = one.closed_at = when
        one.merged_by = actor
        one.events.append(Event("closed", when, actor))
    elif kind == "closed":
        one.closed_at = when
        one.events.append(Event(kind, when, actor, closing_commit=text))
    elif kind == "renamed":
        one.events.append(Event(kind, when, actor, previous_title=one.title))
        one.title = text
    else:
        one.events.append(Event(kind, when, actor, label=text))
        if kind == "drafted":
            one.draft = True
        elif kind == "reopened":
            one.closed_at = None


def is_possible(one, when, kind):
    if when < one.created_at:
        return False
    if kind == "reopened":
        return one.closed_at is not None and one.merged_at is None
    return kind not in ("closed", "merged") or one.closed_at is None


def last_task(past, future, author="author"):
    """Play the steps on one author's three PRs, seconds before and after the third is opened, and return its task."""
    pulls = [
        pull(number=number, author=author, created_at=opened, body="first", edits=[Edit(opened, "first")])
        for number, opened in enumerate([at(0), at(0), INSTANT], start=1)
    ]
    steps = [(at(5, seconds=n - len(past)), step) for n, step in enumerate(past)]
    steps += [(at(5, seconds=n + 1), step) for n, step in enumerate(future)]
    for when, ((kind, text), actor, index) in steps:
        if is_possible(pulls[index], when, kind):
            apply(pulls[index], when, kind, text, actor)
    return benchmark(*(replace(one) for one in pulls)).snapshot.tasks[-1]


@settings(max_examples=200)
@given(STEPS, STEPS, st.sampled_from(["author", "Copilot"]))
@example(CLOSED, [(("labeled", "Merged"), "keeper", 0)], "author")
@example(CLOSED, [(("renamed", "[Merged by Bors] - x"), "keeper", 0)], "author")
@example(CLOSED, [(("commented", "Landed in 1a2b3c4"), "keeper", 0)], "author")
@example(CLOSED, [(("base_deleted", ""), "keeper", 0)], "author")
@example(CLOSED, [(("reopened", ""), "keeper", 0), (("merged", ""), "keeper", 0)], "author")
@example([(("labeled", "Merged"), "keeper", 0), *CLOSED], [(("unlabeled", "Merged"), "keeper", 0)], "author")
@example([], [(("review_requested", ""), "keeper", 2)], "Copilot")
def test_nothing_after_a_prs_instant_changes_a_byte_of_its_task(past, future, author):
    assert encode(last_task(past, future, author)) == encode(last_task(past, [], author))


def test_the_authors_record_counts_a_close_before_the_instant():
    assert last_task(CLOSED, []).author_closed_count == 1


def test_the_authors_record_counts_a_landing_before_the_instant_as_merged():
    task = last_task([*CLOSED, (("commented", "Landed in 1a2b3c4"), "keeper", 0)], [])
    assert task.author_merged_count == 1
    assert task.author_closed_count == 0
