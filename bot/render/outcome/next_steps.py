"""What to do about a check that compared nothing, or that failed. The tests follow each of these steps."""

import shlex
from typing import Final

from bot.formats.comparison import AUTOMATED, LABELS, BenchmarkChange
from bot.render.shared.context import BaseSetup, CheckContext, RenderContext
from bot.render.shared.text import code_span, listed
from bot.scoring.compare.outcome import Compared, Failed, NotEvaluated, Outcome, Uncompared, is_partial, is_stopped
from bot.scoring.gate.decision import Decision

_ON_OVERFIT: Final = (
    "Next: take out what is fitted to single PRs, such as special cases in the prompt, "
    "and check that the agent's training data does not overlap the benchmark."
)


def _accept(check: CheckContext) -> str:
    step = f"someone with write access can comment {code_span('/paretobot accept REASON')}"
    if check.takes_commands:
        return step
    return f"{step}, once the comment workflow of {code_span('paretobot init')} is on the default branch"


def _run_by_hand(check: CheckContext, branch: str) -> str:
    workflow = check.workflow_file or "paretobot.yml"
    return code_span(shlex.join(["gh", "workflow", "run", workflow, "--ref", branch]))


def _on_changed_benchmark(change: BenchmarkChange, decision: Decision | None, context: RenderContext) -> str:
    edits = f"{change.added:,} PRs added, {change.removed:,} removed, {change.relabelled:,} relabelled"
    if not (change.added or change.removed or change.relabelled):
        edits = "the same settled PRs, but other tasks"
    if decision and decision.waiver == "refresh":
        return f"This PR refreshes the benchmark ({edits}) and changes nothing else."
    if context.is_try:
        return f"The benchmark has changed since the earlier try ({edits}). The next try is compared with this one."
    if context.check is None:
        return f"The two results are of different benchmarks ({edits}). Score both agents on the same one."
    if context.check.changes_automation:
        return (
            f"This change edits both the benchmark ({edits}) and [automate], so it is no refresh. "
            "Refresh the benchmark in a PR that changes nothing else, and change the table in another."
        )
    if context.is_baseline_older_than_base:
        return (
            f"This change, or a commit since the baseline, edits the benchmark ({edits}). "
            "If it was the base, re-run this check once the base has its own result."
        )
    return (
        f"This change edits the benchmark ({edits}), which could hide a regression. "
        "Refresh the benchmark in a PR that changes nothing else, and change the agent in another."
    )


def _on_another_agent_id(check: CheckContext, agent_ids: list[str]) -> str:
    new_agent = _accept(check) if check.takes_commands else f"set {code_span('fail-on: never')} until it is merged"
    return (
        f"The base has a baseline for {listed([code_span(agent_id) for agent_id in agent_ids])}. If this is the same "
        f"agent under a new name, set the input {code_span('agent-id: ' + agent_ids[0])}. If it is a new agent, "
        f"{new_agent}."
    )


def _how_to_make_a_baseline(check: CheckContext, setup: BaseSetup) -> str:
    branch = setup.baseline_branch
    step = f"run {_run_by_hand(check, branch)}" if setup.has_manual_trigger else f"push a commit to {code_span(branch)}"
    if branch != check.base_branch:
        step += f", and merge {code_span(branch)} into {code_span(check.base_branch)}"
    return f"To make a baseline, {step}. When that run has ended, close and reopen this PR."


def _on_missing_baseline(context: RenderContext, check: CheckContext) -> str | None:
    setup = check.setup or BaseSetup(is_set_up=True, baseline_branch=check.base_branch)
    if context.is_baseline_from_file:
        return "Point the baseline input at a result file, or remove it to use the base branch's artifact."
    if not setup.is_set_up:
        return f"paretobot has not run on {code_span(check.base_branch)} yet. Merging this PR makes the first baseline."
    if setup.other_agent_ids and not check.passed_over:
        return _on_another_agent_id(check, setup.other_agent_ids)
    return _how_to_make_a_baseline(check, setup)


def _how_to_evaluate(context: RenderContext, check: CheckContext) -> str:
    branch = f"paretobot/pr-{check.number}"
    push = code_span(f"git fetch origin {context.head_sha} && git push origin +{context.head_sha}:refs/heads/{branch}")
    if check.setup and not check.setup.has_manual_trigger:
        return f"After reviewing its code, a maintainer can evaluate it with {push} and a PR from that branch."
    rerun = code_span(f"gh run rerun {check.run_id} --failed")
    return (
        f"After reviewing its code, a maintainer can evaluate it with {push} and then {_run_by_hand(check, branch)}. "
        f"When that run has ended, {rerun} gives its result to this check."
    )


def _how_to_pass(decision: Decision, check: CheckContext | None) -> str:
    if any(fault in AUTOMATED for fault in decision.faults):
        step = "Next: fix the wrong automated acts, or set [automate] to what `paretobot readiness` proves."
        return f"{step} If they are worth it, {_accept(check)}." if check else step
    broken = []
    if any(fault != LABELS for fault in decision.faults):
        broken.append("the newly wrong PRs")
    if LABELS in decision.faults:
        broken.append("the labels that fell")
    if check is None:
        return f"Next: fix {listed(broken)}, or say what may be traded under [gate] in paretobot.toml."
    return f"Next: fix {listed(broken)} and push. If the loss is worth it, {_accept(check)}."


def _how_to_judge_by_hand(check: CheckContext | None) -> str:
    step = "Next: read the answers that differ, as no score can say whether they are better."
    return f"{step} If they are as intended, {_accept(check)}." if check else step


def _how_to_ask_the_rest(context: RenderContext) -> str:
    check = context.check
    if check is None:
        step = f"run it again {'with --no-stop-early' if context.is_try else 'without --against'}"
        return f"Next: fix the newly wrong PRs. To have the rest asked, {step}."
    step = f"run {code_span(f'gh run rerun {check.run_id} --failed')}"
    if check.takes_commands and check.can_rerun_jobs:
        step = f"comment {code_span('/paretobot rerun')}"
    return (
        "Next: fix the newly wrong PRs and push. A loss can be accepted only once the rest have been asked: "
        f"for that, someone with write access can {step}."
    )


def next_step(outcome: Outcome, decision: Decision | None, context: RenderContext) -> str | None:
    """Return the one thing that the reader should do, if there is one."""
    check = context.check
    passes = decision is None or decision.passes
    if isinstance(outcome, Failed):
        return "Fix the cause and push, or re-run the job."
    if is_stopped(outcome):
        return _how_to_ask_the_rest(context)
    if is_partial(outcome):
        return None
    if isinstance(outcome, Compared) and outcome.comparison.benchmark_change:
        return _on_changed_benchmark(outcome.comparison.benchmark_change, decision, context)
    if decision and decision.passes and decision.accepted:
        return None
    if isinstance(outcome, Uncompared) and check:
        return _on_missing_baseline(context, check)
    if isinstance(outcome, NotEvaluated) and check:
        return _how_to_evaluate(context, check)
    if isinstance(outcome, Compared) and outcome.verdict == "not_evaluated" and not outcome.unsafe:
        return _how_to_judge_by_hand(None if passes else check)
    if isinstance(outcome, Compared) and outcome.held_out_losses:
        return f"{_ON_OVERFIT} If the loss is worth it, {_accept(check)}." if check and not passes else _ON_OVERFIT
    if decision and isinstance(outcome, Compared) and not passes:
        return _how_to_pass(decision, check)
    if decision and decision.assessed and decision.assessed.assessment == "overfit":
        return _ON_OVERFIT
    return None
