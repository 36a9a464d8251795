"""Asks an agent many questions at once, tries a failed call again, and stops when too many have failed."""

import asyncio
import errno
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from time import perf_counter
from typing import Final

from msgspec import Struct
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential

from bot.agents.base import Agent, CallFailed, TaskData
from bot.agents.endpoint.pacing import Pace, Pacer
from bot.agents.meter import Meter, metering
from bot.errors import AgentError, InputError
from bot.formats.base import MAX_FAILED_SHARE
from bot.formats.proposals import Call, Proposal
from bot.masking import mask

_ATTEMPTS: Final = 3
_BACKOFF: Final = wait_exponential(multiplier=0.5, exp_base=4)  # It waits for 0.5 s, then for 2 s.
_OUT_OF_RESOURCES: Final = (errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.ENOMEM)


class Question(Struct):
    """One call. A task that is repeated has one question for each repeat."""

    key: str
    task: TaskData


class Listener(Struct, kw_only=True):
    """`store` is given each answer as it arrives, and `on_done` the number of questions that are settled.

    `name_task` gives the words by which a message may name the task with this id.
    """

    store: Callable[[Mapping[str, Proposal]], None]
    on_done: Callable[[int], None]
    warn: Callable[[str], None]
    name_task: Callable[[str], str] = str


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, CallFailed) and not error.is_final


class _Run:
    def __init__(self, agent: Agent, pace: Pace, task_count: int, listener: Listener) -> None:
        self._agent = agent
        self._pace = pace
        self._pacer = Pacer(pace, listener.warn)
        self._task_count = task_count
        self._listener = listener
        self._failed_tasks: set[str] = set()
        self._main_task: asyncio.Task[None] | None = None
        self._was_told_to_stop = False
        self.proposals: dict[str, Proposal] = {}

    async def _ask_once(self, task: TaskData) -> Proposal:
        start = perf_counter()
        proposal = await self._agent.ask(task)
        proposal.call = proposal.call or Call()
        proposal.call.seconds = round(perf_counter() - start, 3)
        return proposal

    async def _ask_with_retries(self, task: TaskData) -> Proposal:
        """This is the one retry policy, for every kind of agent."""
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_BACKOFF,
            reraise=True,
        )
        try:
            return await retrying(self._pacer.run, lambda: self._ask_once(task))
        except CallFailed as failure:
            return Proposal(task["workUnitId"], "failed", mask(str(failure)) or "failed")

    async def _ask_and_bill(self, task: TaskData) -> Proposal:
        """The answer, or the failure, bears the tokens and the cost of every attempt."""
        with metering() as meter:
            proposal = await self._ask_with_retries(task)
        call = proposal.call = proposal.call or Call()
        call.model = meter.model
        call.tokens = sum(meter.tokens) if meter.tokens else None
        call.cost = sum(meter.costs) if meter.costs else None
        return proposal

    def _count_failure(self, failure: Proposal) -> None:
        self._failed_tasks.add(failure.work_unit_id)
        if len(self._failed_tasks) > MAX_FAILED_SHARE * self._task_count:
            raise AgentError(
                f"The agent failed on {len(self._failed_tasks):,} of {self._task_count:,} tasks, over the "
                f"{MAX_FAILED_SHARE:.0%} allowed. Fix the cause and run again.\n"
                f"The last failure was for {self._listener.name_task(failure.work_unit_id)}: {failure.reason}"
            )

    async def _work(self, questions: Iterator[Question]) -> None:
        for question in questions:
            proposal = self.proposals[question.key] = await self._ask_and_bill(question.task)
            self._listener.on_done(len(self.proposals))
            if proposal.answer == "failed":
                self._count_failure(proposal)
            else:
                self._listener.store({question.key: proposal})

    async def _ask(self, questions: Sequence[Question]) -> None:
        self._main_task = asyncio.current_task()
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(self._pace.jobs))
        remaining = iter(questions)
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(self._pace.jobs, len(questions))):
                    workers.create_task(self._work(remaining))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            await self._agent.close()

    def _stop(self, *_: object) -> None:
        """Cancel the calls, as asyncio does on Ctrl-C. It would log an interrupt that is raised inside a task."""
        task = self._main_task
        if task is None or task.done() or self._was_told_to_stop:
            raise KeyboardInterrupt
        self._was_told_to_stop = True
        task.get_loop().call_soon_threadsafe(task.cancel)

    def ask(self, questions: Sequence[Question]) -> None:
        """Treat a request to stop, or a closed terminal, like Ctrl-C, so that the agent's processes end with ours."""
        try:
            with _on_stop_signals(self._stop):
                asyncio.run(self._ask(questions))
        except asyncio.CancelledError:
            if not self._was_told_to_stop:
                raise
        if self._was_told_to_stop:
            raise KeyboardInterrupt


@contextmanager
def _on_stop_signals(handler: Callable[..., None]) -> Iterator[None]:
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is ignored, as under `nohup`, stays ignored.
    handled = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]
    for stop in handled:
        signal.signal(stop, handler)
    try:
        yield
    finally:
        for stop in handled:
            signal.signal(stop, signal.SIG_DFL)


def _is_out_of_resources(error: OSError | RuntimeError) -> bool:
    return error.errno in _OUT_OF_RESOURCES if isinstance(error, OSError) else "start new thread" in str(error)


def _report_spending(meter: Meter, warn: Callable[[str], None]) -> None:
    if meter.costs:
        warn(f"This run spent {sum(meter.costs):,.4f} USD. Calls that reported a cost: {len(meter.costs):,}.")


def ask_all(
    agent: Agent, questions: Sequence[Question], pace: Pace, *, task_count: int, listener: Listener
) -> dict[str, Proposal]:
    """Return a proposal for each question's key. Raise AgentError once too many of `task_count` tasks have failed.

    However the run ends, the listener is told what it spent.
    """
    if not questions:
        return {}
    run = _Run(agent, pace, task_count, listener)
    try:
        with metering() as meter:
            run.ask(questions)
    except (OSError, RuntimeError) as error:
        if not _is_out_of_resources(error):
            raise
        raise InputError(
            f"This machine does not allow {pace.jobs} calls at once ({error}). Lower --jobs, or raise its limits."
        ) from None
    finally:
        _report_spending(meter, listener.warn)
    return run.proposals
