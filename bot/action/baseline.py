"""Scores a branch's commit, and stores the result as the baseline for pull requests on it."""

from pathlib import Path

from bot.action.outputs import set_verdict_outputs, store
from bot.action.run import ActionRun
from bot.action.runner import add_summary, log
from bot.action.scoring import score_commit, without_failures
from bot.checks.baseline import MAX_RISE_IN_SILENCE
from bot.errors import AgentError, ParetobotError
from bot.formats.result import Answered, Result
from bot.formats.run import BASELINE_PREFIX
from bot.masking import mask
from bot.render.context import RenderContext
from bot.render.markdown import render_comment
from bot.render.present import present
from bot.render.report import render_report
from bot.render.view import View
from bot.scoring.outcome import Failed, Outcome, Scored
from bot.scoring.scorable import silent_share


def _announce(run: ActionRun, outcome: Outcome, agent_id: str) -> View:
    context = RenderContext(agent=agent_id, server_url=run.settings.server_url, head_sha=run.settings.sha)
    view = present(outcome, None, context)
    add_summary(render_comment(view))
    set_verdict_outputs(outcome)
    return view


def _previous_result(run: ActionRun, agent_id: str) -> Result | None:
    """Return the baseline that this one replaces. A `baseline` file need not exist before the first one is made."""
    if not run.inputs.github_token or (run.inputs.baseline and not Path(run.inputs.baseline).exists()):
        return None
    found = run.find_baseline(agent_id, run.settings.branch, run.settings.sha).found
    return found if isinstance(found, Result) else None


def _check_agent_finished(run: ActionRun, result: Result) -> None:
    """Refuse the answers of an agent that died. Against them, any change would read as better."""
    silent = silent_share(result)
    if silent <= MAX_RISE_IN_SILENCE or run.settings.event == "workflow_dispatch":
        return
    previous = _previous_result(run, result.report.subject_id)
    if previous and silent - silent_share(previous) > MAX_RISE_IN_SILENCE:
        raise AgentError(
            f"No baseline was made: {silent:.0%} of the PRs have no entry, against {silent_share(previous):.0%} in the "
            "last baseline, so the agent probably died. If it skips them on purpose, have it answer `abstain`, or run "
            "this workflow by hand."
        )


def _score(run: ActionRun) -> Result:
    def earlier_answers() -> list[Answered]:
        """A push reuses an unchanged agent's answers. Other runs ask afresh, and so see a model's drift."""
        previous = _previous_result(run, run.agent_id) if run.settings.event == "push" else None
        return without_failures(previous.every_pr()) if previous else []

    if run.inputs.proposals and run.inputs.agent_status in ("failure", "cancelled"):
        raise AgentError(
            f"No baseline was made: the agent's step or job ended in `{run.inputs.agent_status}`. Check its log, and "
            "run it again. If an unrelated step failed, set the agent-status input to the agent's own outcome."
        )
    result = score_commit(run, earlier_answers)
    _check_agent_finished(run, result)
    return result


def make_baseline(run: ActionRun) -> None:
    settings = run.settings
    try:
        result = _score(run)
    except ParetobotError as error:
        _announce(run, Failed(mask(str(error))), run.agent_id)
        raise
    outcome = Scored(result, is_baseline=True)
    view = _announce(run, outcome, result.report.subject_id)
    pages = {"report.html": render_report(view, outcome, settings.server_url)}
    store(settings, BASELINE_PREFIX, run.submission(result, settings.branch, ""), pages)
    log(f"Scored {len(result.units):,} PRs as the baseline of {settings.sha[:7]}.")
