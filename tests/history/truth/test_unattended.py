import pytest
from support.builders import at, event, pull
from support.deployed import BOT, acted, benchmark_of

from bot.formats.truth import OwnLabels
from bot.history.timeline import Comment

OWN = 'agents = ["triage-app"]'


def entry(one, config=""):
    return benchmark_of([one, acted(9, merged=True)], config).truth.truths[0]


@pytest.mark.parametrize(("closer", "config"), [(BOT, ""), ("triage-app", OWN)])
def test_a_close_on_nobodys_command_is_marked(closer, config):
    close = entry(acted(1, ("closed", closer)), config).automatic_close
    assert (close.at, close.undone) == (at(1, hours=1), False)


def test_a_bots_close_stays_the_truth():
    assert entry(acted(1, ("closed", BOT))).action == "close"


@pytest.mark.parametrize(
    "one",
    [
        acted(1, ("closed", "keeper")),
        acted(1, ("labeled", BOT, "stale"), ("closed", BOT)),
        acted(1, ("labeled", BOT, "Merged"), ("closed", BOT)),
        pull(event("closed", 1, BOT), author=BOT),
        pull(event("closed", 1, BOT), event("reopened", 1, BOT, minutes=1)),
        pull(event("closed", 1, BOT, minutes=1), comments=[Comment(at(1), "keeper", "/close")]),
    ],
    ids=["person", "stale", "landed", "its own PR", "CI restart", "command"],
)
def test_other_closes_are_not_marked(one):
    assert entry(one).automatic_close is None


@pytest.mark.parametrize(
    "one",
    [
        acted(1, ("closed", BOT), ("reopened", "keeper")),
        acted(1, ("closed", BOT), ("reopened", BOT), merged=True),
        pull(event("closed", 1, BOT), event("reopened", 1, minutes=1)),
        pull(event("closed", 1, BOT), event("reopened", 2, BOT), comments=[Comment(at(2), "author", "/reopen")]),
    ],
    ids=["reopened", "merged", "at once", "by command"],
)
def test_a_close_that_people_undid_says_so(one):
    assert entry(one).automatic_close.undone


@pytest.mark.parametrize(
    ("acts", "merged", "expected"),
    [
        ([], True, OwnLabels(kept=("docs",))),
        ([("closed", "keeper")], False, OwnLabels(kept=("docs",))),
        ([("unlabeled", "keeper", "Docs")], True, OwnLabels(removed=("docs",))),
        ([], False, OwnLabels(unreviewed=("docs",))),
        ([("closed", "author")], False, OwnLabels(unreviewed=("docs",))),
        ([("unlabeled", BOT, "docs")], True, OwnLabels(unreviewed=("docs",))),
        ([("unlabeled", "keeper", "docs"), ("labeled", "keeper", "docs")], True, None),
    ],
)
def test_what_became_of_a_workflows_label(acts, merged, expected):
    assert entry(acted(1, ("labeled", BOT, "docs"), *acts, merged=merged)).own_labels == expected


def test_agents_names_the_labeller_in_place_of_workflows():
    one = acted(1, ("labeled", BOT, "size"), ("labeled", "triage-app", "docs"), merged=True)
    assert entry(one, OWN).own_labels == OwnLabels(kept=("docs",))


def test_an_ignored_label_is_not_the_labellers():
    assert entry(acted(1, ("labeled", BOT, "size"), merged=True), 'labels.ignore = ["size"]').own_labels is None


def test_the_labellers_label_is_not_on_the_task():
    assert benchmark_of([acted(1, ("labeled", BOT, "docs"), merged=True)]).snapshot.tasks[0].labels == []
