"""What the figures leave out: the PRs that maintainers did not settle within the horizon."""

from bot.formats.result import Result
from bot.render.rows import arrow
from bot.render.text import TrustedText, percent
from bot.scoring.harm import merged_prs_closed
from bot.scoring.outcome import Compared


def _wrong_closes(compared: Compared | None, candidate: Result) -> list[int]:
    """Return each side's count, or nothing where a result lacks the unresolved PRs or their fates."""
    if compared:
        counts = compared.comparison.merged_prs_closed
        return [counts.baseline, counts.candidate] if counts else []
    pulls = candidate.every_pr()
    is_known = bool(candidate.unresolved) and all(pull.fate is not None for pull in pulls)
    return [merged_prs_closed(pulls)] if is_known else []


def describe_unresolved(compared: Compared | None, candidate: Result) -> list[TrustedText]:
    unresolved = candidate.report.coverage.unresolved_excluded
    if not unresolved:
        return []
    prs = unresolved + len(candidate.units)
    lines = [f"The figures leave out the unresolved PRs: {unresolved:,} of {prs:,} ({percent(unresolved / prs)})."]
    if counts := _wrong_closes(compared, candidate):
        figure = arrow([f"{count:,}" for count in counts])
        lines.append(f"Counting those too, the agent would close PRs that were merged: {figure}.")
    return [TrustedText(line) for line in lines]
