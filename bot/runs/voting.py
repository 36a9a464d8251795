"""Makes one proposal out of the repeats of a task."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from msgspec.structs import replace

from bot.formats.proposals import MAX_LABELS, Call, Proposal
from bot.formats.trace import Trace
from bot.label_names import label_identity


def _combine_traces(chosen: Proposal, calls: Sequence[Call]) -> Trace | None:
    """Keep the chosen repeat's requests, writes and ending, with what any repeat lacked."""
    if chosen.call is None or chosen.call.trace is None:
        return None
    traces = [call.trace for call in calls if call.trace]
    return replace(
        chosen.call.trace,
        stand_ins=sorted({name for trace in traces for name in trace.stand_ins}),
        unserved=sorted({name for trace in traces for name in trace.unserved}),
        refused=sorted({name for trace in traces for name in trace.refused}),
        lacked=sorted({part for trace in traces for part in trace.lacked}),
    )


def _combine_calls(key: str, chosen: Proposal, repeats: Sequence[Proposal]) -> Call:
    """Tokens and cost add up over the repeats, and seconds are their mean."""
    calls = [repeat.call for repeat in repeats if repeat.call]
    seconds = [call.seconds for call in calls if call.seconds is not None]
    tokens = [call.tokens for call in calls if call.tokens is not None]
    costs = [call.cost for call in calls if call.cost is not None]
    reads = [call.reads for call in calls if call.reads is not None]
    return Call(
        key=key,
        votes=tuple(repeat.answer for repeat in repeats) if len(repeats) > 1 else (),
        seconds=round(sum(seconds) / len(seconds), 3) if seconds else None,
        tokens=sum(tokens) if tokens else None,
        cost=sum(costs) if costs else None,
        has_unreadable_confidence=any(call.has_unreadable_confidence for call in calls),
        model=next((call.model for call in calls if call.model), ""),
        trace=_combine_traces(chosen, calls),
        reads={name: checksum for one in reads for name, checksum in one.items()} if reads else None,
        secrets={name: checksum for call in calls for name, checksum in call.secrets.items()},
    )


def _majority_labels(repeats: Sequence[Proposal]) -> tuple[str, ...]:
    """Return the labels that over half of the repeats gave, in any spelling and with any action."""
    spellings: dict[str, str] = {}
    votes: Counter[str] = Counter()
    for repeat in repeats:
        given = {label_identity(name): name for name in repeat.labels}
        spellings = given | spellings
        votes.update(given.keys())
    return tuple(spellings[key] for key, count in votes.most_common(MAX_LABELS) if count > len(repeats) / 2)


def _confidence(winners: Sequence[Proposal], repeat_count: int) -> float:
    """Return the winners' share of the votes, times the mean of their own confidences if they gave any."""
    share = len(winners) / repeat_count
    own = [winner.confidence for winner in winners if winner.confidence is not None]
    return round(share * fmean(own) if own else share, 6)


def vote(key: str, repeats: Sequence[Proposal]) -> Proposal:
    """Choose the most common answer. A tie abstains, and one failed repeat fails the task."""
    for repeat in repeats:
        if repeat.answer == "failed":
            return replace(repeat, call=_combine_calls(key, repeat, repeats))
    if len(repeats) == 1:
        return replace(repeats[0], call=_combine_calls(key, repeats[0], repeats))
    labels = _majority_labels(repeats)
    votes = Counter(repeat.answer for repeat in repeats)
    most = max(votes.values())
    leaders = [answer for answer, count in votes.items() if count == most]
    winners = [repeat for repeat in repeats if repeat.answer == leaders[0]]
    call = _combine_calls(key, winners[0], repeats)
    if len(leaders) > 1:
        return Proposal(repeats[0].work_unit_id, "abstain", "the repeats tied", call, labels)
    return replace(winners[0], call=call, labels=labels, confidence=_confidence(winners, len(repeats)))
