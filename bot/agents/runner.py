"""Asks an agent many questions at once, and tries a failed call again."""

import asyncio
import errno
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from time import perf_counter
from typing import Final

import msgspec
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential

from bot.agents.base import Agent, CallFailed, RateLimited, TaskData
from bot.agents.budget import Budget, CapReached
from bot.agents.cache.answers import Question
from bot.agents.meter import metering
from bot.agents.pace.pacing import Pace, Pacer
from bot.errors import AgentError, InputError
from bot.formats.proposals import Call, Proposal
from bot.masking import mask

_ATTEMPTS: Final = 3
_BACKOFF: Final = wait_exponential(multiplier=0.5, exp_base=4)  # It waits for 0.5 s, then for 2 s.
_OUT_OF_RESOURCES: Final = (errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.ENOMEM)

# This is given each question with its answer or failure, and with the text of the last reply to it.
OnAnswer = Callable[[Question, Proposal, str | None], None]
# This says whether a question's turn has come. If not, it is asked again after each answer.
MayAsk = Callable[[Question], bool]


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, CallFailed) and not error.is_final


class Runner:
    _pacer: Pacer  # It needs the event loop, so it is made when that runs.

    def __init__(self, agent: Agent, pace: Pace, budget: Budget, warn: Callable[[str], None]) -> None:
        self._agent, self._pace, self._warn = agent, pace, warn
        self._budget = budget
        self._main_task: asyncio.Task[None] | None = None
        self._workers_in_line: set[asyncio.Task[None] | None] = set()
        self._may_ask: MayAsk | None = None
        self._answered = asyncio.Event()
        self._is_stopped = False
        self._is_interrupted = False
        self._fatal_error: AgentError | None = None
        self.calls = 0

    async def _ask_once(self, task: TaskData) -> Proposal:
        if self._fatal_error:
            raise asyncio.CancelledError
        self._budget.check_request()  # More may have been spent while this call waited for its turn.
        self._workers_in_line.discard(asyncio.current_task())
        self.calls += 1
        start = perf_counter()
        try:
            proposal = await self._agent.ask(task)
        except (RateLimited, CallFailed) as error:
            if self._agent.is_remote and isinstance(error, RateLimited):  # The endpoint did not take the call.
                self.calls -= 1
            self._workers_in_line.add(asyncio.current_task())
            if self._is_stopped:
                raise asyncio.CancelledError from None
            raise
        proposal.call = proposal.call or Call()
        if proposal.call.seconds is None:
            proposal.call.seconds = round(perf_counter() - start, 3)
        return proposal

    async def _attempt(self, task: TaskData, attempts: Iterator[int]) -> Proposal:
        async with self._budget.pay(len(msgspec.json.encode(self._agent.prompt_for(task) or task))):
            return await self._pacer.run(lambda: self._ask_once(task), is_last_attempt=next(attempts) == _ATTEMPTS)

    async def _ask_with_retries(self, task: TaskData) -> Proposal:
        """This is the one retry policy, for every kind of agent."""
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_BACKOFF,
            reraise=True,
        )
        attempts = count(1)
        try:
            async with self._pacer.admit():
                return await retrying(self._attempt, task, attempts)
        except CallFailed as failure:
            return Proposal(task["workUnitId"], "failed", mask(str(failure)) or "failed")

    async def _work(self, questions: Iterator[Question], on_answer: OnAnswer) -> None:
        """Each answer, or failure, bears the tokens and the cost of every attempt."""
        while not self._is_stopped and (question := next(questions, None)):
            self._workers_in_line.add(asyncio.current_task())
            while self._may_ask and not self._may_ask(question):
                self._answered.clear()
                await self._answered.wait()
            with metering() as meter:
                proposal = await self._ask_with_retries(question.task)
            call = proposal.call = proposal.call or Call()
            call.model, call.trace = meter.model, meter.trace
            call.tokens = sum(meter.tokens) if meter.tokens else None
            call.cost = sum(meter.costs) if meter.costs and not meter.unpriced else None
            on_answer(question, proposal, meter.reply)
            self._answered.set()

    async def _work_until_fatal(self, questions: Iterator[Question], on_answer: OnAnswer) -> None:
        """An endpoint charges for the calls under way, so an error that ends the run first lets them finish."""
        try:
            await self._work(questions, on_answer)
        except AgentError as error:
            if not (self._agent.is_remote or isinstance(error, CapReached)):
                raise
            self._fatal_error = self._fatal_error or error
            self.stop()

    async def _ask(self, questions: Sequence[Question], on_answer: OnAnswer) -> None:
        self._main_task = asyncio.current_task()
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(self._pace.jobs))
        remaining = iter(questions)
        try:
            await self._agent.open()
            self._pacer = Pacer(self._pace, self._warn)
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(self._pace.jobs, len(questions))):
                    workers.create_task(self._work_until_fatal(remaining, on_answer))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            await self._agent.close()
        if self._fatal_error:
            raise self._fatal_error
        self._budget.check_price_is_known()

    def stop(self) -> None:
        """Send no further question, not even one that is waiting for its turn. Those under way are still answered."""
        self._is_stopped = True
        for worker in filter(None, self._workers_in_line):
            worker.cancel()

    def _interrupt(self, *_: object) -> None:
        """Cancel the calls, as asyncio does on Ctrl-C. It would log an interrupt that is raised inside a task."""
        task = self._main_task
        if task is None or task.done() or self._is_interrupted:
            raise KeyboardInterrupt
        self._is_interrupted = True
        task.get_loop().call_soon_threadsafe(task.cancel)

    def ask(self, questions: Sequence[Question], on_answer: OnAnswer, may_ask: MayAsk | None = None) -> None:
        """Ask in the given order. However that ends, say what was spent."""
        if not questions or self._is_stopped:
            return
        self._may_ask = may_ask
        try:
            with _on_stop_signals(self._interrupt):
                asyncio.run(self._ask(questions, on_answer))
        except asyncio.CancelledError:
            if not self._is_interrupted:
                raise
        except (OSError, RuntimeError) as error:
            if not _is_out_of_resources(error):
                raise
            raise InputError(
                f"This machine does not allow {self._pace.jobs} calls at once ({error}). "
                "Lower --jobs, or raise its limits."
            ) from None
        finally:
            for line in self._budget.describe():
                self._warn(line)
        if self._is_interrupted:
            raise KeyboardInterrupt


@contextmanager
def _on_stop_signals(handler: Callable[..., None]) -> Iterator[None]:
    """Treat a request to stop, or a closed terminal, like Ctrl-C, so that the agent's processes end with ours."""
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
