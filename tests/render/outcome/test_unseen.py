"""What the comment says of held-out PRs, refreshes and partial results."""

from support.builders import hold_out_newest, result_of, results_of
from support.rendering import CHECK, comment, view_of

from bot.render.outcome.present import present
from bot.render.outcome.terminal import render_terminal
from bot.render.shared.context import RenderContext
from bot.scoring.compare.outcome import Scored
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import Circumstances, decide

VISIBLE = (250, "merge", "merge", "merge"), (60, "close", "close", "close"), (40, "close", "merge", "close")
STEADY = (100, "merge", "merge", "merge"), (30, "close", "close", "close"), (20, "close", "merge", "merge")


def view_with(*held_out):
    baseline, candidate = results_of(*VISIBLE, *held_out)
    return view_of(judge(hold_out_newest(baseline, sum(count for count, *_ in held_out)), candidate))


def refresh(new_answers, *, is_refresh=True):
    old_answers = ["close"] * 96 + ["merge"] * 4
    answers = old_answers + new_answers
    outcome = judge(result_of(["close"] * 100, old_answers), result_of(["close"] * len(answers), answers))
    decision = decide(outcome, "confirmed", None, Circumstances(is_refresh=is_refresh))
    return present(outcome, decision, RenderContext(check=CHECK))


def test_an_overfit_change_has_both_figures_and_a_next_step():
    view = view_with(*STEADY)
    assert view.title == "overfit"
    assert view.summary == (
        "accuracy went from 88.6% to 100.0% on the 350 visible PRs, but stays at 86.7% on the 150 held-out PRs."
    )
    assert view.notes[0].startswith("Next: take out what is fitted to single PRs")


def test_a_loss_on_the_held_out_prs_is_named_in_the_first_line():
    view = view_with(*STEADY, (15, "close", "close", "merge"))
    assert view.title == "worse"
    assert "does harm on the held-out PRs" in view.summary


def test_an_honest_gain_gets_one_line_for_both_parts():
    view = view_with(*STEADY, (20, "close", "merge", "close"))
    assert view.reasons[-1] == "Accuracy: +11.4 points on the visible PRs, +11.8 on the 170 held out."


def test_nothing_is_said_of_the_parts_where_nothing_changed():
    baseline, candidate = results_of(*STEADY)
    assert "held out" not in comment(hold_out_newest(baseline, 50), candidate)


def test_a_refresh_warns_of_an_agent_that_knew_only_the_old_prs():
    view = refresh(["close", "merge"] * 20)
    assert view.icon == "⚠️"
    assert "the unchanged agent is right on 50.0% of the 40 new PRs, against 96.0%" in view.summary
    assert view.passes


def test_a_refresh_gives_both_figures_where_the_agent_holds_up():
    assert refresh(["close"] * 40).reasons == [
        "The unchanged agent is right on 100.0% of the 40 new PRs, against 96.0% of the 100 old ones."
    ]


def test_an_agent_that_may_have_changed_is_not_called_unchanged():
    assert refresh(["close"] * 40, is_refresh=False).reasons[0].startswith("The agent is right")


def test_a_partial_result_says_so():
    result = result_of(["close"], ["merge"])
    result.partial = "sample"
    assert "partial: it covers only a sample" in render_terminal(present(Scored(result), None, RenderContext()))


def test_a_comparison_with_a_partial_result_claims_nothing_about_noise():
    baseline, candidate = results_of(*VISIBLE)
    candidate.partial = "wrong"
    view = view_of(judge(baseline, candidate))
    assert view.title == "partial"
    assert view.reasons == []
    assert view.rows[0].precision_cell.mark == "▲"


def test_a_single_result_lists_its_first_ten_wrong_prs():
    text = render_terminal(present(Scored(result_of(["close"] * 13, ["merge"] * 13)), None, RenderContext()))
    assert text.count("maintainers: close") == 10
    assert "3 more" in text


def test_an_overfit_trade_blames_the_overfitting_and_no_protected_figure():
    visible = (230, "merge", "merge", "merge"), (20, "merge", "merge", "hold"), (100, "hold", "merge", "hold")
    held_out = (100, "merge", "merge", "merge"), (50, "hold", "merge", "merge")
    baseline, candidate = results_of((20, "hold", "hold", "hold"), *visible, *held_out)
    view = view_of(judge(hold_out_newest(baseline, 150), candidate))
    assert view.title == "trade"
    assert view.reasons[0].endswith("A gain that is overfit pays for no loss.")
    assert "The gate protects" not in " ".join(view.reasons)
