"""Whatever the words say rose or fell beyond noise, the table shows moving the same way."""

from random import Random

import pytest
from support.labelled import fated_result, labelled_result
from support.rendering import view_of

from bot.formats.comparison import LABELS, ROWS, Metric
from bot.render.outcome.sentences import name_metric
from bot.scoring.compare.verdict import judge

ACTIONS = ["merge", "close", "label"]
NAMES = ["bug", "docs", "tests"]


def random_outcome(rng):
    """Two agents that differ in skill, in coverage, in their failed calls and in how freely they label."""
    truths = [(rng.choice(ACTIONS), rng.sample(NAMES, rng.randint(0, 2))) for _ in range(120)]

    def run():
        skill, coverage, failing, freedom = rng.random(), rng.uniform(0.2, 1.2), rng.choice([0, 0.1]), rng.random()
        given = [labels if rng.random() < skill else rng.sample(NAMES, rng.random() < freedom) for _, labels in truths]
        result = labelled_result([(wanted, labels) for (_, wanted), labels in zip(truths, given, strict=True)])
        for unit, (truth, _) in zip(result.units, truths, strict=True):
            unit.truth = truth
            unit.answer = truth if rng.random() < skill else rng.choice(ACTIONS)
            if rng.random() > coverage:
                unit.answer = "abstain"
            if rng.random() < failing * (3 if truth == "close" else 0.3):
                unit.answer = "failed"
        return result

    return judge(run(), run(), scope=rng.choice([None, None, ["close", "labels"], ["labels"]]))


def claims(reasons, opening):
    sentences = [line.partition(": ")[2].partition(".")[0] for line in reasons if line.startswith(opening)]
    return {name for sentence in sentences for name in sentence.replace(" and ", ", ").split(", ")}


@pytest.mark.parametrize("seed", range(4))
def test_every_confirmed_movement_agrees_with_the_figure_shown(seed):
    rng, checked = Random(seed), 0
    for _ in range(10):
        view = view_of(random_outcome(rng))
        for row in view.table_rows:
            subject = row.action if row.action in ROWS else LABELS
            for measure, cell in (("precision", row.precision_cell), ("recall", row.recall_cell)):
                for opening, mark, sign in (("Rose beyond noise", "▲▲", 1), ("Fell beyond noise:", "▼▼", -1)):
                    if name_metric(Metric(subject, measure)) in claims(view.reasons, opening):
                        assert cell.mark == mark
                        assert sign * (float(cell.value[:-1]) - float(cell.was[:-1])) > 0
                        checked += 1
    assert checked >= 5


def test_harm_is_not_named_like_the_precision_in_the_table_which_rose():
    def result(settled, unresolved):
        steady = (20, "close", "closed", "close", None), (100, "merge", "merged", "merge", None)
        return fated_result(*steady, (3, "merge", "merged", settled, None), (30, None, "merged", unresolved, None))

    view = view_of(judge(result("close", "merge"), result("merge", "close")))
    assert view.reasons[1] == "Fell beyond noise: close precision by what became of the PRs."
    assert view.rows[1].precision_cell.mark == "▲"
