"""What the displays say of a scope, of harm and of the standard."""

import pytest
from support.builders import results_of
from support.labelled import fated_result, labelled_results

from bot.render.outcome.comment import render_comment
from bot.render.outcome.present import present
from bot.render.outcome.terminal import render_terminal
from bot.render.report.page import render_report
from bot.render.shared.context import RenderContext
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.scoring.gate.standard import standard_of

LABELLER = (20, ["bug"], ["bug"], ["docs"]), (20, ["docs"], ["docs"], ["docs"])


def view_of(outcome):
    return present(outcome, decide(outcome, "confirmed"), RenderContext())


def test_only_the_scopes_rows_are_shown():
    outcome = judge(*results_of((9, "close", "close", "close"), (9, "merge", None, None)), scope=["close"])
    assert [row.action for row in view_of(outcome).table_rows] == ["close"]


def test_a_pr_outside_the_scope_is_not_listed_for_an_answer_outside_it():
    outcome = judge(*results_of((9, "close", "close", "close"), (2, "merge", "merge", None)), scope=["close"])
    assert view_of(outcome).groups == []


@pytest.mark.parametrize("display", ["comment", "terminal", "page"])
def test_a_labellers_displays_lead_with_its_score_and_show_its_labels(display):
    outcome = judge(*labelled_results(*LABELLER), scope=["labels"])
    view = view_of(outcome)
    text = {
        "comment": render_comment(view),
        "terminal": render_terminal(view),
        "page": render_report(view, outcome, RenderContext()),
    }
    assert "the score fell from 100.0% to 50.0%" in text[display]
    assert "bug" in text[display]


def test_a_labellers_newly_wrong_prs_show_their_labels():
    flip = view_of(judge(*labelled_results(*LABELLER), scope=["labels"])).broken.prs[0]
    assert (flip.truth, flip.old, flip.new) == ("bug", "bug", "docs")


def test_harm_on_unresolved_prs_is_counted_and_listed():
    settled = (40, "close", "closed", "close", None)
    view = view_of(judge(*(fated_result(settled, (15, None, "merged", said, None)) for said in ("abstain", "close"))))
    assert "It would have closed 15 PRs that maintainers merged (was 0)." in view.reasons
    assert (view.broken.count, view.broken.prs[0].truth) == (15, "unresolved, later merged")


def test_a_failure_against_the_standard_names_its_commit_and_the_figure():
    steady = (40, "close", "close", "close"), (400, "merge", "merge", "merge")
    first, _ = results_of(*steady, (12, "merge", "merge", "merge"))
    sides = results_of(*steady, (8, "merge", "close", "close"), (4, "merge", "merge", "close"))
    view = view_of(judge(*sides, standard=standard_of(first, "a" * 40)))
    assert (view.title, view.ruling) == ("below the standard", "The check fails.")
    assert "since aaaaaaa" in view.reasons[0]
    assert "close precision went from 100.0% to 76.9%" in view.reasons[0]
