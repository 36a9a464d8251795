"""Files a full try among the earlier ones, and finds what to compare it with."""

from datetime import UTC, datetime
from hashlib import sha256

import msgspec
from msgspec import Struct

from bot.formats.config import Config
from bot.formats.result import Result
from bot.formats.truth import Truth
from bot.scoring.rubric import Rubric
from bot.scoring.unscorable import why_unscorable
from bot.storage.tries import AgentOptions, Tries, Try
from bot.tries.remember import describe_agent, is_safe_to_store


class Filed(Struct):
    """`is_new` is false where the answers and `[automate]` were those of the last try, which `current` then is."""

    current: Try
    against: Try | None
    is_new: bool


def _checksum(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()


def benchmark_checksum(truth: Truth) -> str:
    """This changes with the tasks, with any PR's truth, and with which PRs are held out."""
    return _checksum([truth.snapshot_ref, truth.truths])


def _answers_checksum(result: Result) -> str:
    return _checksum([[pr.work_unit_id, *pr.said] for pr in result.every_pr()])


def file_try(
    tries: Tries,
    truth: Truth,
    result: Result,
    *,
    agent: AgentOptions,
    name: str | None,
    against: Try | None,
    config: Config,
) -> Filed:
    """Store the result as the next try, unless it repeats the last. `against` replaces the usual baseline."""
    earlier = {one.number: one for one in tries.read_all()}
    last = earlier[max(earlier)] if earlier else None
    benchmark, answers = benchmark_checksum(truth), _answers_checksum(result)
    described, options = describe_agent(agent.agent), agent if is_safe_to_store(agent) else None
    scope, automate = config.scope, config.automate
    rubric = Rubric.of(result, scope, config.gate.wrong_close)
    score = None if why_unscorable(result) else rubric.score(result.every_pr())
    if last and (last.benchmark_checksum, last.answers_checksum, last.automate or automate) == (
        benchmark,
        answers,
        automate,
    ):
        last.name, last.scope, last.score, last.wrong_close = last.name or name, scope, score, rubric.wrong_close
        # An edited agent may give the same answers. The try must then stand for the agent as it is now.
        last.agent, last.options = described, options
        tries.write(last, result)
        return Filed(last, against or earlier.get(last.against or 0), is_new=False)

    against = against or last
    current = Try(
        number=tries.claim_number(),
        name=name,
        agent=described,
        options=options,
        at=datetime.now(UTC).replace(microsecond=0),
        score=score,
        scope=scope,
        automate=automate,
        wrong_close=rubric.wrong_close,
        against=against.number if against else None,
        benchmark_checksum=benchmark,
        answers_checksum=answers,
    )
    tries.write(current, result)
    return Filed(current, against, is_new=True)
