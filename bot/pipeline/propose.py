"""A benchmark and an agent in, a proposals file out, with no call made twice."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from bot.agents.base import Agent, agent_environment
from bot.agents.cache import AnswerCache, make_key
from bot.agents.fingerprint import UnseenError, digest_file, digest_files, drop_doubtful_bytecode, surroundings
from bot.agents.runner import Question, ask_all, vote
from bot.agents.spec import AgentSpec, make_agent
from bot.errors import InputError
from bot.files.benchmark import SNAPSHOT_FILE, TRUTH_FILE, attach_diffs, read_snapshot
from bot.files.disk import write_files
from bot.formats.proposals import Origin, Proposal, ShortEntry
from bot.formats.result import Unit
from bot.formats.snapshot import Snapshot
from bot.render.progress import OnProgress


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


class _Identity(Struct):
    """Answers outlive their run only where `is_lasting`; otherwise they serve to resume it."""

    key: str
    is_lasting: bool
    files: dict[str, str]


def _identify(
    agent: Agent, spec: AgentSpec, env: Mapping[str, str], ignored: list[Path], warn: Callable[[str], None]
) -> _Identity:
    definition, entry_points = agent.definition(), agent.local_files()
    files: dict[str, str] = {}
    obstacle = None
    if definition is None and not spec.cache_key and not spec.agent_paths:
        obstacle = "it is not a local file. Pass --cache-key with its version to reuse them"
    if entry_points or spec.agent_paths:
        try:
            files = digest_files(entry_points, spec.agent_paths, ignored)
            drop_doubtful_bytecode(files)
        except UnseenError as error:
            obstacle = f"{error}. Pass --agent-path with the agent's own files to reuse them"
    if obstacle:
        warn(f"This agent's answers are not kept after the run: {obstacle}.")
    is_model = definition is not None and not entry_points
    parts = spec.agent, definition, spec.cache_key, files, None if is_model else surroundings(env)
    return _Identity(make_key(*parts), obstacle is None, files)


def _was_edited(files: Mapping[str, str]) -> bool:
    return any(digest_file(Path(name)) != digest for name, digest in files.items())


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
    origin = Origin(snapshot.snapshot_checksum, options.shard)
    if agent.instant:
        replies = [(task["workUnitId"], agent.ask(task)) for task in tasks]
        instant = [Proposal(unit, reply.answer, reply.reason) for unit, reply in replies]
        write_files({options.out: _lines(tasks, instant, origin)})
        return RunSummary(len(tasks), len(tasks) * options.repeats, 0)

    own_files = [benchmark / name for name in (SNAPSHOT_FILE, TRUTH_FILE, "diffs")]
    identity = _identify(agent, spec, env, [*own_files, options.out, options.cache_dir], warn)
    is_kept = identity.is_lasting and not options.fresh
    cache = AnswerCache(options.cache_dir, identity.key if is_kept else make_key(identity.key, options.shard))
    keys = [make_key(identity.key, task) for task in tasks]
    known = {
        unit.call.key: Proposal(unit.work_unit_id, unit.answer, unit.reason, unit.call)
        for unit in earlier
        if is_kept and unit.call and max(1, len(unit.call.votes)) == options.repeats
    }
    repeats = {key: [f"{key}/{repeat}" for repeat in range(options.repeats)] for key in keys}
    questions = [
        Question(call, task)
        for key, task in zip(keys, tasks, strict=True)
        for call in repeats[key]
        if key not in known and call not in cache.answers
    ]
    try:
        outcomes = cache.answers | ask_all(
            agent,
            questions,
            tasks=len(tasks),
            jobs=options.jobs,
            store=cache.store,
            on_done=lambda done: on_progress("Asking the agent", done, len(questions)),
        )
    finally:
        if questions and _was_edited(identity.files):
            warn("Files around the agent changed while it ran, so these answers are not kept.")
            cache.discard()
    proposals = [
        known.get(key) or vote(task["workUnitId"], key, [outcomes[call] for call in repeats[key]])
        for key, task in zip(keys, tasks, strict=True)
    ]
    write_files({options.out: _lines(tasks, proposals, origin)})
    if not is_kept:
        cache.discard()
    return RunSummary(len(tasks), len(questions), sum(proposal.answer == "failed" for proposal in proposals))
