"""A benchmark and an agent in, proposals out, with no call made twice."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from bot.agents.base import Agent, TaskData, agent_environment
from bot.agents.cache.answers import make_key, question_key
from bot.agents.cache.policy import CachePolicy
from bot.agents.endpoint.pacing import MAX_WAIT_SECONDS, choose_pace
from bot.agents.kinds.builtin import BuiltinAgent
from bot.agents.runner import Listener, Question, ask_all
from bot.agents.spec import AgentSpec, make_agent
from bot.agents.voting import vote
from bot.errors import InputError
from bot.formats.base import repo_of
from bot.formats.proposals import Origin, Proposal
from bot.formats.snapshot import Snapshot
from bot.render.shared.progress import OnProgress
from bot.runs.exchanges import Exchange, ReplyLog
from bot.storage.benchmark import attach_diffs, benchmark_files, read_snapshot, read_truth
from bot.storage.overwrite import check_output
from bot.storage.proposals import mark_unfinished, write_proposals
from bot.storage.tries import Tries

Warn = Callable[[str], None]


class RunOptions(Struct, kw_only=True):
    """Without a `cache_dir`, no answer is kept on disk.

    `paid` holds single answers by the key of their question. The run reuses them, unless it is `fresh` or the agent
    cannot be seen, and adds each new one as it arrives, so that the caller has them even if the run fails.

    `only` holds the ids of the tasks to answer, if not all. With `keeps_exchanges`, the run returns what was sent and
    what was replied, and goes on however many calls fail.
    """

    cache_dir: Path | None = None
    jobs: int | None = None
    max_wait: float = MAX_WAIT_SECONDS
    repeats: int = 1
    shard: tuple[int, int] = (1, 1)
    fresh: bool = False
    paid: dict[str, Proposal] = {}
    only: frozenset[str] | None = None
    keeps_exchanges: bool = False


class AgentRun(Struct):
    """One proposal for each task, and the number of calls that no cache could spare."""

    origin: Origin
    proposals: list[Proposal]
    calls: int
    has_several_repos: bool = False
    exchanges: list[Exchange] = []

    @property
    def failures(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.answer == "failed"]


def _tasks_of_shard(snapshot: Snapshot, shard: tuple[int, int]) -> list[TaskData]:
    index, count = shard
    if count > len(snapshot.tasks):
        raise InputError(f"The benchmark has {len(snapshot.tasks):,} tasks, too few for {count:,} shards. Use fewer.")
    shared_lists: dict[tuple[str, ...], list[str]] = {}  # Most tasks offer the same labels, so they share one list.
    tasks: list[TaskData] = []
    for task in snapshot.tasks[index - 1 :: count]:
        context = {"repoFullName": repo_of(task.work_unit_id), "horizonDays": snapshot.horizon_days}
        data = msgspec.to_builtins(task) | context
        available = snapshot.available_labels(task)
        if available is not None:
            data["availableLabels"] = shared_lists.setdefault(tuple(available), available)
        tasks.append(data)
    return tasks


def _keep_only(tasks: list[TaskData], ids: frozenset[str]) -> list[TaskData]:
    missing = ids - {task["workUnitId"] for task in tasks}
    if missing:
        raise InputError(
            f"{min(missing)} is not among the benchmark's tasks. If it is unresolved, "
            "`paretobot snapshot --keep-unresolved` makes it one."
        )
    return [task for task in tasks if task["workUnitId"] in ids]


def _exchanges_with_rule(agent: BuiltinAgent, tasks: list[TaskData], proposals: list[Proposal]) -> list[Exchange]:
    """A built-in rule writes no text, so its answer stands for its reply."""
    log = ReplyLog(agent)
    return [
        log.exchange(task, proposal, msgspec.json.encode(proposal).decode())
        for task, proposal in zip(tasks, proposals, strict=True)
    ]


def _reusable(earlier: Iterable[Proposal], repeats: int) -> dict[str, Proposal]:
    """The earlier proposals that had as many repeats as this run, by the key of their task."""
    return {
        proposal.call.key: proposal
        for proposal in earlier
        if proposal.call and max(1, len(proposal.call.votes)) == repeats
    }


def _questions(task_key: str, task: TaskData, repeats: int) -> list[Question]:
    return [Question(question_key(task_key, repeat), task) for repeat in range(repeats)]


def _name_task(benchmark: Path, work_unit_id: str) -> str:
    """Name a PR in a message, unless it is held out. A run needs no truth, so there may be none to tell."""
    with suppress(InputError):
        if any(entry.held_out and entry.work_unit_id == work_unit_id for entry in read_truth(benchmark).truths):
            return "a held-out PR"
    return work_unit_id


def _claim_outputs(outputs: tuple[Path, ...], inputs: list[Path]) -> None:
    for output in outputs:
        check_output(output, "proposals", inputs)
        mark_unfinished(output)


def _set_up_agent(spec: AgentSpec, env: dict[str, str], benchmark: Path, outputs: tuple[Path, ...]) -> Agent:
    """Make the agent. Even if that fails, old proposals in the outputs can no longer pass for this run's."""
    inputs = [*benchmark_files(benchmark), *([spec.prompt] if spec.prompt else [])]
    try:
        agent = make_agent(spec, env)
        inputs += agent.local_files()
    finally:
        _claim_outputs(outputs, inputs)
    return agent


@contextmanager
def _run_agent(
    benchmark: Path,
    spec: AgentSpec,
    options: RunOptions,
    warn: Warn,
    on_progress: OnProgress,
    *,
    earlier: Iterable[Proposal] = (),
    outputs: tuple[Path, ...] = (),
) -> Iterator[AgentRun]:
    """`outputs` are the files that the block will write."""
    env = agent_environment(os.environ, spec.pass_env)
    agent = _set_up_agent(spec, env, benchmark, outputs)
    snapshot = read_snapshot(benchmark)
    attach_diffs(snapshot, benchmark)
    tasks = _tasks_of_shard(snapshot, options.shard)
    if options.only is not None:
        tasks = _keep_only(tasks, options.only)
    origin = Origin(snapshot.snapshot_checksum, options.shard)
    has_several_repos = len({repo_of(task.work_unit_id) for task in snapshot.tasks}) > 1
    if isinstance(agent, BuiltinAgent):
        run = AgentRun(origin, [agent.rule(task) for task in tasks], len(tasks) * options.repeats, has_several_repos)
        if options.keeps_exchanges:
            run.exchanges = _exchanges_with_rule(agent, tasks, run.proposals)
        yield run
        return

    policy = CachePolicy(agent, spec, env, [*benchmark_files(benchmark), *outputs], warn)
    if policy.has_just_edited_python():
        agent = make_agent(spec, env | {"PYTHONDONTWRITEBYTECODE": "1"})
    agent.prepare(tasks, [*benchmark_files(benchmark), Tries(benchmark).folder])  # A try holds the truth too.
    log = ReplyLog(agent)
    reusable = _reusable(earlier, options.repeats) if policy.is_lasting and not options.fresh else {}
    tasks_by_key = {make_key(policy.key, agent.input_for(task)): task for task in tasks}
    questions = {
        key: _questions(key, task, options.repeats) for key, task in tasks_by_key.items() if key not in reusable
    }
    needed = [question for repeats in questions.values() for question in repeats]
    keys = [question.key for question in needed]
    with policy.open(agent, options.cache_dir, options.paid, keys, fresh=options.fresh) as cache:
        unanswered = [question for question in needed if question.key not in cache.found]
        pace = choose_pace(spec, agent, options.jobs, options.max_wait)
        listener = Listener(
            store=lambda answers: cache.store(answers, log.replies),
            on_done=lambda done: on_progress("Asking the agent", done, len(unanswered)),
            warn=warn,
            name_task=partial(_name_task, benchmark),
        )
        task_count = sys.maxsize if options.keeps_exchanges else len(snapshot.tasks)  # It sets the limit on failures.
        answers = cache.found | ask_all(agent, unanswered, pace, task_count=task_count, listener=listener)
        proposals = [
            reusable.get(key) or vote(key, [answers[question.key] for question in questions[key]])
            for key in tasks_by_key
        ]
        run = AgentRun(origin, proposals, len(unanswered), has_several_repos)
        if options.keeps_exchanges:
            for (key, task), proposal in zip(tasks_by_key.items(), proposals, strict=True):
                run.exchanges.append(log.exchange(task, proposal, cache.find_reply(key)))
        yield run
    if run.failures:
        first = run.failures[0]
        warn(f"The first failed call was for {_name_task(benchmark, first.work_unit_id)}: {first.reason}")


def propose(
    benchmark: Path,
    spec: AgentSpec,
    options: RunOptions,
    warn: Warn,
    on_progress: OnProgress,
    earlier: Iterable[Proposal] = (),
) -> AgentRun:
    """Return the agent's proposals. The answers in `earlier`, such as a baseline's, serve as a second cache."""
    with _run_agent(benchmark, spec, options, warn, on_progress, earlier=earlier) as run:
        return run


def propose_to_file(
    out: Path, benchmark: Path, spec: AgentSpec, options: RunOptions, warn: Warn, on_progress: OnProgress
) -> AgentRun:
    """Like `propose`, but also write the proposals. If that fails, the next run still has the answers."""
    with _run_agent(benchmark, spec, options, warn, on_progress, outputs=(out,)) as run:
        write_proposals(out, run.proposals, run.origin, with_repo=run.has_several_repos)
        return run
