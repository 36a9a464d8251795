"""Scores a branch's commit, and stores the result as the baseline for pull requests on it."""

from pathlib import Path

from bot.action.answers.scoring import score_commit
from bot.action.events import MakeBaseline
from bot.action.jobs.age import ask_for_refresh
from bot.action.jobs.standard import Succession, succeed
from bot.action.jobs.weekly import Renewal, renew
from bot.action.outputs import set_verdict_outputs, store
from bot.action.run import ActionRun
from bot.action.runner import add_summary, annotate, log, set_outputs
from bot.checks.baseline import MAX_RISE_IN_SILENCE
from bot.errors import AgentError, ParetobotError
from bot.formats.config import Config
from bot.formats.result import Result
from bot.formats.run import BASELINE_PREFIX
from bot.masking import mask
from bot.render.outcome.comment import render_comment
from bot.render.outcome.present import describe_fall, present, present_fall
from bot.render.outcome.promises import describe_promise
from bot.render.shared.context import RenderContext
from bot.render.shared.text import TrustedText
from bot.scoring.automation.promise import Promise, check_promises
from bot.scoring.compare.outcome import Failed, NoBaseline, Outcome, Scored
from bot.scoring.matching import silent_share
from bot.storage.config import read_config
from bot.storage.results import refuse_partial


def _context(run: ActionRun, agent_id: str) -> RenderContext:
    return RenderContext(agent=agent_id, server_url=run.settings.server_url, head_sha=run.settings.sha)


def _check_agent_finished(run: ActionRun, result: Result, previous: Result | NoBaseline) -> None:
    """Refuse the answers of an agent that died. Against them, any change would read as better."""
    if isinstance(previous, NoBaseline) or run.settings.event == "workflow_dispatch":
        return
    silent = silent_share(result)
    if silent - silent_share(previous) > MAX_RISE_IN_SILENCE:
        raise AgentError(
            f"No baseline was made: {silent:.0%} of the PRs have no entry, against {silent_share(previous):.0%} in the "
            "last baseline, so the agent probably died. If it skips them on purpose, have it answer `abstain`, or run "
            "this workflow by hand."
        )


def _score(run: ActionRun, config: Config) -> Renewal:
    if run.inputs.proposals and run.inputs.agent_status in ("failure", "cancelled"):
        raise AgentError(
            f"No baseline was made: the agent's step or job ended in `{run.inputs.agent_status}`. Check its log, and "
            "run it again. If an unrelated step failed, set the agent-status input to the agent's own outcome."
        )
    renewal = renew(run, config) if run.settings.event == "schedule" else Renewal(score_commit(run, MakeBaseline()))
    if renewal.result:
        refuse_partial(renewal.result, "No baseline was made")
    return renewal


def _deliver(
    run: ActionRun, scored: Scored, succession: Succession, promises: list[Promise], refresh: str | None
) -> bool:
    settings, result, fall = run.settings, scored.candidate, succession.fall
    context = _context(run, result.report.subject_id)
    context.promises = promises
    refuted = [promise for promise in promises if promise.is_refuted]
    fails = bool(refuted or refresh or (fall and settings.event == "schedule")) and run.inputs.fail_on != "never"
    outcome: Outcome = fall.outcome if fall else scored
    view = present_fall(fall.outcome, fall.decision, context, fails=fails) if fall else present(scored, None, context)
    if fails:
        view.ruling, view.passes = TrustedText("This run fails."), False
    add_summary(render_comment(view))
    set_verdict_outputs(outcome, fall.decision if fall else None)
    if fall:
        annotate("error" if fails else "warning", describe_fall(fall.outcome, view))
    for promise in refuted:
        annotate("error" if fails else "warning", describe_promise(promise))
    if refresh:
        annotate("error" if fails else "warning", refresh)
        add_summary(f"\n{refresh}\n")

    submission = run.submission(result, settings.branch, "")
    submission.record.epoch, submission.record.failed_run = succession.epoch, fails
    pages = {"report.html": run.report_page(view, outcome)}
    store(settings, BASELINE_PREFIX, submission, pages, succession.standard)
    log(f"Scored {len(result.units):,} PRs as the baseline of {settings.sha[:7]}.")
    return not fails


def make_baseline(run: ActionRun) -> bool:
    """Return whether the run passes. Its result is stored either way, unless a later job is to ask the rest.

    It fails if it refutes a promise of `[automate]`, or if it is scheduled and worse than the last baseline. A
    scheduled run also fails if the benchmark is too old to test those promises.
    """
    try:
        config = read_config(None)
        renewal = _score(run, config)
        if renewal.note:
            log(renewal.note)
            add_summary(renewal.note + "\n")
        if (result := renewal.result) is None:
            set_outputs({"ask-rest": "true"})
            return True
        previous = run.previous_baseline(result.report.subject_id)
        _check_agent_finished(run, result, previous.found)
        succession = succeed(run, previous, result, config)
        is_scheduled = run.settings.event == "schedule"
        refresh = ask_for_refresh(Path(run.inputs.benchmark), config.automate) if is_scheduled else None
    except ParetobotError as error:
        failed = Failed(mask(str(error)))
        add_summary(render_comment(present(failed, None, _context(run, run.agent_id))))
        set_verdict_outputs(failed)
        raise
    scored = Scored(result, is_baseline=True, scope=config.scope, wrong_close=config.gate.wrong_close)
    return _deliver(run, scored, succession, check_promises(result, config.automate), refresh)
