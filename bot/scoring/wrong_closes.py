"""The costliest mistake that an agent can make: closing a PR that was merged in the end."""

from bot.formats.comparison import MergedPrsClosed
from bot.formats.result import Answered, Result
from bot.scoring.pairing import Pairing, pair_unresolved


def merged_prs_closed(pulls: list[Answered]) -> int:
    """Return how many of these PRs the agent would close that were merged in the end."""
    return sum(pull.answer == "close" and pull.fate == "merged" for pull in pulls)


def count_merged_prs_closed(baseline: Result, candidate: Result, pairing: Pairing) -> MergedPrsClosed | None:
    """Count them only where both results have the unresolved PRs, since most such closes fall on those."""
    unresolved = pair_unresolved(baseline, candidate)
    if not unresolved:
        return None
    pairs = [(old, new) for old, new in (*pairing.compared(), *unresolved) if "failed" not in (old.answer, new.answer)]
    if any(old.fate is None or new.fate is None for old, new in pairs):
        return None
    before, after = merged_prs_closed([old for old, _ in pairs]), merged_prs_closed([new for _, new in pairs])
    return MergedPrsClosed(before, after, len(pairs))
