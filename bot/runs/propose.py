"""Carries out a plan: takes each answer from the store or from the agent, and collects the proposals."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.agents.budget import Budget
from bot.agents.cache.answers import AnswerStore, Elsewhere, Question
from bot.agents.cache.fingerprint import UnseenError
from bot.agents.cache.policy import explain_miss, open_store
from bot.agents.cache.version import Setup, Version, make_key
from bot.agents.identity import identify
from bot.agents.kinds.builtin import BuiltinAgent
from bot.agents.pace.pacing import choose_pace
from bot.agents.runner import Runner
from bot.errors import AgentError, InputError
from bot.formats.base import MAX_FAILED_SHARE, Format, repo_of
from bot.formats.proposals import Call, Origin, Proposal
from bot.formats.snapshot import Snapshot
from bot.formats.trace import Trace
from bot.masking import mask
from bot.render.shared.progress import OnProgress, no_progress
from bot.render.shared.traces import describe_own_files
from bot.runs.plan import Plan, RunOptions, plan_run
from bot.runs.voting import vote
from bot.scoring.bill import bill_of
from bot.scoring.visibility import hidden_ids
from bot.storage.benchmark import benchmark_files, read_truth
from bot.storage.proposals.files import write_proposals
from bot.storage.tries import Tries

Warn = Callable[[str], None]


class Exchange(Format, kw_only=True):
    """`sent` is a model's prompt, or else the task. `reply` is None if none was kept. All of it is masked.

    A replayed agent is sent nothing. It has a `trace`, and its `reply` is what it printed.
    """

    work_unit_id: str
    is_prompt: bool
    sent: str
    reply: str | None
    error: str | None
    trace: Trace | None = None


class AgentRun(Struct):
    """One proposal for each finished task, in the benchmark's order, and the number of calls that were made.

    `calls` includes the retries. `cached` counts the answers that needed no call, and `probes` the extra calls of a
    replayed agent. `notices` tell the user which files counted as the agent's.
    """

    origin: Origin
    proposals: list[Proposal]
    calls: int
    exchanges: list[Exchange]
    notices: list[str]
    cached: int
    probes: int

    @property
    def failures(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.answer == "failed"]


class Run:
    """`keys` holds each task's key in the store. It depends on the agent and on that task alone."""

    def __init__(self, plan: Plan, keys: dict[str, str], store: AnswerStore, warn: Warn) -> None:
        self._plan, self._keys, self._store, self._warn = plan, keys, store, warn
        setup = _setup_of(plan)
        self._identity = identify(_identity_key(plan), plan.agent.own_paths(setup), setup.outputs)
        options = plan.options
        pace = choose_pace(options.agent, plan.agent, options.jobs, options.max_wait)
        cap = options.max_cost
        if cap and options.follows_sample:
            cap = max(0, cap - bill_of(store.held()).cost.amount)
        self._budget = Budget(plan.prices, cap)
        self._runner = Runner(plan.agent, pace, self._budget, warn)
        # Someone who reads the exchanges wants to see the failures, so none of them ends that run.
        self._failure_limit = None if options.keeps_exchanges else MAX_FAILED_SHARE * len(plan.benchmark_ids)
        self._failed_tasks: set[str] = set()
        self._proposals: dict[str, Proposal] = {}
        self._new_answers = 0

    def _name_task(self, work_unit_id: str) -> str:
        """Name a PR in a message, unless it is held out. A run needs no truth, so there may be none to tell."""
        with suppress(InputError):
            if work_unit_id in hidden_ids(read_truth(self._plan.benchmark).truths):
                return "a held-out PR"
        return work_unit_id

    def _count_failure(self, failure: Proposal) -> None:
        self._failed_tasks.add(failure.work_unit_id)
        if self._failure_limit is not None and len(self._failed_tasks) > self._failure_limit:
            raise AgentError(
                f"The agent failed on {len(self._failed_tasks):,} of {len(self._plan.benchmark_ids):,} tasks, over the "
                f"{MAX_FAILED_SHARE:.0%} allowed. Fix the cause and run again.\n"
                f"The last failure was for {self._name_task(failure.work_unit_id)}: {failure.reason}"
                + "".join(f"\n{notice}" for notice in self._store.version.notices)
            )

    def _proposal_for(self, work_unit_id: str) -> Proposal | None:
        """Return the task's proposal, unless one of its repeats has yet to be asked."""
        if isinstance(self._plan.agent, BuiltinAgent):
            self._new_answers += self._plan.options.repeats
            return self._plan.agent.rule(self._plan.tasks[work_unit_id])
        key = self._keys[work_unit_id]
        if repeats := self._store.repeats_of(key):
            return vote(key, repeats)
        return self._store.proposals.get(key)

    def ask(self, on_progress: OnProgress = no_progress, on_proposal: Callable[[Proposal], None] | None = None) -> None:
        """Give `on_proposal` the proposals that need no call, and then each other one as its last repeat arrives."""
        options = self._plan.options
        # An earlier run that ended leaves only its failed calls to make, and those are not worth a partial result.
        has_much_to_ask = len(self._store.missing) > MAX_FAILED_SHARE * len(self._plan.tasks) * options.repeats
        early_stop = options.early_stop if has_much_to_ask else None

        def finish(work_unit_id: str) -> None:
            if proposal := self._proposal_for(work_unit_id):
                proposal = replace(proposal, call=replace(proposal.call or Call(), identity=self._identity))
                self._proposals[work_unit_id] = proposal
                if on_proposal:
                    on_proposal(proposal)
                if early_stop:
                    early_stop.add(proposal)
                    if early_stop.has_fallen:
                        self.stop()

        def may_ask(question: Question) -> bool:
            return early_stop is None or early_stop.may_ask(question.task["workUnitId"])

        def take(question: Question, answer: Proposal, reply: str | None) -> None:
            self._new_answers += 1
            self._store.add(question, answer, reply)
            on_progress("Asking the agent", self._new_answers, len(self._store.missing))
            if answer.answer == "failed":
                self._count_failure(answer)
            finish(answer.work_unit_id)

        for work_unit_id in self._plan.tasks:
            finish(work_unit_id)
        self._runner.ask(self._store.missing, take, may_ask)

    def _notices_on_files(self) -> list[str]:
        version = self._store.version
        own_files = describe_own_files([Path(name) for name in version.own_files()])
        return [own_files, *version.notices] if self._plan.options.agent.name.is_replayed else version.notices

    def lacks_answers(self) -> bool:
        """Say whether the earlier answers left anything to ask."""
        return bool(self._store.missing)

    def stop(self) -> None:
        """Ask nothing more. The calls under way still end, and their answers are kept."""
        self._runner.stop()

    def _exchange(self, proposal: Proposal) -> Exchange:
        agent, task = self._plan.agent, self._plan.tasks[proposal.work_unit_id]
        prompt = agent.prompt_for(task)
        has_failed = proposal.answer == "failed"
        if isinstance(agent, BuiltinAgent):  # A rule writes no text, so its answer stands for its reply.
            reply: str | None = msgspec.json.encode(proposal).decode()
        else:
            reply = self._store.find_reply(self._keys[proposal.work_unit_id], of_this_run=has_failed)
        trace = proposal.call.trace if proposal.call else None
        sent = json.dumps(task, indent=2, ensure_ascii=False) if prompt is None else prompt
        return Exchange(
            work_unit_id=proposal.work_unit_id,
            is_prompt=prompt is not None,
            sent="" if trace else mask(sent),
            reply=reply,
            error=proposal.reason if has_failed else None,
            trace=trace,
        )

    def collect(self) -> AgentRun:
        """Return the finished tasks' proposals, and write them to the options' `out`, if there is one."""
        plan = self._plan
        proposals = [self._proposals[one] for one in plan.benchmark_ids if one in self._proposals]
        exchanges = [self._exchange(proposal) for proposal in proposals] if plan.options.keeps_exchanges else []
        early_stop = plan.options.early_stop
        if early_stop and early_stop.has_fallen and len(proposals) < len(plan.tasks):
            plan.origin.stopped = True
            self._warn(f"Stopped early after {len(proposals):,} of {len(plan.tasks):,} tasks: the score clearly fell.")
        calls = self._new_answers if isinstance(plan.agent, BuiltinAgent) else self._runner.calls
        cached = max(0, len(proposals) * plan.options.repeats - self._new_answers)
        notices = self._notices_on_files()
        finished = AgentRun(plan.origin, proposals, calls, exchanges, notices, cached, self._budget.probes)
        if plan.options.out:
            has_several_repos = len({repo_of(one) for one in plan.benchmark_ids}) > 1
            write_proposals(plan.options.out, proposals, plan.origin, with_repo=has_several_repos)
        if finished.failures:
            first = finished.failures[0]
            self._warn(f"The first failed call was for {self._name_task(first.work_unit_id)}: {first.reason}")
        return finished


def _setup_of(plan: Plan) -> Setup:
    options, spec = plan.options, plan.options.agent
    return Setup(
        name=spec.name.text,
        env=plan.env,
        passed_on=spec.pass_env,
        secrets=options.secrets,
        agent_paths=spec.agent_paths,
        cache_key=spec.cache_key,
        outputs=[*benchmark_files(plan.benchmark), *filter(None, [options.out])],
    )


def _identity_key(plan: Plan) -> str:
    """The plan's agent must be prepared."""
    spec = plan.options.agent
    return make_key(ascii(spec.name.text), ascii(spec.cache_key), plan.options.repeats, plan.agent.own_settings())


def find_identity_key(benchmark: Path, options: RunOptions, snapshot: Snapshot) -> str:
    """Return the `Identity.key` that a run of this agent would record, without asking it anything."""
    plan = plan_run(benchmark, options, replace(snapshot, tasks=snapshot.tasks[:1]))
    plan.agent.prepare([], benchmark_files(benchmark))
    return _identity_key(plan)


@contextmanager
def open_run(plan: Plan, warn: Warn, elsewhere: Elsewhere | None = None) -> Iterator[Run]:
    """Yield the run with its answer store open. If the block fails, the next run still has the answers."""
    options, agent, setup = plan.options, plan.agent, _setup_of(plan)
    if isinstance(agent, BuiltinAgent):
        yield Run(plan, {}, AnswerStore(agent.version(setup)), warn)
        return
    results = filter(None, [Tries(plan.benchmark).folder, options.against])  # These hold the truth too.
    agent.prepare(list(plan.tasks.values()), [*benchmark_files(plan.benchmark), *results])
    cache_dir, elsewhere = options.cache_dir, elsewhere or Elsewhere(options.earlier_answers, options.other_runs)
    try:
        version = agent.version(setup)
    except UnseenError as error:
        warn(
            f"This agent's answers are not kept, not even to resume this run: {error}. To keep them, "
            "name all of its files with --agent-path, or its version with --cache-key."
        )
        version, cache_dir, elsewhere = Version(setup, "unknown"), None, Elsewhere()
    keys = {one: make_key(version.key, agent.input_for(task)) for one, task in plan.tasks.items()}
    with open_store(version, cache_dir, elsewhere, warn) as store:
        store.look_up({keys[one]: task for one, task in plan.tasks.items()}, options.repeats, fresh=options.fresh)
        if reason := explain_miss(version, cache_dir, store):
            warn(reason)
        yield Run(plan, keys, store, warn)


def propose(benchmark: Path, options: RunOptions, warn: Warn, on_progress: OnProgress = no_progress) -> AgentRun:
    """Plan a run, ask all of it, and return the agent's proposals."""
    with open_run(plan_run(benchmark, options), warn) as run:
        run.ask(on_progress)
        return run.collect()
