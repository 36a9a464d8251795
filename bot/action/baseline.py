"""Scores a branch's commit, and stores the result as the baseline for pull requests on it."""

from bot.action.outputs import set_verdict_outputs, store
from bot.action.run import ActionRun
from bot.action.runner import add_summary, log
from bot.action.scoring import score_commit
from bot.errors import ParetobotError
from bot.formats.result import Unit
from bot.formats.run import BASELINE_PREFIX
from bot.render.context import RenderContext
from bot.render.markdown import render_comment
from bot.render.present import present
from bot.render.report import render_report
from bot.render.view import View
from bot.scoring.outcome import Failed, Outcome, Scored


def _announce(run: ActionRun, outcome: Outcome, agent_id: str) -> View:
    context = RenderContext(agent=agent_id, server_url=run.settings.server_url, head_sha=run.settings.sha)
    view = present(outcome, None, context)
    add_summary(render_comment(view))
    set_verdict_outputs(outcome)
    return view


def make_baseline(run: ActionRun) -> None:
    settings = run.settings

    def earlier_answers() -> list[Unit]:
        """A push reuses an unchanged agent's answers. Other runs ask afresh, and so see a model's drift."""
        if settings.event == "push" and run.inputs.github_token:
            return run.baseline_answers(settings.branch, settings.sha)
        return []

    try:
        result = score_commit(run.inputs, earlier_answers)
    except ParetobotError as error:
        _announce(run, Failed(str(error)), run.agent_id)
        raise
    outcome = Scored(result, is_baseline=True)
    view = _announce(run, outcome, result.report.subject_id)
    pages = {"report.html": render_report(view, outcome, settings.server_url)}
    store(settings, BASELINE_PREFIX, run.submission(result, settings.branch, ""), pages)
    log(f"Scored {len(result.units):,} PRs as the baseline of {settings.sha[:7]}.")
