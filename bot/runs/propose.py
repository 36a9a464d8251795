"""Carries out a plan: takes each answer from the store or from the agent, and collects the proposals."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.agents.budget import Budget
from bot.agents.cache.answers import AnswerStore, Elsewhere, Question, make_key
from bot.agents.cache.policy import CachePolicy
from bot.agents.kinds.builtin import BuiltinAgent
from bot.agents.pace.pacing import choose_pace
from bot.agents.runner import Runner
from bot.agents.spec import make_agent
from bot.errors import AgentError, InputError
from bot.formats.base import MAX_FAILED_SHARE, Format, repo_of
from bot.formats.proposals import Origin, Proposal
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
    """One proposal for each finished task, in the benchmark's order, and the number of calls that were made."""

    origin: Origin
    proposals: list[Proposal]
    calls: int
    exchanges: list[Exchange]

    @property
    def failures(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.answer == "failed"]


class Run:
    """`keys` holds each task's key in the store. It depends on the agent and on that task alone."""

    def __init__(
        self, plan: Plan, keys: dict[str, str], store: AnswerStore, warn: Warn, policy: CachePolicy | None = None
    ) -> None:
        self._policy = policy
        self._plan, self._keys, self._store, self._warn = plan, keys, store, warn
        options = plan.options
        pace = choose_pace(options.agent, plan.agent, options.jobs, options.max_wait)
        cap = options.max_cost
        if cap and options.follows_sample:
            cap = max(0, cap - bill_of(store.held()).cost.amount)
        self._runner = Runner(plan.agent, pace, Budget(plan.price, cap), warn)
        # Someone who reads the exchanges wants to see the failures, so none of them ends that run.
        self._failure_limit = None if options.keeps_exchanges else MAX_FAILED_SHARE * len(plan.benchmark_ids)
        self._failed_tasks: set[str] = set()
        self._proposals: dict[str, Proposal] = {}
        self._calls = 0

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
            )

    def _proposal_for(self, work_unit_id: str) -> Proposal | None:
        """Return the task's proposal, unless one of its repeats has yet to be asked."""
        if isinstance(self._plan.agent, BuiltinAgent):
            self._calls += self._plan.options.repeats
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
            self._calls += 1
            self._store.add(question, answer, reply)
            on_progress("Asking the agent", self._calls, len(self._store.missing))
            if answer.answer == "failed":
                self._count_failure(answer)
            finish(answer.work_unit_id)

        for work_unit_id in self._plan.tasks:
            finish(work_unit_id)
        self._runner.ask(self._store.missing, take, may_ask)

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

    def _for_other_machines(self, proposals: list[Proposal]) -> list[Proposal]:
        """Another machine cannot tell when a file that the key leaves out has changed, so it must get no key."""
        unnamed = self._policy.unnamed_reads() if self._policy else []
        if not unnamed:
            return proposals
        self._warn(f"The agent read {', '.join(unnamed)}. Until --agent-path names that, its baseline spares no calls.")
        return [replace(one, call=replace(one.call, key="")) if one.call else one for one in proposals]

    def collect(self) -> AgentRun:
        """Return the finished tasks' proposals, and write them to the options' `out`, if there is one."""
        plan = self._plan
        proposals = [self._proposals[one] for one in plan.benchmark_ids if one in self._proposals]
        exchanges = [self._exchange(proposal) for proposal in proposals] if plan.options.keeps_exchanges else []
        early_stop = plan.options.early_stop
        if early_stop and early_stop.has_fallen and len(proposals) < len(plan.tasks):
            plan.origin.stopped = True
            self._warn(f"Stopped early after {len(proposals):,} of {len(plan.tasks):,} tasks: the score clearly fell.")
        finished = AgentRun(plan.origin, proposals, self._calls, exchanges)
        if plan.options.out:
            has_several_repos = len({repo_of(one) for one in plan.benchmark_ids}) > 1
            write_proposals(
                plan.options.out, self._for_other_machines(proposals), plan.origin, with_repo=has_several_repos
            )
        if finished.failures:
            first = finished.failures[0]
            self._warn(f"The first failed call was for {self._name_task(first.work_unit_id)}: {first.reason}")
        return finished


@contextmanager
def open_run(plan: Plan, warn: Warn, elsewhere: Elsewhere | None = None) -> Iterator[Run]:
    """Yield the run with its answer store open. If the block fails, the next run still has the answers."""
    options = plan.options
    if isinstance(plan.agent, BuiltinAgent):
        yield Run(plan, {}, AnswerStore(), warn)
        return
    files = benchmark_files(plan.benchmark)
    settings = {name: value for name, value in plan.env.items() if name not in options.secrets}
    policy = CachePolicy(plan.agent, options.agent, settings, [*files, *([options.out] if options.out else [])], warn)
    if (own_files := plan.agent.own_files()) is not None:
        warn(describe_own_files(own_files))
    if policy.has_just_edited_python():
        plan.agent = make_agent(options.agent, plan.env | {"PYTHONDONTWRITEBYTECODE": "1"})
    results = filter(None, [Tries(plan.benchmark).folder, options.against])  # These hold the truth too.
    plan.agent.prepare(list(plan.tasks.values()), [*files, *results])
    keys = {one: make_key(policy.key, plan.agent.input_for(task)) for one, task in plan.tasks.items()}
    tasks = {keys[one]: task for one, task in plan.tasks.items()}
    with policy.open(
        plan.agent, options.cache_dir, elsewhere or Elsewhere(options.earlier_answers, options.other_runs)
    ) as store:
        store.look_up(tasks, options.repeats, fresh=options.fresh)
        policy.explain_miss(options.cache_dir, store)
        yield Run(plan, keys, store, warn, policy)


def propose(benchmark: Path, options: RunOptions, warn: Warn, on_progress: OnProgress = no_progress) -> AgentRun:
    """Plan a run, ask all of it, and return the agent's proposals."""
    with open_run(plan_run(benchmark, options), warn) as run:
        run.ask(on_progress)
        return run.collect()
