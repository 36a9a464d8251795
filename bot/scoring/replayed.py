"""What the traces of a replayed agent's calls say about the worth of its score."""

from collections import Counter
from collections.abc import Iterable, Sequence

from bot.abridge import keep_both_ends
from bot.errors import InputError
from bot.formats.base import MAX_WITHHELD_SHARE
from bot.formats.proposals import Proposal
from bot.formats.trace import Trace


def traces_of(answers: Iterable[Proposal]) -> list[Trace]:
    return [one.call.trace for one in answers if one.call and one.call.trace]


def count_lacked(answers: Iterable[Proposal]) -> dict[str, int]:
    """Count, for the body and the diff, the PRs on which the agent read it although the benchmark lacks it."""
    return dict(sorted(Counter(part for trace in traces_of(answers) for part in trace.lacked).items()))


def count_lacked_beyond_allowance(answers: Sequence[Proposal]) -> dict[str, int]:
    """Count as `count_lacked` does, but return nothing if only a negligible share of the PRs lacked anything."""
    affected = sum(bool(trace.lacked) for trace in traces_of(answers))
    return count_lacked(answers) if affected > MAX_WITHHELD_SHARE * len(answers) else {}


def check_started(answers: Sequence[Proposal], source: str) -> None:
    """Raise an InputError that names `source` if no PR of a full run started the agent. Failed calls show nothing."""
    ended = [one for one in answers if one.answer != "failed"]
    causes = Counter(trace.not_started for trace in traces_of(ended) if trace.not_started)
    if causes and causes.total() == len(ended):
        cause, count = causes.most_common(1)[0]
        raise InputError(
            f"{source}: none of the {len(ended):,} PRs started the agent, so there is nothing to score. "
            f"The cause on {count:,} of them: {keep_both_ends(cause, 200)!r}. "
            "Change the workflow's triggers or conditions, or make a benchmark of PRs that meet them."
        )
