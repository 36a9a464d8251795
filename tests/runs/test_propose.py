import asyncio

import pytest
from support.agents import FUNCTION, write_agent

from bot.agents.spec import AgentSpec
from bot.formats.agent import parse_agent_name
from bot.formats.config import Config
from bot.history.select import Criteria
from bot.runs.plan import RunOptions, plan_run
from bot.runs.propose import open_run, propose
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import read_snapshot, write_benchmark


def options(agent=FUNCTION, **others):
    return RunOptions(AgentSpec(name=parse_agent_name(agent)), **others)


@pytest.fixture
def ids(synthetic):
    write_agent("return {'action': 'merge'}")
    return [task.work_unit_id for task in read_snapshot(synthetic).tasks[:6]]


def test_proposals_arrive_in_the_callers_order_and_are_collected_in_the_benchmarks(synthetic, ids):
    arrived = []
    with open_run(plan_run(synthetic, options(only=ids[::-1], jobs=1, repeats=2)), print) as run:
        run.ask(on_proposal=arrived.append)
        collected = run.collect().proposals
    assert [proposal.work_unit_id for proposal in arrived] == ids[::-1]
    assert collected == arrived[::-1]


def test_a_stopped_run_keeps_the_calls_under_way(synthetic, ids, tmp_path):
    chosen = options(only=ids, jobs=2, cache_dir=tmp_path / "kept")
    with open_run(plan_run(synthetic, chosen), print) as run:
        run.ask(on_proposal=lambda proposal: run.stop())
        assert [proposal.work_unit_id for proposal in run.collect().proposals] == ids[:2]
    assert propose(synthetic, chosen, print).calls == 4


def test_a_stopped_run_sends_no_call_that_was_waiting_for_its_turn(synthetic, ids, monkeypatch):
    turns = iter([0])

    async def let_one_through(pacer):
        await asyncio.sleep(next(turns, 60))

    monkeypatch.setattr("bot.agents.pace.pacing.Pacer._wait_for_turn", let_one_through)
    with open_run(plan_run(synthetic, options(only=ids)), print) as run:
        run.ask(on_proposal=lambda proposal: run.stop())
        assert run.collect().calls == 1


def test_a_refresh_that_keeps_a_task_keeps_its_answer(synthetic, ids, tmp_path):
    chosen = options(only=ids, cache_dir=tmp_path / "kept")
    before = propose(synthetic, chosen, print)
    made = freeze(synthetic_history(70), Criteria(), Config())
    write_benchmark(synthetic, made.snapshot, made.truth, made.diffs)
    after = propose(synthetic, chosen, print)
    assert after.origin != before.origin
    assert (before.calls, after.calls) == (6, 0)
