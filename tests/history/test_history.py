import json
from hashlib import sha256
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.json import encode
from msgspec.structs import replace
from support.builders import at, event, pull
from support.outside import shared

from bot.benchmarking.freeze import freeze
from bot.errors import InputError
from bot.history.select import Scope
from bot.history.timeline import Edit, Event, History
from bot.storage.config import parse_config


def benchmark(*pulls, config="", captured=100, **scope):
    history = History("acme/widgets", at(captured), list(pulls))
    return freeze(history, Scope(**{"keep_unresolved": True, **scope}), parse_config(config))


def truth(one, *others, config=""):
    entry = benchmark(one, *others, config=config).truth.truths[0]
    return getattr(entry, "action", None), getattr(entry, "reversal", None)


REVIEW = event("changes_requested", 1, detail="MEMBER")
CASES = {
    "merged at the horizon": (pull(merged_at=at(14), merged_by="author"), "merge"),
    "merged after the horizon": (pull(event("closed", 15), merged_at=at(15)), None),
    "a merge beats earlier decisions": (pull(REVIEW, merged_at=at(3)), "merge"),
    "landed under a label": (pull(event("closed", 1, "lander[bot]"), closed_at=at(1), labels=["merged"]), "merge"),
    "closed by a maintainer": (pull(event("closed", 1)), "close"),
    "closed by a stale bot": (pull(event("closed", 9, "stale[bot]")), "close"),
    "closed by the author": (pull(event("closed", 1, "author")), None),
    "closed by a deleted account": (pull(event("closed", 1, None)), None),
    "closed by a commit": (pull(event("closed", 1, detail="abc123")), None),
    "closed to restart CI": (pull(event("closed", 1), event("reopened", 1, minutes=10)), None),
    "changes requested": (pull(REVIEW), "request_changes"),
    "changes requested by a passer-by": (pull(event("changes_requested", 1, detail="NONE")), None),
    "changes requested by a bot": (pull(event("changes_requested", 1, "LintBot", "MEMBER")), None),
    "a waiting label from a bot": (pull(event("labeled", 1, "a-bot", "Waiting-For_Author")), "request_changes"),
    "a hold label": (pull(event("labeled", 1, detail="do-not-merge/hold")), "hold"),
    "a label that only contains hold": (pull(event("labeled", 1, detail="threshold")), "label"),
    "made a draft": (pull(event("drafted", 1)), "hold"),
    "the latest decision wins": (pull(REVIEW, event("drafted", 2), event("labeled", 3, detail="bug")), "hold"),
    "within a second the first listed wins": (pull(REVIEW, event("drafted", 1, seconds=1)), "request_changes"),
    "a label from a bot": (pull(event("labeled", 1, "ci-robot", "bug")), None),
    "a label from someone named Talbot": (pull(event("labeled", 1, "Talbot", "bug")), "label"),
    "a label while closed": (pull(event("closed", 1, "author"), event("labeled", 2, detail="bug")), None),
    "a label at the instant itself": (pull(event("labeled", 0, detail="bug")), None),
}


@pytest.mark.parametrize(("one", "action"), CASES.values(), ids=CASES)
def test_truth_rules(one, action):
    assert truth(one)[0] == action


def test_whoever_has_merged_a_pr_is_a_maintainer():
    reviewed = pull(event("changes_requested", 1, detail="NONE"))
    assert truth(reviewed, pull(number=2, merged_at=at(50), merged_by="keeper"))[0] == "request_changes"


def test_reversals_are_recorded_within_the_window():
    assert truth(pull(event("closed", 1), event("reopened", 2))) == ("close", "reversal_reopened")
    merged = pull(merged_at=at(1), commits=["abcdef1234"])
    for fields in ({"body": "Reverts acme/widgets#1"}, {"reverts": ["abcdef1"]}):
        assert truth(merged, pull(number=2, merged_at=at(5), **fields)) == ("merge", "reversal_reverted")
        assert truth(merged, pull(number=2, merged_at=at(20), **fields)) == ("merge", None)
    assert truth(merged, pull(number=2, merged_at=at(5), body="Reverts other/repo#1")) == ("merge", None)


def test_a_merge_bot_that_closes_and_retitles_is_a_merge_with_the_old_title():
    events = event("renamed", 1, "bors[bot]", "Add it"), event("closed", 1, "bors[bot]")
    made = benchmark(
        pull(*events, title="[Merged by Bors] - Add it", closed_at=at(1)), pull(number=2, created_at=at(2))
    )
    assert (made.truth.truths[0].action, made.snapshot.tasks[0].title) == ("merge", "Add it")
    assert made.snapshot.tasks[1].author_merged_count == 1


@pytest.mark.parametrize(
    ("config", "one", "action"),
    [
        ('labels.hold = ["Parked"]', pull(event("labeled", 1, detail="parked")), "hold"),
        ('labels.ignore = ["size/L"]', pull(event("labeled", 1, detail="size/L")), None),
        ('bots = ["Keeper"]', pull(event("labeled", 1, detail="bug")), None),
        ('maintainers = ["keeper"]', pull(event("changes_requested", 1)), "request_changes"),
        ('agents = ["triage"]', pull(event("closed", 1, "triage[bot]")), None),
        ('agents = ["triage"]', pull(event("queued", 1, "triage[bot]"), merged_at=at(2), merged_by="queue[bot]"), None),
        ('merge-bot.title-prefixes = ["Ti"]', pull(event("closed", 1), closed_at=at(1)), "merge"),
        ('overrides.1 = "hold"', pull(merged_at=at(1)), "hold"),
        ('overrides.1 = "unresolved"', pull(merged_at=at(1)), None),
        ('settle = "first"', pull(REVIEW, merged_at=at(3)), "request_changes"),
    ],
)
def test_the_configuration_extends_the_rules(config, one, action):
    assert truth(one, config=config)[0] == action
    assert truth(one)[0] != action


def test_who_is_frozen_and_when():
    made = benchmark(
        pull(event("ready", 3), number=1),
        pull(number=2, draft=True),
        pull(event("closed", 1), event("ready", 2), number=3),
        pull(number=4, created_at=at(90), merged_at=at(91)),
        pull(number=5, author=None),
    )
    assert [(task.number, task.frozen_at) for task in made.snapshot.tasks] == [(1, at(3))]
    assert list(made.left_out.values()) == [1, 1, 1, 1]


def test_limit_and_since_take_the_newest():
    pulls = [pull(number=n, created_at=at(n), merged_at=at(n + 1) if n % 2 else None) for n in range(1, 9)]
    made = benchmark(*pulls, limit=2, keep_unresolved=False)
    assert ([task.number for task in made.snapshot.tasks], len(made.truth.truths)) == ([5, 7], 4)
    assert [task.number for task in benchmark(*pulls, since=at(7)).snapshot.tasks] == [7, 8]
    with pytest.raises(InputError, match="no settled PRs"):
        benchmark(pull(), keep_unresolved=False)


def test_a_body_that_cannot_be_rewound_gives_no_hint():
    edited = pull(body="now", edits=[Edit(at(0), "then"), Edit(at(1), "now")])
    erased = pull(number=2, body="now", edits=[Edit(at(0), None), Edit(at(1), "now")])
    empty = [pull(number=number, edits=[]) for number in range(3, 30)]
    assert [task.body for task in benchmark(edited, erased, *empty).snapshot.tasks[:3]] == ["then", "", ""]
    assert [task.body for task in benchmark(edited, erased).snapshot.tasks] == [None, None]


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
        elif not (kind == "reopened" and one.merged_at):
            detail = {"renamed": one.title, "labeled": text, "unlabeled": text}.get(kind, "")
            one.events.append(Event(kind, when, actor, detail))
            one.title = text if kind == "renamed" else one.title
            one.draft |= kind == "drafted"
            one.labels = [name for name in one.labels if name != detail] + [text] * (kind == "labeled")
            one.closed_at = {"closed": when, "reopened": None}.get(kind, one.closed_at)
    return [replace(one) for one in pulls]


@given(st.lists(STEPS, max_size=20), st.lists(STEPS, max_size=20), st.lists(STEPS, max_size=20))
def test_nothing_after_a_prs_instant_changes_a_byte_of_its_task(past, future, other_future):
    def task(later):
        steps = [(at(1, hours=n), step) for n, step in enumerate(past)]
        steps += [(at(5, seconds=n + 1), step) for n, step in enumerate(later)]
        tasks = benchmark(*play(steps, [(1, 0), (2, 0), (3, 0), (4, 5)])).snapshot.tasks
        return encode(next(task for task in tasks if task.number == 4))

    assert task(future) == task(other_future)


@pytest.mark.parametrize("name", ["bitcoin-core-gui", "bitcoin-bitcoin"])
def test_truth_agrees_with_an_independent_reading_of_real_history(cli, archive, name):
    cli("snapshot", "real/history", "--archive", archive(name))
    entries = json.loads(Path(".paretobot/truth.json").read_text())["truths"]
    found = {entry["workUnitId"].partition("#")[2]: entry.get("action", "unresolved") for entry in entries}
    assert found == json.loads(shared(f"history/{name}.expected.json").read_text())


def test_a_past_day_matches_the_backup_taken_on_it(cli, archive):
    cli(
        "snapshot", "a/b", "--archive", archive("bitcoin-core-gui"), "--at", "2024-06-01T00:00:00Z", "--keep-unresolved"
    )
    tasks = json.loads(Path(".paretobot/snapshot.json").read_text())["tasks"]
    found = {str(task["number"]): {"title": task["title"], "labels": task["labels"]} for task in tasks}
    assert found == json.loads(shared("history/bitcoin-core-gui.at-2024-06-01.json").read_text())


def test_a_snapshot_is_stable_checksummed_and_one_pr_a_line(cli, archive):
    outcomes = [cli("snapshot", "a/b", "--archive", archive("bitcoin-core-gui"), "--out", out) for out in "ab"]
    for name in ("snapshot.json", "truth.json"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()
    text = Path("a/snapshot.json").read_text()
    content = json.loads(text)
    checksum = content.pop("snapshotChecksum")
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert sha256(canonical.encode()).hexdigest() == checksum
    assert text.count("\n") == len(content["tasks"]) + 2
    assert {task["body"] for task in content["tasks"]} == {None}
    for said in ("162  merge", "closed by its author", "never ready", "Bodies are left out", "'Needs rebase'"):
        assert said in outcomes[0].output


def test_an_ambiguous_date_is_refused(cli):
    assert "2024-06-01" in cli("snapshot", "a/b", "--archive", ".", "--since", "01/02/2024", code=2).stderr
    assert "not an archive" in cli("snapshot", "a/b", "--archive", ".", "--since", "2024/02/01", code=2).stderr
