"""Prices, and the cap on what a run spends."""

import asyncio
from contextlib import suppress
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from support.agents import FUNCTION, entries, write_agent
from support.model import completion
from support.simulated import SimulatedLoop, now

from bot.agents.base import Agent, CallFailed
from bot.agents.budget import Budget
from bot.agents.meter import charge
from bot.agents.pace.pacing import Pace
from bot.agents.prices import Prices
from bot.agents.runner import Runner
from bot.errors import AgentError
from bot.formats.price import Price
from bot.formats.proposals import Proposal

MODEL = "openai:Small_1"
TOKENS = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
TOKEN_PRICE = "input = 2\noutput = 10"


def set_price(agent, lines):
    Path("paretobot.toml").write_text(f'[prices."{agent}"]\n{lines}\n')


def reply_with(model, usage, headers=None, text='{"action": "merge"}'):
    model.script = lambda request: (200, completion(text) | {"usage": usage}, headers or {})


def spend(calls, cap, failure=None):
    """Make calls of 20 s, each a length and a cost, 300 at once. Return the costs that were paid, and the seconds."""
    budget, remaining, paid = Budget(Prices(Price()), cap), iter(calls), []

    async def work():
        with suppress(AgentError):
            for length, cost in remaining:
                with suppress(CallFailed):
                    async with budget.pay(length):
                        await asyncio.sleep(20)
                        paid.append(cost)
                        if failure and len(paid) > 1:
                            raise failure
                        charge(None, cost)

    async def work_all():
        await asyncio.gather(*(work() for _ in range(300)))
        return paid, now()

    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        return runner.run(work_all())


@pytest.mark.parametrize("seed", range(10))
def test_calls_that_differ_much_in_cost_use_most_of_the_cap_and_no_more(seed):
    rng = Random(seed)
    lengths = [2000 + int(min(60_000, rng.lognormvariate(8, 1.5))) for _ in range(800)]
    paid, _ = spend([(length, length * 2e-6 + rng.lognormvariate(-5, 1)) for length in lengths], cap=5)
    assert 4 < sum(paid) <= 5


def test_a_short_first_input_lets_no_long_ones_pass_the_cap():
    assert sum(spend([(100, 0.001)] + [(100_000, 1)] * 300, cap=5)[0]) <= 5


def test_a_free_first_call_lets_no_paid_ones_pass_the_cap():
    assert sum(spend([(100, 0)] + [(100, 1)] * 300, cap=5)[0]) == 5


def test_far_from_the_cap_only_the_first_call_runs_alone():
    calls = [(100, 0.03)] * 900
    assert spend(calls, cap=100)[1] == pytest.approx(spend(calls, cap=None)[1] + 20, abs=1)


@pytest.mark.parametrize(("failure", "made"), [(CallFailed("timed out"), 5), (CallFailed("no", status=500), 20)])
def test_a_timeout_counts_toward_the_cap_and_a_refusal_does_not(failure, made):
    assert len(spend([(100, 1)] * 20, 5, failure)[0]) == made


@pytest.mark.parametrize(
    ("usage", "headers", "price", "cost"),
    [
        (TOKENS, {}, TOKEN_PRICE, 0.003),
        (TOKENS | {"total_tokens": 1200}, {}, TOKEN_PRICE, 0.004),
        (TOKENS | {"prompt_tokens_details": {"cached_tokens": 500}}, {}, TOKEN_PRICE + "\ncached-input = 1", 0.0025),
        (TOKENS | {"cost": 0.5}, {}, TOKEN_PRICE, 0.5),
        ({"cost": 0.5, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, {}, "", 2.5),
        ({"cost": 0.5, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.5}}, {}, "", 0.5),
        ({"cost_in_usd_ticks": 4 * 10**9}, {}, "", 0.4),
        (None, {"X-LiteLLM-Response-Cost": "2e-05"}, "", 0.00002),
        (TOKENS, {"x-litellm-response-cost": "0.0"}, TOKEN_PRICE, 0.003),
        (None, {"x-litellm-response-cost": "None"}, "call = 0.25", 0.25),
    ],
)
def test_a_call_costs_what_its_reply_says_or_else_the_price(calls, model, usage, headers, price, cost):
    set_price(MODEL, price)
    reply_with(model, usage, headers)
    calls(MODEL)
    assert entries()[0]["paretobot"]["call"]["cost"] == pytest.approx(cost)


def test_a_capped_run_is_resumed(run, model):
    assert "cost cap of 0.01 USD" in run(MODEL, "--max-cost", 0.01, code=3)
    assert 0 < len(model.calls) <= 10
    run(MODEL, "--max-cost", 5)
    assert len(model.calls) == len(entries())


def test_retries_count_toward_the_cap(run, model):
    reply_with(model, {"cost": 1}, text="no JSON")
    assert "cost cap" in run(MODEL, "--max-cost", 2, "--jobs", 1, code=3)
    assert len(model.calls) == 2


def test_a_capped_run_leaves_no_proposals_to_score(cli, run, model, synthetic):
    run(MODEL)
    run(MODEL, "--fresh", "--max-cost", 0.01, code=3)
    cli("score", synthetic, "p.jsonl", code=2)


def test_cached_answers_pass_any_cap(calls, model):
    calls(MODEL)
    assert calls(MODEL, "--max-cost", 1e-6) == 0


@pytest.mark.parametrize("text", ['{"action": "merge"}', "no JSON"])
def test_a_cap_without_a_price_is_an_error_after_one_call(run, model, text):
    set_price("openai:another", TOKEN_PRICE)
    reply_with(model, TOKENS, text=text)
    assert "needs a price" in run(MODEL, "--max-cost", 5, code=2)
    assert len(model.calls) == 1


def test_own_code_is_capped_at_its_price_per_call(run, tmp_path):
    write_agent(f"open({str(tmp_path / 'calls.log')!r}, 'a').write('x')", "return {'action': 'merge'}")
    set_price(FUNCTION, "call = 0.1")
    run(FUNCTION, "--max-cost", 0.3, code=3)
    assert (tmp_path / "calls.log").read_text() == "xxx"


@pytest.mark.parametrize("agent", [FUNCTION, MODEL])
def test_a_new_price_keeps_the_cached_answers(calls, model, agent):
    write_agent("return {'action': 'merge'}")
    calls(agent)
    set_price(agent, "call = 0.1")
    assert calls(agent) == 0


def test_half_a_price_is_refused(run, model):
    set_price(MODEL, "input = 2")
    assert "both `input` and `output`" in run(MODEL, "--max-cost", 5, code=2)


@pytest.mark.parametrize("cap", ["0", "-1", "nan", "inf"])
def test_a_cap_must_be_an_amount(run, cap):
    assert "above 0" in run(MODEL, "--max-cost", cap, code=2)


def test_replies_that_grow_pass_the_cap_only_by_the_requests_under_way():
    """The pace holds most calls back after the budget has let them start."""
    paid, said = [], []

    class Growing(Agent):
        is_remote = True

        async def ask(self, task):
            await asyncio.sleep(0.02)
            paid.append(0.001 if not paid else 1)
            charge(None, paid[-1])
            return Proposal(task["workUnitId"], "merge")

    pace = Pace(jobs=100, is_adaptive=True, timeout=9, max_wait=9)
    runner = Runner(Growing(), pace, Budget(Prices(Price()), 2), said.append)
    with pytest.raises(AgentError, match="cost cap of 2 USD"):
        runner.ask([SimpleNamespace(task={"workUnitId": "a/b#1"})] * 100, lambda *_: None)
    assert 2 < sum(paid) < 20
    assert "Only the requests under way can pass the cap: about" in said[-1]
    assert f"It was passed by {sum(paid) - 2:.4f} USD." in said[-1]


def test_a_known_model_needs_no_price(calls, model):
    reply_with(model, TOKENS)
    calls("openai:gpt-4o-2024-08-06", "--max-cost", 5)
    assert entries()[0]["paretobot"]["call"]["cost"] == pytest.approx(0.0035)


def test_an_unknown_model_is_named(run, model):
    reply_with(model, TOKENS)
    assert "No price is known for the model 'Small_1'." in " ".join(run(MODEL).split())


def test_a_retry_counts_as_a_call(calls, model):
    model.script = lambda request: (200, completion("no JSON")) if len(model.calls) == 1 else None
    assert calls(MODEL) == len(entries()) + 1 == len(model.calls)


def test_a_price_for_the_model_overrides_the_list(calls, model):
    set_price("gpt-4o", TOKEN_PRICE)
    reply_with(model, TOKENS)
    calls("openai:gpt-4o")
    assert entries()[0]["paretobot"]["call"]["cost"] == pytest.approx(0.003)
