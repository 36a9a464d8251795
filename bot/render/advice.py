"""What the reader must know before the numbers, and what to do next."""

import shlex
from typing import Final

from bot.formats.comparison import BenchmarkChange
from bot.formats.result import Report
from bot.render.context import CheckContext, RenderContext
from bot.render.text import TrustedText, code_span, counted, listed
from bot.scoring.gate import Decision
from bot.scoring.outcome import Compared, Failed, NotEvaluated, Outcome, Uncompared, result_of

_NEAR_PERFECT_ACCURACY: Final = 0.98
_FEWEST_PRS_FOR_NEAR_PERFECT: Final = 30


def _on_changed_benchmark(change: BenchmarkChange, decision: Decision | None, context: RenderContext) -> str:
    edits = f"{change.added:,} PRs added, {change.removed:,} removed, {change.relabelled:,} relabelled"
    if decision and decision.passes_as_refresh:
        return f"This PR refreshes the benchmark ({edits}) and changes nothing else."
    if context.is_baseline_older_than_base:
        return (
            f"This change, or a commit since the baseline, edits the benchmark ({edits}). "
            "If it was the base, re-run this check once the base has its own result."
        )
    return (
        f"This change edits the benchmark ({edits}), which could hide a regression. "
        "Refresh the benchmark in a PR that changes nothing else, and change the agent in another."
    )


def _how_to_get_a_baseline(context: RenderContext, check: CheckContext) -> str:
    if context.is_baseline_from_file:
        return "Point the baseline input at a result file, or remove it to use the base branch's artifact."
    return (
        f"To make a baseline, push to {code_span(check.base_branch)} or run the workflow on it by hand. "
        "Then update this PR's branch, or re-run this check if the base has not moved."
    )


def _how_to_evaluate(context: RenderContext, check: CheckContext) -> str:
    branch = f"paretobot/pr-{check.number}"
    push = f"git fetch origin {context.head_sha} && git push origin {context.head_sha}:refs/heads/{branch}"
    run = f"gh workflow run {shlex.quote(check.workflow_file or 'paretobot.yml')} --ref {branch}"
    return f"After reviewing its code, a maintainer can evaluate it with {code_span(push)} and then {code_span(run)}."


def _how_to_pass(context: RenderContext) -> str:
    if context.check is None:
        return "Next: mend the newly wrong PRs, or say what may be traded under [gate] in paretobot.toml."
    return (
        "Next: mend the newly wrong PRs and push. If the loss is worth it, someone with write access can comment "
        f"{code_span('/paretobot accept REASON')}."
    )


def _on_failed_calls(outcome: Compared) -> list[str]:
    notes = []
    for which, actions in outcome.pairing.crashing.items():
        if actions:
            whose = "The baseline's" if which == "old" else "The candidate's"
            notes.append(
                f"{whose} failed calls fall on {listed(list(actions))} beyond chance, so they count as misses."
            )
    if outcome.pairing.failed:
        notes.append(f"Left out of both sides, because a call failed: {counted(outcome.pairing.failed, 'PR')}.")
    return notes


def _next_step(outcome: Outcome, decision: Decision | None, context: RenderContext) -> str | None:
    if isinstance(outcome, Failed):
        return "Fix the cause and push, or re-run the job."
    if isinstance(outcome, Compared) and outcome.comparison.benchmark_change:
        return _on_changed_benchmark(outcome.comparison.benchmark_change, decision, context)
    if decision and decision.assessed and not decision.passes:
        return _how_to_pass(context)
    if isinstance(outcome, Uncompared) and context.check:
        return _how_to_get_a_baseline(context, context.check)
    if isinstance(outcome, NotEvaluated) and context.check:
        return _how_to_evaluate(context, context.check)
    return None


def _is_near_perfect(report: Report) -> bool:
    if report.coverage.decided < _FEWEST_PRS_FOR_NEAR_PERFECT or report.macro.actions_scored < 2:
        return False
    return (report.micro.accuracy or 0) >= _NEAR_PERFECT_ACCURACY


def _caveats(outcome: Outcome, context: RenderContext) -> list[str]:
    caveats = []
    result = result_of(outcome)
    if isinstance(outcome, Compared) and context.is_baseline_older_than_base:
        caveats.append("The base has no result, so the baseline is an older ancestor's: other commits may play a part.")
    if isinstance(outcome, Compared | Uncompared) and context.is_self_reported:
        caveats.append(
            "These answers are self-reported by a fork, which could have written anything. "
            "They count only as rescored against the baseline's truth."
        )
    if result and _is_near_perfect(result.report):
        caveats.append(
            "This score is near perfect. Check that the agent's tools cannot reach truth.json or the live PR."
        )
    if isinstance(outcome, Compared):
        caveats += _on_failed_calls(outcome)
    return caveats


def write_notes(outcome: Outcome, decision: Decision | None, context: RenderContext) -> list[TrustedText]:
    """Return the sentences that stand above the table."""
    notes = []
    for acceptor in context.check.acceptors if context.check else ():
        notes.append(f"{code_span(acceptor.login)} accepted this: {code_span(acceptor.reason)}")
    if step := _next_step(outcome, decision, context):
        notes.append(step)
    return [TrustedText(note) for note in (*notes, *_caveats(outcome, context))]
