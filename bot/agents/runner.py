"""Asks an agent many questions at once, with retries, and stops when too many calls fail."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event
from time import perf_counter
from typing import Any, Final

from msgspec import Struct

from bot.agents.base import Agent, CallFailed
from bot.agents.cache import Answered
from bot.errors import AgentError
from bot.formats.base import MAX_FAILED_SHARE
from bot.formats.proposals import Call, Proposal

_BACKOFF_SECONDS: Final = (0.5, 2)


class Question(Struct):
    """One call. A task that is repeated has one question for each repeat."""

    key: str
    task: Mapping[str, Any]


def _ask(agent: Agent, question: Question, stop: Event) -> Answered | CallFailed:
    pauses = iter(_BACKOFF_SECONDS)
    while True:
        start = perf_counter()
        try:
            reply = agent.ask(question.task)
        except CallFailed as failure:
            pause = next(pauses, None)
            if pause is None or stop.wait(pause):
                return failure
        else:
            return Answered(question.key, reply, round(perf_counter() - start, 3))


def ask_all(
    agent: Agent,
    questions: Sequence[Question],
    *,
    tasks: int,
    jobs: int,
    store: Callable[[Answered], None],
    on_done: Callable[[int], None],
) -> dict[str, Answered | CallFailed]:
    """Each answer is stored as it arrives. `tasks` is the number that failures are a share of."""
    stop = Event()

    def work(question: Question) -> Answered | CallFailed:
        outcome = _ask(agent, question, stop)
        if isinstance(outcome, Answered):
            store(outcome)
        return outcome

    outcomes: dict[str, Answered | CallFailed] = {}
    failed = set()
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(work, question): question for question in questions}
        for future in as_completed(futures):
            question = futures[future]
            outcome = outcomes[question.key] = future.result()
            on_done(len(outcomes))
            if isinstance(outcome, CallFailed):
                failed.add(question.task["number"])
                if len(failed) > MAX_FAILED_SHARE * tasks:
                    raise AgentError(
                        f"The agent failed on {len(failed):,} of {tasks:,} tasks after retries, over the "
                        f"{MAX_FAILED_SHARE:.0%} allowed. Fix the cause and run again.\n"
                        f"PR {question.task['number']}: {outcome}"
                    )
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
        agent.close()
    return outcomes


def _total(values: list[Any]) -> Any:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def vote(work_unit_id: str, key: str, outcomes: Sequence[Answered | CallFailed]) -> Proposal:
    """The most common answer of a task's repeats. A tie abstains, and one failed repeat fails the task."""
    answers = [outcome for outcome in outcomes if isinstance(outcome, Answered)]
    if len(answers) < len(outcomes):
        return Proposal(work_unit_id, "failed", next(str(o) for o in outcomes if isinstance(o, CallFailed)) or "failed")
    replies = [answered.reply for answered in answers]
    votes = tuple(reply.answer for reply in replies)
    seconds = _total([answered.seconds for answered in answers])
    call = Call(
        key=key,
        votes=votes if len(votes) > 1 else (),
        seconds=None if seconds is None else round(seconds / len(answers), 3),
        tokens=_total([reply.tokens for reply in replies]),
        cost=_total([reply.cost for reply in replies]),
    )
    (winner, most), *others = Counter(votes).most_common(2)
    if others and others[0][1] == most:
        return Proposal(work_unit_id, "abstain", "the repeats tied", call)
    return Proposal(work_unit_id, winner, replies[votes.index(winner)].reason, call)
