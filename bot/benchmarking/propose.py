"""A benchmark and an agent in, a proposals file out, with no call made twice."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from bot.agents.base import agent_environment
from bot.agents.cache import make_key
from bot.agents.memory import Memory
from bot.agents.runner import Question, ask_all, vote
from bot.agents.spec import AgentSpec, make_agent
from bot.errors import InputError
from bot.formats.proposals import Origin, Proposal, ShortEntry
from bot.formats.result import Unit
from bot.formats.snapshot import Snapshot
from bot.render.progress import OnProgress
from bot.storage.benchmark import attach_diffs, benchmark_files, read_snapshot
from bot.storage.disk import check_output, write_files


class RunOptions(Struct, kw_only=True):
    out: Path
    cache_dir: Path
    jobs: int = 4
    repeats: int = 1
    shard: tuple[int, int] = (1, 1)
    fresh: bool = False


class RunSummary(Struct):
    tasks: int
    calls: int
    failed: int


def _tasks(snapshot: Snapshot, shard: tuple[int, int]) -> list[dict[str, Any]]:
    index, count = shard
    if count > len(snapshot.tasks):
        raise InputError(f"The benchmark has {len(snapshot.tasks):,} tasks, too few for {count:,} shards. Use fewer.")
    context = {"repoFullName": snapshot.repo_full_name, "horizonDays": snapshot.horizon_days}
    return [msgspec.to_builtins(task) | context for task in snapshot.tasks[index - 1 :: count]]


def _lines(tasks: list[dict[str, Any]], proposals: list[Proposal], origin: Origin) -> Iterator[bytes]:
    for task, proposal in zip(tasks, proposals, strict=True):
        entry = ShortEntry(task["number"], origin=msgspec.structs.replace(origin, call=proposal.call))
        if proposal.answer == "failed":
            entry.error = proposal.reason
        else:
            entry.action, entry.reason = proposal.answer, proposal.reason or None
        yield msgspec.json.encode(entry) + b"\n"


def propose(
    benchmark: Path,
    spec: AgentSpec,
    options: RunOptions,
    warn: Callable[[str], None],
    on_progress: OnProgress,
    earlier: Iterable[Unit] = (),
) -> RunSummary:
    """Write the agent's proposals to `options.out`. The answers in `earlier` serve as a second cache."""
    snapshot = read_snapshot(benchmark)
    attach_diffs(snapshot, benchmark)
    tasks = _tasks(snapshot, options.shard)
    env = agent_environment(os.environ, spec.pass_env)
    agent = make_agent(spec, env)
    own_files = benchmark_files(benchmark)
    check_output(options.out, [*own_files, *agent.local_files(), *filter(None, [spec.prompt])])
    origin = Origin(snapshot.snapshot_checksum, options.shard)
    if agent.instant:
        replies = [(task["workUnitId"], agent.ask(task)) for task in tasks]
        instant = [Proposal(unit, reply.answer, reply.reason) for unit, reply in replies]
        write_files({options.out: _lines(tasks, instant, origin)})
        return RunSummary(len(tasks), len(tasks) * options.repeats, 0)

    memory = Memory(agent, spec, env, options.cache_dir, [*own_files, options.out], warn)
    keys = [make_key(memory.key, task) for task in tasks]
    known = {
        unit.call.key: Proposal(unit.work_unit_id, unit.answer, unit.reason, unit.call)
        for unit in earlier
        if memory.is_lasting and unit.call and max(1, len(unit.call.votes)) == options.repeats
    }
    repeats = {key: [f"{key}/{repeat}" for repeat in range(options.repeats)] for key in keys}
    with memory.recall(options.shard, options.fresh) as cache:
        questions = [
            Question(call, task)
            for key, task in zip(keys, tasks, strict=True)
            for call in repeats[key]
            if key not in known and call not in cache.answers
        ]
        outcomes = cache.answers | ask_all(
            agent,
            questions,
            tasks=len(snapshot.tasks),
            jobs=options.jobs,
            store=cache.store,
            on_done=lambda done: on_progress("Asking the agent", done, len(questions)),
        )
        proposals = [
            known.get(key) or vote(task["workUnitId"], key, [outcomes[call] for call in repeats[key]])
            for key, task in zip(keys, tasks, strict=True)
        ]
        write_files({options.out: _lines(tasks, proposals, origin)})
    if failed := [proposal for proposal in proposals if proposal.answer == "failed"]:
        warn(f"The first failed call was for {failed[0].work_unit_id}: {failed[0].reason}")
    return RunSummary(len(tasks), len(questions), len(failed))
