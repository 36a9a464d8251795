"""What a run is to do: its options, its agent and its tasks."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

import msgspec
from msgspec import Struct

from bot.agents.base import Agent, TaskData, agent_environment
from bot.agents.cache.answers import RemoteAnswers
from bot.agents.prices import Prices
from bot.agents.spec import AgentSpec, check_options, make_agent
from bot.errors import InputError
from bot.formats.agent import AgentKind
from bot.formats.base import DEFAULT_AGENT_ID, repo_of
from bot.formats.price import Price
from bot.formats.proposals import Origin, Proposal
from bot.formats.snapshot import Snapshot
from bot.scoring.matching import score_units
from bot.scoring.order import weekly_sample
from bot.storage.benchmark import attach_diffs, benchmark_files, read_snapshot, read_truth
from bot.storage.config import read_price
from bot.storage.overwrite import check_output
from bot.storage.proposals.files import mark_unfinished

if TYPE_CHECKING:
    from bot.scoring.gate.early_stop import EarlyStop

MAX_WAIT_SECONDS: Final = 600
REPEATS: Final = 1


class RunOptions(Struct):
    """Without a `cache_dir`, no answer is kept on disk. `out` is the proposals file that the run will replace.

    `only` holds the ids of the tasks to answer, in the order to ask them. With `keeps_exchanges`, the run returns what
    was sent and what was replied, and goes on however many calls fail. `earlier_answers` and `other_runs`
    are of other machines. `secrets` names the variables that a fork's run lacks.
    With `sample_seed`, only that weekly sample is answered. With `follows_sample`, the stored answers are that
    sample's, and count against `max_cost`.

    `early_stop` gives the order, and ends a worse agent's run. `against` is its baseline's file, which holds the truth.
    """

    agent: AgentSpec
    out: Path | None = None
    cache_dir: Path | None = None
    jobs: int | None = None
    max_wait: float = MAX_WAIT_SECONDS
    repeats: int = REPEATS
    shard: tuple[int, int] = (1, 1)
    fresh: bool = False
    only: Sequence[str] | None = None
    sample_seed: int | None = None
    follows_sample: bool = False
    keeps_exchanges: bool = False
    earlier_answers: Sequence[Proposal] = ()
    other_runs: RemoteAnswers | None = None
    secrets: Sequence[str] = ()
    max_cost: float | None = None
    early_stop: "EarlyStop | None" = None
    against: Path | None = None


class Plan(Struct, kw_only=True):
    """`tasks` are by id, in the order to ask them. `benchmark_ids` are those of all tasks, in the benchmark's order."""

    benchmark: Path
    options: RunOptions
    agent: Agent
    env: dict[str, str]
    origin: Origin
    tasks: dict[str, TaskData]
    benchmark_ids: list[str]
    prices: Prices


def _tasks_of_shard(snapshot: Snapshot, shard: tuple[int, int]) -> dict[str, TaskData]:
    index, count = shard
    if count > len(snapshot.tasks):
        raise InputError(f"The benchmark has {len(snapshot.tasks):,} tasks, too few for {count:,} shards. Use fewer.")
    shared_lists: dict[tuple[str, ...], list[str]] = {}  # Most tasks offer the same labels, so they share one list.
    tasks: dict[str, TaskData] = {}
    for task in snapshot.tasks[index - 1 :: count]:
        context = {"repoFullName": repo_of(task.work_unit_id), "horizonDays": snapshot.horizon_days}
        data = msgspec.to_builtins(task) | context
        available = snapshot.available_labels(task)
        if available is not None:
            data["availableLabels"] = shared_lists.setdefault(tuple(available), available)
        tasks[task.work_unit_id] = data
    return tasks


def _choose(tasks: dict[str, TaskData], ids: Sequence[str]) -> dict[str, TaskData]:
    if missing := set(ids) - tasks.keys():
        raise InputError(
            f"{min(missing)} is not among the benchmark's tasks. If it is unresolved, "
            "`paretobot snapshot --keep-unresolved` makes it one."
        )
    return {work_unit_id: tasks[work_unit_id] for work_unit_id in ids}


def _in_sample(tasks: dict[str, TaskData], benchmark: Path, seed: int) -> dict[str, TaskData]:
    """A shard that has no PR of the sample answers its first, as an empty file would pass for a missing shard."""
    sample = weekly_sample(score_units(read_truth(benchmark), [], DEFAULT_AGENT_ID), seed)
    return _choose(tasks, [one for one in sample if one in tasks] or list(tasks)[:1])


def _make_agent(benchmark: Path, options: RunOptions, env: dict[str, str]) -> Agent:
    spec = options.agent
    check_options(spec)
    if not spec.name.is_replayed:
        return make_agent(spec, env)
    from bot.replay.agent import Places, ReplayedAgent  # No other kind needs the server's libraries.
    from bot.replay.workflow.agent import WorkflowAgent

    places = Places(benchmark, options.cache_dir, options.out)
    if spec.name.kind is AgentKind.WORKFLOW:
        return WorkflowAgent(spec, env, places)
    return ReplayedAgent(spec, env, places, spec.name.target)


def find_price(name: str, max_cost: float | None = None) -> Price:
    """Return the user's price for an agent or a model. A broken paretobot.toml stops only a run with a cost cap."""
    try:
        return read_price(name)
    except InputError:
        if max_cost is None:
            return Price()
        raise


def plan_run(benchmark: Path, options: RunOptions, snapshot: Snapshot | None = None) -> Plan:
    """Make the agent and list its tasks. Even if that fails, old proposals in `out` no longer pass for this run's.

    A `snapshot` takes the place of the benchmark's own. Its tasks must have their diffs.
    """
    spec = options.agent
    env = agent_environment(os.environ, spec.pass_env)
    inputs = [*benchmark_files(benchmark), *filter(None, [spec.prompt, options.against])]
    try:
        agent = _make_agent(benchmark, options, env)
        inputs += agent.named_files
    finally:
        if options.out:
            check_output(options.out, "proposals", inputs)
            mark_unfinished(options.out)
    if snapshot is None:
        snapshot = read_snapshot(benchmark)
        attach_diffs(snapshot, benchmark)
    tasks = _tasks_of_shard(snapshot, options.shard)
    if options.sample_seed is not None:
        tasks = _in_sample(tasks, benchmark, options.sample_seed)
    if options.early_stop:
        tasks = _choose(tasks, options.early_stop.order) | tasks
    return Plan(
        benchmark=benchmark,
        options=options,
        agent=agent,
        env=env,
        origin=Origin(snapshot.snapshot_checksum, options.shard),
        tasks=tasks if options.only is None else _choose(tasks, options.only),
        benchmark_ids=[task.work_unit_id for task in snapshot.tasks],
        prices=Prices(find_price(spec.name.text, options.max_cost), find_price),
    )
