import pytest
from support.builders import result_of
from support.closers import closer, replayed

from bot.errors import InputError
from bot.formats.proposals import Call
from bot.render.standings.leaderboard import render_leaderboard
from bot.scoring.rubric import Rubric
from bot.scoring.standings.ranking import rank

TRUTHS = ["merge"] * 200 + ["close"] * 100


def finding(closes, cost=None, costed=300):
    """Return the result of an agent that finds the closes at these places, and merges the rest."""
    result = result_of(TRUTHS, ["merge"] * 200 + ["close" if index in closes else "merge" for index in range(100)])
    for unit in result.units[:costed]:
        unit.call = Call(cost=cost)
    return result


def rows_of(**results):
    return {row.name: row for row in rank(results).standings}


def test_the_score_is_the_gates():
    result = finding(range(50))
    assert rows_of(a=result)["a"].score == Rubric().score(result.units)


def test_the_interval_holds_the_score():
    row = rows_of(a=finding(range(50)))["a"]
    assert row.score - 0.1 < row.low < row.score < row.high < row.score + 0.1


def test_a_timeout_on_the_only_hold_is_about_as_good_as_a_wrong_answer():
    truths = ["merge"] * 70 + ["close"] * 29 + ["hold"]
    wrong, timed_out = result_of(truths, [*truths[:99], "merge"]), result_of(truths, [*truths[:99], "failed"])
    rows = rows_of(wrong=wrong, timed_out=timed_out)
    assert rows["wrong"].score == pytest.approx(rows["timed_out"].score, abs=0.01)
    assert rows["wrong"].tied_with_best


def test_a_tie_with_the_best_is_marked_across_an_agent_in_between():
    rows = rows_of(best=finding(range(60)), between=finding(range(52)), unlike=finding(range(49, 100)))
    assert {name for name, row in rows.items() if row.tied_with_best} == {"best", "unlike"}


def test_a_clear_winner_has_no_tie_mark():
    assert not rows_of(good=finding(range(90)), poor=finding(range(20)))["good"].tied_with_best


def test_answering_one_easy_pr_ranks_below_the_floor():
    assert next(iter(rows_of(lazy=result_of(TRUTHS, ["merge"])))) == "always-merge (the floor)"


def test_a_cost_that_covers_some_prs_is_partial():
    row = rows_of(a=finding(range(50), cost=0.002, costed=31))["a"]
    assert row.is_cost_partial
    assert row.cost_per_pr == pytest.approx(0.002)


def test_the_best_buys_are_those_that_nothing_beats_on_both_score_and_cost():
    rows = rows_of(large=finding(range(90), 0.1), small=finding(range(80), 0.01), wasteful=finding(range(70), 0.05))
    assert {name for name, row in rows.items() if row.is_best_buy} == {"large", "small"}


def test_a_paid_agent_below_the_floor_is_no_best_buy():
    poor = finding([], 0.01)
    for unit in poor.units[:150]:
        unit.answer = "hold"
    board = rank({"poor": poor})
    assert not any(row.is_best_buy for row in board.standings)
    assert board.pick is None


@pytest.mark.parametrize("closes", [0, 2])
def test_an_agent_that_cannot_be_told_from_the_floor_is_no_best_buy_however_cheap(closes):
    assert not rows_of(cheap=finding(range(closes), 0.0001), good=finding(range(90), 0.1))["cheap"].is_best_buy


@pytest.mark.parametrize("cost_of_failure", [None, 0])
@pytest.mark.parametrize("price", [0.003, 0.007, 0.0125, 0.1])
@pytest.mark.parametrize("failures", [1, 25])
def test_failed_calls_do_not_make_an_agent_cheaper(price, cost_of_failure, failures):
    worse = finding(range(20), price)
    for unit in worse.units[:failures]:
        unit.answer, unit.call = "failed", Call(cost=cost_of_failure)
    rows = rows_of(worse=worse, better=finding(range(70), price))
    assert [name for name, row in rows.items() if row.is_best_buy] == ["better"]


def test_a_saving_too_small_to_show_earns_no_star():
    assert not rows_of(worse=finding(range(20), 0.00999), better=finding(range(70), 0.01))["worse"].is_best_buy


@pytest.mark.parametrize(
    ("closes", "cost_of_best", "pick"), [(79, 0.1, "cheap"), (40, 0.1, "best"), (79, None, "best")]
)
def test_the_pick_is_the_best_unless_one_as_good_is_known_to_be_cheaper(closes, cost_of_best, pick):
    assert rank({"best": finding(range(80), cost_of_best), "cheap": finding(range(closes), 0.01)}).pick == pick


def test_the_board_names_its_repository():
    assert rank({"a": finding([])}).repos == ["acme/widgets"]


def test_results_of_different_benchmarks_are_refused():
    with pytest.raises(InputError, match="different benchmarks"):
        rank({"a": finding([]), "b": result_of(["merge"], ["merge"])})


def closers():
    """One agent closes with care. The other closes every newcomer, which has the better F1."""

    def agent(name, right, wrong):
        return closer(
            (right, "close", "closed", "close"),
            (60 - right, "close", "closed", "abstain"),
            (wrong, None, "merged", "close"),
            (30 - wrong, None, "merged", "abstain"),
            (100, "merge", "merged", "abstain"),
            name=name,
        )

    return {"careful": agent("careful", 25, 0), "newcomers": agent("newcomers", 50, 21)}


def test_the_agent_that_closes_every_newcomer_ranks_below_never_closing():
    board = rank(closers(), ["close"])
    assert [(row.name, row.merged_prs_closed) for row in board.standings] == [
        ("careful", 0),
        ("never close (the floor)", 0),
        ("newcomers", 21),
    ]
    assert board.pick == "careful"


def test_the_agent_that_closes_every_newcomer_is_not_picked_even_alone():
    assert rank({"newcomers": closers()["newcomers"]}, ["close"]).pick is None


def test_the_interval_of_a_net_benefit_counts_wrong_closes_of_unresolved_prs():
    worst = rank(closers(), ["close"]).standings[-1]
    assert worst.low < worst.score == pytest.approx((50 - 4 * 21) / 60)
    assert worst.score < worst.high < 0.1


def test_the_leaderboard_takes_the_cost_of_a_wrong_close():
    assert rank(closers(), ["close"], wrong_close=1).standings[0].name == "newcomers"


def test_replayed_agents_are_ranked_on_the_jobs_that_any_of_them_does():
    assert rank({name: replayed(result) for name, result in closers().items()}).scope == ["close"]


@pytest.mark.parametrize("format_", ["text", "markdown", "html"])
def test_a_negative_score_is_shown_in_words_beside_the_merged_prs(format_):
    results = closers()
    results["newcomers"].units[0].call = Call(cost=0.01)
    shown = render_leaderboard(rank(results, ["close"]), format_)
    assert "below never" in shown
    assert "Merged" in shown
    assert '"left: -' not in shown


@pytest.mark.parametrize(("costed", "pick"), [(3, "best"), (269, "best"), (270, "cheap")])
def test_a_cost_that_is_known_for_few_prs_does_not_win_the_pick(costed, pick):
    board = rank({"best": finding(range(80), 0.1), "cheap": finding(range(79), 0.01, costed)})
    assert board.pick == pick


def test_a_cost_that_is_known_for_few_prs_does_not_lose_the_pick():
    assert rank({"best": finding(range(80), 0.1, costed=3), "cheap": finding(range(79), 0.01)}).pick == "best"
