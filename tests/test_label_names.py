import pytest
from support.builders import event, pull
from support.history import benchmark, first_truth
from support.labelled import labelled_result

from bot.formats.config import Config
from bot.formats.proposals import Proposal
from bot.history.truth.conventions import Conventions
from bot.label_names import label_identity
from bot.runs.voting import vote
from bot.scoring.labels import report_labels

LOOKALIKES = [
    ("s\u00e9curit\u00e9", "SE\u0301CURITE\u0301"),
    ("\u26a0\ufe0f risk", "\u26a0 risk"),
    ("good first issue", " good\u00a0first  issue"),
    ("bug", "\ufeffb\u200bug\u200e"),
    ("bug", "\uff42\uff55\uff47"),
    ("won't-fix", "won\u2019t\u2011fix"),
    (":bug: crash", "\U0001f41b crash"),
    (":warning: risk", "\u26a0\ufe0f risk"),
]


@pytest.mark.parametrize(("wanted", "given"), LOOKALIKES)
def test_a_name_that_looks_the_same_scores_as_right(wanted, given):
    assert report_labels(labelled_result([([wanted], [given])])).per_label[wanted].true_positive == 1


@pytest.mark.parametrize(("one", "other"), [("r\u00e9sum\u00e9", "resume"), ("c++", "c"), ("\U0001f41b", "\u2728")])
def test_names_that_look_different_stay_apart(one, other):
    assert label_identity(one) != label_identity(other)


def test_the_votes_for_two_spellings_add_up():
    repeats = [Proposal("acme/widgets#1", "merge", labels=labels) for labels in (("\u00e9",), ("e\u0301",), ())]
    assert vote("key", repeats).labels == ("\u00e9",)


@pytest.mark.parametrize("name", ["on\u00a0hold\u200b", "status:on:hold"])
def test_a_convention_matches_any_spelling(name):
    assert Conventions(Config(), []).label_action(name) == "hold"


def test_a_label_that_people_use_is_scored_though_a_bot_spells_it_otherwise():
    events = event("labeled", 1, "ci[bot]", label="e\u0301"), event("labeled", 2, label="\u00e9")
    assert benchmark(pull(*events)).truth.unscored_labels == {"acme/widgets": []}
    assert first_truth(pull(*events)).unscored_labels == ()


def test_a_label_is_taken_off_under_another_spelling():
    events = event("labeled", 0, label="Bug"), event("unlabeled", 0, label="bug")
    assert benchmark(pull(*events)).snapshot.tasks[0].labels == []
