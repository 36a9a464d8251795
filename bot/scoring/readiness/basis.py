"""What a proof rests on: which benchmark a result is of, and whether it is complete enough to prove anything."""

from bot.errors import InputError
from bot.formats.base import MAX_FAILED_SHARE, MAX_WITHHELD_SHARE, repo_of
from bot.formats.readiness import Benchmark
from bot.formats.result import Result
from bot.scoring.matching import silent_share


def _count_missing_unresolved(result: Result) -> int:
    """Count the unresolved PRs whose answer is not known. Silence is an answer from an agent that often keeps it."""
    keeps_silent = bool(result.units) and silent_share(result) > MAX_FAILED_SHARE
    missing = ("failed",) if keeps_silent else ("failed", "silent")
    return sum(pull.answer in missing for pull in result.unresolved)


def check_question(result: Result, goal: float) -> None:
    """Refuse a goal that nothing can prove, and a result that lacks PRs which an automated agent would meet."""
    if not 0 < goal < 1:
        raise InputError(f"No number of PRs can prove a precision of {goal:g}. Give one between 0 and 1, such as 0.95.")
    if result.partial:
        raise InputError(
            "This result is of a partial try, and readiness needs every PR. "
            "Run `paretobot eval` without --sample, --pr or --wrong."
        )
    unresolved = result.report.coverage.unresolved_excluded
    has_their_answers = any(pull.answer != "silent" for pull in result.unresolved)
    if unresolved and not has_their_answers:
        raise InputError(
            f"This result has no answers for its {unresolved:,} unresolved PRs. An automated agent would meet "
            "those too, and leaving them out flatters its precision. Run `paretobot snapshot --keep-unresolved`, "
            "and then run and score the agent again."
        )
    missing = _count_missing_unresolved(result)
    if missing > MAX_FAILED_SHARE * len(result.every_pr()):
        raise InputError(
            f"For {missing:,} of the {len(result.unresolved):,} unresolved PRs, the call failed or there is no answer, "
            "and leaving them out flatters the agent's precision. Run and score the agent again on every task. "
            "Where it means to do nothing, it should answer `abstain`."
        )


def leaves_out_prs(result: Result) -> bool:
    return result.left_out_for_code > MAX_WITHHELD_SHARE * (len(result.every_pr()) + result.left_out_for_code)


def benchmark_of(result: Result) -> Benchmark:
    pulls = result.every_pr()
    days = [pull.facts.frozen_on for pull in pulls if pull.facts]
    repos = sorted({repo_of(pull.work_unit_id) for pull in pulls})
    return Benchmark(result.report.snapshot_ref, repos, min(days, default=None), max(days, default=None))
