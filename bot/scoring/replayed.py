"""What the traces of a replayed agent's calls say about the worth of its score."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final

from bot.abridge import keep_both_ends
from bot.errors import InputError
from bot.formats.base import MAX_WITHHELD_SHARE
from bot.formats.proposals import Proposal
from bot.formats.trace import Trace

# An agent may well reject a handful of PRs in a row, but hardly this many.
_FEWEST_TO_SHOW_A_CRASH: Final = 20


def traces_of(answers: Iterable[Proposal]) -> list[Trace]:
    return [one.call.trace for one in answers if one.call and one.call.trace]


def count_lacked(answers: Iterable[Proposal]) -> dict[str, int]:
    """Count, for the body and the diff, the PRs on which the agent read it although the benchmark lacks it."""
    return dict(sorted(Counter(part for trace in traces_of(answers) for part in trace.lacked).items()))


def count_lacked_beyond_allowance(answers: Sequence[Proposal]) -> dict[str, int]:
    """Count as `count_lacked` does, but return nothing if only a negligible share of the PRs lacked anything."""
    affected = sum(bool(trace.lacked) for trace in traces_of(answers))
    return count_lacked(answers) if affected > MAX_WITHHELD_SHARE * len(answers) else {}


def find_telling_signals(traces: Sequence[Trace]) -> list[str]:
    """Return the signals that `[answers]` does not map and that could be an answer, the commonest first.

    Where several PRs started the agent, a comment on only one is no fixed text, and one on all of them is a greeting.
    """
    started = sum(not trace.not_started for trace in traces)
    counts = Counter(entry for trace in traces for entry in trace.signals)
    return [
        entry
        for entry, count in counts.most_common()
        if not entry.startswith("comment:") or started == 1 or 1 < count < started
    ]


def _check_not_always_failing(traces: Sequence[Trace], source: str) -> None:
    """A step that fails with its own message, as for a missing key, looks like a rejection on any single PR."""
    signals = [trace.answered_by for trace in traces if not trace.not_started]
    if len(signals) >= _FEWEST_TO_SHOW_A_CRASH and len(set(signals)) == 1 and signals[0].startswith("failed:"):
        raise InputError(
            f"{source}: the agent's answer on all {len(signals):,} PRs is {signals[0]!r}. A step that never passes "
            "cannot be told from a broken one, so there is no score. `paretobot eval --pr N` shows what it printed."
        )


def check_started(answers: Sequence[Proposal], source: str) -> None:
    """Raise an InputError that names `source` if the agent really ran on no PR of a full run.

    That is so if no PR started it, or if the same step failed on every one. Failed calls show nothing.
    """
    if not traces_of(answers):
        return
    ended = [one for one in answers if one.answer != "failed"]
    traces = traces_of(ended)
    _check_not_always_failing(traces, source)
    causes = Counter(trace.not_started for trace in traces if trace.not_started)
    if causes and causes.total() == len(ended):
        cause, count = causes.most_common(1)[0]
        raise InputError(
            f"{source}: none of the {len(ended):,} PRs started the agent, so there is nothing to score. "
            f"The cause on {count:,} of them: {keep_both_ends(cause, 200)!r}. "
            "Change the workflow's triggers or conditions, or make a benchmark of PRs that meet them."
        )
