"""Reads what an agent printed or a model wrote into a proposal."""

import re
from typing import Final

import msgspec

from bot.agents.base import CallFailed, TaskData
from bot.formats.proposals import Call, Proposal, ShortForm, to_proposal
from bot.storage.codec import DECODE_ERRORS, explain

MAX_REPLY_BYTES: Final = 1024 * 1024
_MAX_REASON_LENGTH: Final = 2000
_MAX_AMOUNT: Final = 10**9


def _amount(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value <= _MAX_AMOUNT else None


def _usage(tokens: object, cost: object) -> Call:
    """Leave out a figure that is no plausible number, as it is not worth failing the call for."""
    count = _amount(tokens)
    return Call(tokens=None if count is None else int(count), cost=_amount(cost))


def _check_pr(answered: int | str | None, asked: int) -> None:
    if answered is not None and not re.search(rf"(^|[#/]){asked}(\D|$)", str(answered)):
        raise ValueError(f"`pr`: it answers {answered!r}, but was asked about {asked}")


def read_reply(data: bytes, task: TaskData) -> Proposal:
    """Read one short-form answer to the task. Raise CallFailed if it is unreadable or reports an error."""
    try:
        reply = msgspec.json.decode(data, type=ShortForm)
        if reply.error:
            raise CallFailed(reply.error[:_MAX_REASON_LENGTH])
        _check_pr(reply.pr, task["number"])
        proposal = to_proposal(reply, task["workUnitId"], _usage(reply.tokens, reply.cost))
    except (*DECODE_ERRORS, ValueError) as error:
        excerpt = data[:200].decode(errors="replace")
        raise CallFailed(f"unreadable answer: {explain(error, data)}: {excerpt!r}") from None
    proposal.reason = proposal.reason[:_MAX_REASON_LENGTH]
    return proposal


def read_command_output(output: bytes, task: TaskData) -> Proposal:
    """The answer is the last object that starts a line. What comes before it is the agent's log."""
    start = output.rfind(b"\n{") + 1
    return read_reply(output[start:].strip(), task)


def read_model_reply(text: str, task: TaskData, *, tokens: object, cost: object) -> Proposal:
    """Without structured output, a model may think aloud first and fence its answer. Usage is the endpoint's word."""
    after_thinking = text.rpartition("</think>")[2]
    braced = after_thinking[after_thinking.find("{") : after_thinking.rfind("}") + 1]
    proposal = read_reply((braced or after_thinking).encode(errors="replace"), task)
    proposal.call = _usage(tokens, cost)
    return proposal
