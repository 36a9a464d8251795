import pytest
from support.deployed import BOT, acted, answered, benchmark_of

from bot.formats.comparison import AVOIDED, KEPT
from bot.render.outcome.present import present
from bot.render.shared.context import RenderContext
from bot.scoring.compare.outcome import Scored
from bot.scoring.compare.own_labels import own_label_sets
from bot.scoring.compare.verdict import compare_results
from bot.scoring.gate.decision import decide

LABELLED = ("labeled", BOT, "docs")
KEPT_PRS, REMOVED_PRS, PLAIN_PRS = range(1, 31), range(31, 51), range(51, 71)
BENCHMARK = benchmark_of(
    [
        *(acted(number, LABELLED, merged=True) for number in KEPT_PRS),
        *(acted(number, LABELLED, ("unlabeled", "keeper", "docs"), merged=True) for number in REMOVED_PRS),
        *(acted(number, merged=True) for number in PLAIN_PRS),
    ]
)


def labeller(numbers):
    return answered(BENCHMARK, "merge", lambda number: ("docs",) if number in numbers else ())


def compare(old, new, scope=None):
    return compare_results(labeller(old), labeller(new), scope=scope)


@pytest.mark.parametrize("scope", [None, ["labels"]])
@pytest.mark.parametrize(
    ("new", "loss"),
    [(range(1, 16), KEPT), (range(1, 51), AVOIDED), ([*KEPT_PRS, *PLAIN_PRS], AVOIDED)],
    ids=["drops kept ones", "gives removed ones", "labels what it left alone"],
)
def test_breaking_the_labeller_fails_by_default(new, loss, scope):
    outcome = compare(KEPT_PRS, new, scope)
    assert (outcome.verdict, outcome.losses) == ("regressed", [loss])
    assert decide(outcome, "confirmed").faults == ["labels"]


def test_losing_every_kept_label_fails_however_few():
    assert decide(compare([1, 2, 3], []), "confirmed").faults == ["labels"]


def test_one_dropped_label_fails_only_the_strict_gate():
    outcome = compare(KEPT_PRS, KEPT_PRS[1:])
    assert (decide(outcome, "confirmed").passes, decide(outcome, "any").passes) == (True, False)


def test_avoiding_many_removed_labels_pays_for_a_few_kept_ones():
    assert decide(compare(range(1, 51), range(1, 23)), "confirmed").assessed.outweighed == [KEPT]


def test_a_scope_without_labels_leaves_them_out():
    assert compare(KEPT_PRS, [], ["merge"]).losses == []


def test_the_two_shares():
    outcome = compare(KEPT_PRS, range(16, 41))
    assert [outcome.value(metric, "new") for metric in (KEPT, AVOIDED)] == [0.5, 0.75]


def test_the_comparison_shows_them_apart_from_peoples_labels():
    outcome = compare(KEPT_PRS, range(1, 16))
    view = present(outcome, decide(outcome, "confirmed"), RenderContext())
    assert "the share of kept labels that it gives" in view.summary
    assert "the agent gives 30 → 15 of 30" in view.footnotes[-1]
    assert outcome.comparison.labels.candidate.overall.true_positive == 0


def test_a_lone_result_shows_them_too():
    assert "the agent gives 30 of 30" in present(Scored(labeller(KEPT_PRS)), None, RenderContext()).footnotes[-1]


def test_a_label_is_not_unwanted_before_the_labeller_began():
    benchmark = benchmark_of([acted(1, merged=True), acted(2, LABELLED, merged=True), acted(3, merged=True)])
    result = answered(benchmark, "merge", lambda number: ("docs",))
    assert [sets.counts().unwanted_given for sets in own_label_sets(result.units, result.unscored_labels)] == [0, 0, 1]


def test_a_lost_kept_label_is_named_with_its_prs():
    view = present(compare(KEPT_PRS, range(1, 16)), None, RenderContext())
    assert [(line.name, line.is_own, line.recall_cell.value) for line in view.labels.lines] == [("docs", True, "50.0%")]
    assert {pr.name for pr in view.groups[0].prs} == {f"#{number}" for number in range(16, 31)}
