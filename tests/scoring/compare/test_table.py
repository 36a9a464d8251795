"""The gate's table: how a figure is added, and what net benefit does in it."""

import pytest
from support.builders import at, results_of
from support.closers import closer, replayed
from support.labelled import in_two_repositories, labelled_results

from bot.formats.comparison import NET_BENEFIT, SCORE, Metric
from bot.formats.config import GatePolicy
from bot.render.outcome.present import present
from bot.render.shared.context import RenderContext
from bot.render.standings.trend import render_trend_text
from bot.scoring.compare import figures
from bot.scoring.compare.table import Figure
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.scoring.gate.early_stop import EarlyStop
from bot.scoring.gate.standard import standard_of
from bot.scoring.standings.stretches import Dated
from bot.scoring.standings.trend import trace

RESTRAINT = Metric("hold", "restraint")
SCOPE = ["close", "labels"]


@pytest.fixture
def new_figure(monkeypatch):
    """Add the share of PRs that the agent does not hold. No other figure sees holds where maintainers made none."""

    def restraint(pairing, groups):
        yield Figure(RESTRAINT, groups, lambda case: (case.answer != "hold", 1), lambda spared, prs: spared / prs)

    monkeypatch.setattr(figures, "SOURCES", [*figures.SOURCES, restraint])


def holding(count):
    return results_of((count, "merge", "abstain", "hold"), (40 - count, "merge", "abstain", "abstain"))[1]


def view_of(outcome):
    return present(outcome, decide(outcome, "confirmed"), RenderContext())


def test_a_new_figure_fails_a_change_and_is_named_in_the_comment(new_figure):
    outcome = judge(holding(0), holding(20))
    assert decide(outcome, "confirmed").faults == ["hold"]
    assert "Fell beyond noise: hold restraint." in view_of(outcome).reasons


def test_a_new_figure_is_in_the_json(new_figure):
    [row] = (row for row in judge(holding(0), holding(20)).comparison.table if row.name == "hold.restraint")
    assert (row.baseline, row.candidate, row.beyond_noise) == (1, 0.5, "fell")


def test_a_new_figure_is_held_to_the_standard(new_figure):
    outcome = judge(holding(18), holding(20), standard=standard_of(holding(0), "a" * 40))
    assert decide(outcome, "confirmed").assessed.below_standard == [RESTRAINT]


def test_a_new_figure_can_drift(new_figure):
    history = [Dated(f"sha{index}", at(index), index, holding(3 * index)) for index in range(6)]
    assert "The restraint of hold fell" in render_trend_text(trace("acme/widgets", "main", history), "agent")


def test_hundreds_of_noisy_labels_do_not_hide_a_small_loss_in_an_action():
    names = [[f"area {number}"] for number in range(200)]
    old, new = labelled_results(*((4, name, *sides) for name in names for sides in ((name, []), ([], name))))
    for pull in new.units[:9]:
        pull.answer = "abstain"
    assert Metric("merge", "recall") in judge(old, new).losses


def agent(newcomers="abstain", spam="close"):
    """`newcomers` is its answer to newcomers' PRs, of which maintainers closed 30 and merged 21."""
    return closer(
        (20, "close", "closed", spam),
        (30, "close", "closed", newcomers),
        (50, "close", "closed", "abstain"),
        (9, "merge", "merged", newcomers),
        (12, None, "merged", newcomers),
        (1, "merge", "merged", "close"),
        (200, "merge", "merged", "abstain"),
    )


def assessed(old, new, policy=None, **options):
    return decide(judge(old, new, scope=SCOPE, **options), "confirmed", policy).assessed


def test_closing_every_newcomer_is_worse():
    assert assessed(agent(), agent("close")).assessment == "worse"


def test_taking_that_rule_out_again_is_better():
    assert assessed(agent("close"), agent()).assessment == "better"


def test_a_replayed_agent_needs_no_scope_for_that():
    assert {SCORE, NET_BENEFIT} <= set(judge(replayed(agent("close")), replayed(agent())).gains)


def test_the_price_of_a_wrong_close_is_a_setting():
    assert assessed(agent(), agent("close"), GatePolicy(protect=[]), wrong_close=0.25).assessment == "better"


def test_losing_all_right_closes_is_a_trade_however_many_wrong_ones_go():
    assert assessed(agent("close"), agent(spam="abstain")).assessment == "trade"


def test_a_floor_on_the_score_is_one_on_f1():
    [floor] = assessed(agent("close"), agent(), GatePolicy(floors={"score": 0.5})).broken_floors
    assert floor.value == pytest.approx(40 / 121)


def test_the_first_lines_count_the_merged_prs_that_it_would_have_closed():
    view = view_of(judge(agent(), agent("close"), scope=SCOPE))
    assert view.summary == "the score fell from 16.0% to below never closing (50 right closes, 22 merged PRs closed)."
    assert view.reasons[0] == "It would have closed 22 PRs that maintainers merged (was 1)."


def test_a_run_is_not_stopped_early_while_the_unresolved_prs_could_pay_for_its_losses():
    def closing(answer):
        return closer(
            (80, "close", "closed", answer), (200, "merge", "merged", "abstain"), (40, None, "merged", answer)
        )

    early_stop = EarlyStop(closing("close"), SCOPE)
    for pull in closing("abstain").units:
        early_stop.add(pull)
    assert not early_stop.has_fallen


def test_a_repositorys_net_benefit_counts_only_its_own_unresolved_prs():
    results = in_two_repositories([agent(), agent("close")], 20)
    scores = {one.repo: one.score.candidate for one in judge(*results, scope=SCOPE).comparison.repositories}
    assert scores == {"acme/gears": 1, "acme/widgets": (30 - 4 * 22) / 80}
