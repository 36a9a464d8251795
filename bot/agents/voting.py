"""Makes one proposal out of the repeats of a task."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from bot.formats.proposals import Call, Proposal


def _combine_calls(key: str, repeats: Sequence[Proposal]) -> Call:
    """Tokens and cost add up over the repeats, and seconds are their mean."""
    calls = [repeat.call for repeat in repeats if repeat.call]
    seconds = [call.seconds for call in calls if call.seconds is not None]
    tokens = [call.tokens for call in calls if call.tokens is not None]
    costs = [call.cost for call in calls if call.cost is not None]
    return Call(
        key=key,
        votes=tuple(repeat.answer for repeat in repeats) if len(repeats) > 1 else (),
        seconds=round(sum(seconds) / len(seconds), 3) if seconds else None,
        tokens=sum(tokens) if tokens else None,
        cost=sum(costs) if costs else None,
    )


def vote(key: str, repeats: Sequence[Proposal]) -> Proposal:
    """Choose the most common answer. A tie abstains, and one failed repeat fails the task."""
    for repeat in repeats:
        if repeat.answer == "failed":
            return replace(repeat, call=_combine_calls(key, repeats))
    call = _combine_calls(key, repeats)
    votes = Counter(repeat.answer for repeat in repeats)
    most = max(votes.values())
    leaders = [answer for answer, count in votes.items() if count == most]
    if len(leaders) > 1:
        return Proposal(repeats[0].work_unit_id, "abstain", "the repeats tied", call)
    winner = next(repeat for repeat in repeats if repeat.answer == leaders[0])
    return replace(winner, call=call)
