import pytest
from msgspec.structs import replace
from support.builders import hold_out_newest
from support.labelled import in_two_repositories, labelled_result, labelled_results, one_label_lost
from support.rendering import Shown, comment, view_of

from bot.formats.config import GatePolicy
from bot.render.outcome.comment import render_comment
from bot.render.outcome.terminal import render_terminal
from bot.render.report.page import render_report
from bot.render.shared.context import RenderContext
from bot.scoring.compare.outcome import Scored
from bot.scoring.compare.verdict import judge

DROPPED = (30, ["bug"], ["bug"], [])
LEARNED = (30, ["bug"], [], ["bug"])


def without_recorded_labels(result):
    return replace(result, units=[replace(unit, evidence=None) for unit in result.units])


def test_an_agent_without_labels_sees_nothing_of_them():
    assert "labels" not in comment(*labelled_results((30, ["bug"], [], []))).lower()


def test_the_row_is_not_named_like_the_action():
    row = "| label names<br><sub>30 PRs, regressed</sub> | n/a<br><sub>was 100.0%</sub> | 0.0% ▼▼"
    assert row in comment(*labelled_results(DROPPED))


def test_better_labels_alone_are_not_called_no_change():
    view = view_of(judge(*labelled_results(LEARNED)))
    assert view.title == "better labels"
    assert view.summary.endswith("the F1 of label names went from 0.0% to 100.0%.")
    assert not view.is_brief


def test_an_unwatched_loss_of_labels_is_not_called_no_change():
    assert view_of(judge(*labelled_results(DROPPED)), policy=GatePolicy(watch=["merge"])).title == "changed labels"


def test_a_loss_of_labels_alone_does_not_point_to_newly_wrong_prs():
    assert "Next: fix the labels that fell and push." in comment(*labelled_results(DROPPED))


def test_only_labels_that_moved_are_listed_and_the_falls_first():
    results = labelled_results(
        (3, ["a"], ["a"], []), (5, [], [], ["b"]), (20, ["d"], [], ["d"]), (9, ["c"], ["c"], ["c"])
    )
    assert [line.name for line in view_of(judge(*results)).labels.lines] == ["a", "b", "d"]


def test_a_label_that_fell_leads_the_comment_though_ten_rose_by_more():
    text = comment(*one_label_lost())
    assert "the label `security` fell from 5 of 5 PRs to none" in text.splitlines()[0]
    assert view_of(judge(*one_label_lost())).labels.lines[0].name == "security"
    assert "none is lower" not in text


def test_a_fall_within_noise_leads_the_list_and_is_not_denied():
    view = view_of(judge(*one_label_lost(3)))
    assert view.labels.lines[0].name == "security"
    assert view.headline == "a figure is higher for label names, but 1 single label is lower."


def test_the_prs_that_lost_the_label_are_listed_first():
    group = view_of(judge(*one_label_lost())).groups[0]
    assert [(pr.name, pr.truth, pr.new) for pr in group.prs] == [
        (f"#{n}", "security", "no security") for n in range(5, 0, -1)
    ]


def test_held_out_prs_that_lost_a_label_are_only_counted():
    baseline, candidate = labelled_results(DROPPED)
    group = view_of(judge(hold_out_newest(baseline, 28), candidate)).groups[0]
    assert ([pr.name for pr in group.prs], group.held_out) == (["#2", "#1"], 28)


def test_a_label_has_a_line_in_each_repository():
    results = in_two_repositories(labelled_results((6, ["bug"], ["bug"], []), LEARNED), 6)
    lines = view_of(judge(*results)).labels.lines
    assert [(line.repo, line.fell) for line in lines] == [("acme/gears", True), ("acme/widgets", False)]


def test_a_labels_name_stays_text():
    shown = Shown(comment(*labelled_results((9, ["<img src=x> | @team"], ["<img src=x> | @team"], []))))
    assert "img" not in shown.tags
    assert "team" not in shown.live_text


@pytest.mark.parametrize("render", [render_comment, render_terminal])
def test_a_single_result_shows_the_row(render):
    assert "label names" in render(view_of(Scored(labelled_result([(["bug"], ["bug"])]))))


def test_the_page_shows_the_row():
    outcome = judge(*labelled_results(DROPPED))
    assert '<th scope="row">label names<' in render_report(view_of(outcome), outcome, RenderContext())


def test_a_note_says_that_the_benchmark_has_no_labels():
    assert "because the benchmark does not" in comment(*map(without_recorded_labels, labelled_results(LEARNED)))


def test_a_note_says_that_the_baseline_has_no_labels():
    baseline, candidate = labelled_results(LEARNED)
    assert "because the baseline does not" in comment(without_recorded_labels(baseline), candidate)
