from hypothesis import given
from hypothesis import strategies as st
from msgspec.json import encode
from msgspec.structs import replace
from support.builders import at, pull
from support.history import benchmark

from bot.history.timeline import Edit, Event

STEPS = st.tuples(
    st.sampled_from(["closed", "reopened", "labeled", "unlabeled", "renamed", "drafted", "edited", "merged"]),
    st.sampled_from(["author", "keeper", "bors[bot]"]),
    st.sampled_from(["bug", "Merged", "[Merged by Bors] - x", "hold"]),
    st.integers(0, 3),
)


def play(steps, opened):
    """Applies each step to one of four PRs, as GitHub would: today's values follow from the events."""
    pulls = [pull(number=n, created_at=at(day), body="first", edits=[Edit(at(day), "first")]) for n, day in opened]
    for when, (kind, actor, text, index) in steps:
        one = pulls[index]
        is_open = one.closed_at is None
        if when <= one.created_at or (kind, is_open) in (("closed", False), ("merged", False), ("reopened", True)):
            continue
        if kind == "edited":
            one.body, one.edits = text, [*one.edits, Edit(when, text)]
        elif kind == "merged":
            one.merged_at = one.closed_at = when
            one.merged_by, one.events = actor, [*one.events, Event("closed", when, actor)]
        elif kind == "renamed":
            one.events.append(Event(kind, when, actor, previous_title=one.title))
            one.title = text
        elif kind in ("labeled", "unlabeled"):
            one.events.append(Event(kind, when, actor, label=text))
            one.labels = [name for name in one.labels if name != text]
            if kind == "labeled":
                one.labels.append(text)
        elif kind == "drafted":
            one.events.append(Event(kind, when, actor))
            one.draft = True
        elif not one.merged_at:
            one.events.append(Event(kind, when, actor))
            one.closed_at = when if kind == "closed" else None
    return [replace(one) for one in pulls]


@given(st.lists(STEPS, max_size=20), st.lists(STEPS, max_size=20), st.lists(STEPS, max_size=20))
def test_nothing_after_a_prs_instant_changes_a_byte_of_its_task(past, future, other_future):
    def task(later):
        steps = [(at(1, hours=n), step) for n, step in enumerate(past)]
        steps += [(at(5, seconds=n + 1), step) for n, step in enumerate(later)]
        tasks = benchmark(*play(steps, [(1, 0), (2, 0), (3, 0), (4, 5)])).snapshot.tasks
        return encode(next(task for task in tasks if task.number == 4))

    assert task(future) == task(other_future)
