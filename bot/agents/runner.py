"""Asks an agent many questions at once, with retries, and stops when too many calls fail."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event
from time import perf_counter
from typing import Final

from msgspec import Struct
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from bot.agents.base import Agent, CallFailed, TaskData
from bot.errors import AgentError
from bot.formats.base import MAX_FAILED_SHARE
from bot.formats.proposals import Call, Proposal

_ATTEMPTS: Final = 3
_BACKOFF: Final = wait_exponential(multiplier=0.5, exp_base=4)  # It waits for 0.5 s, then for 2 s.


class Question(Struct):
    """One call. A task that is repeated has one question for each repeat."""

    key: str
    task: TaskData


def _ask_once(agent: Agent, task: TaskData, stopped: Event) -> Proposal:
    if stopped.is_set():
        raise CallFailed("the run was stopped")
    start = perf_counter()
    proposal = agent.ask(task)
    proposal.call = proposal.call or Call()
    proposal.call.seconds = round(perf_counter() - start, 3)
    return proposal


def _ask_with_retries(agent: Agent, task: TaskData, stopped: Event) -> Proposal:
    def pause(seconds: float) -> None:
        stopped.wait(seconds)

    retrying = Retrying(
        retry=retry_if_exception_type(CallFailed),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=_BACKOFF,
        sleep=pause,
        reraise=True,
    )
    try:
        return retrying(_ask_once, agent, task, stopped)
    except CallFailed as failure:
        return Proposal(task["workUnitId"], "failed", str(failure) or "failed")


def ask_all(
    agent: Agent,
    questions: Sequence[Question],
    *,
    task_count: int,
    jobs: int,
    store: Callable[[Mapping[str, Proposal]], None],
    on_done: Callable[[int], None],
) -> dict[str, Proposal]:
    """Return a proposal for each question's key, and store each answer as it arrives.

    Raise AgentError once more than the allowed share of `task_count` tasks have failed.
    """
    stopped = Event()

    def work(question: Question) -> Proposal:
        proposal = _ask_with_retries(agent, question.task, stopped)
        if proposal.answer != "failed":
            store({question.key: proposal})
        return proposal

    proposals: dict[str, Proposal] = {}
    failed = set()
    pool = ThreadPoolExecutor(jobs)
    try:
        agent.prepare([question.task for question in questions])
        futures = {pool.submit(work, question): question for question in questions}
        for future in as_completed(futures):
            question, proposal = futures[future], future.result()
            proposals[question.key] = proposal
            on_done(len(proposals))
            if proposal.answer == "failed":
                failed.add(proposal.work_unit_id)
            if len(failed) > MAX_FAILED_SHARE * task_count:
                raise AgentError(
                    f"The agent failed on {len(failed):,} of {task_count:,} tasks after retries, over the "
                    f"{MAX_FAILED_SHARE:.0%} allowed. Fix the cause and run again.\n"
                    f"PR {question.task['number']}: {proposal.reason}"
                )
    finally:
        stopped.set()
        pool.shutdown(wait=False, cancel_futures=True)
        agent.close()
    return proposals
