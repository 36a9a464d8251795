"""Scores a pull request or a merge group, compares it with its baseline, and applies the gate."""

from pathlib import Path

from msgspec.structs import replace

from bot.action.answers.reuse import answers_for_new_base, refuse_void_proposals, stored_answers
from bot.action.answers.scoring import check_inputs, score_commit
from bot.action.events import Check
from bot.action.outputs import store
from bot.action.run import ActionRun
from bot.action.runner import annotate
from bot.checks.baseline import Baseline
from bot.checks.publish import Rendered, render_review
from bot.checks.review import ReviewOptions, review
from bot.checks.stored import Submission
from bot.checks.workflows import read_checkout_workflows
from bot.errors import ForbiddenError, GitHubError, MissingKeyError, MissingProposalsError, ParetobotError
from bot.formats.comparison import FailOn
from bot.formats.run import CANDIDATE_PREFIX, Unscored
from bot.masking import mask
from bot.render.shared.text import listed
from bot.scoring.compare.outcome import result_of
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.storage.config import read_config
from bot.storage.disk import read_text
from bot.templating.sandbox import UserTemplate


def _status_after(error: ParetobotError, job: Check) -> Unscored:
    """In a run that gets no secrets, a missing key or missing proposals are expected, and so are no error."""
    if not job.has_secrets and isinstance(error, MissingKeyError):
        return "no_key"
    if not job.has_secrets and isinstance(error, MissingProposalsError):
        return "no_proposals"
    return "error"


def _submit(run: ActionRun, job: Check) -> Submission:
    """Score this commit, or take the answers that are stored for it.

    Stored answers serve after an edit, and in a re-run unless it is given proposals files that exist. They include
    those of a maintainer's manual run, which is how a fork's check gets the result that its own run cannot make.
    """
    inputs, target = run.inputs, job.target
    check_inputs(inputs)
    if job.is_outdated:
        return answers_for_new_base(run, job)
    is_rerun = run.settings.attempt > 1
    prefers_stored = bool(inputs.agent) if is_rerun else job.is_edit
    if prefers_stored and (stored := stored_answers(run, job)):
        return stored

    try:
        result = score_commit(run, job)
    except MissingProposalsError as error:
        if is_rerun and (stored := stored_answers(run, job)):
            return stored
        if job.is_edit and inputs.agent_status != "failure":
            raise MissingProposalsError(
                "This commit has no stored answers that still hold, and the agent did not run for this edit. "
                "Choose Re-run all jobs."
            ) from error
        raise
    if is_rerun and inputs.proposals:
        refuse_void_proposals(run, job, result)
    return run.submission(result, target.base_branch, target.base_sha)


def _takes_commands(action_repo: str) -> bool:
    """Say whether the checkout has a workflow that obeys `/paretobot` commands."""
    workflows, _ = read_checkout_workflows(action_repo)
    return any(workflow.steps and "issue_comment" in workflow.triggers for workflow in workflows)


def _review_options(run: ActionRun, baseline: Baseline | None = None) -> ReviewOptions:
    return ReviewOptions(
        fail_on=run.inputs.fail_on,
        baseline=baseline,
        acceptances=run.acceptances,
        action_repo=run.settings.action_repo,
        takes_commands=_takes_commands(run.settings.action_repo),
    )


def _check_own_config(submission: Submission, fail_on: FailOn) -> None:
    """A broken paretobot.toml must not land, as it would then break every other PR's check."""
    config = read_config(None)
    if submission.result and (config.scope or config.gate.watch):
        decide(judge(submission.result, submission.result, scope=config.scope), fail_on, config.gate)


def _review_scored(run: ActionRun, job: Check, submission: Submission) -> Rendered:
    inputs = run.inputs
    target = replace(job.target, base_sha=submission.record.base_sha)
    baseline = run.find_baseline(submission.record.agent_id, target.base_branch, target.base_sha)
    submission.record.epoch = baseline.epoch
    _check_own_config(submission, inputs.fail_on)
    reviewed = review(run.repo, submission, target, _review_options(run, baseline))
    template = UserTemplate(inputs.template, read_text(Path(inputs.template))) if inputs.template else None
    return render_review(reviewed, template)


def _comment(run: ActionRun, job: Check, rendered: Rendered) -> None:
    try:
        run.comment(job.target, [rendered])
    except ForbiddenError as error:
        way_out = "This run's token is read-only; the workflow_run workflow of `paretobot init` can comment."
        annotate("warning", f"No comment was posted. {error if job.has_secrets else way_out}")


def _deliver(run: ActionRun, job: Check, submission: Submission, rendered: Rendered) -> None:
    """Write the summary and the outputs, upload the artifact, and post the comment."""
    run.announce(rendered)
    outcome = rendered.review.outcome
    pages = {"comment.md": rendered.text}
    if result_of(outcome):
        pages["report.html"] = run.report_page(rendered.view, outcome)
    submission.record.failed_run = not rendered.review.decision.passes
    try:
        store(run.settings, CANDIDATE_PREFIX, submission, pages)
    finally:
        _comment(run, job, rendered)


def check_commit(run: ActionRun, job: Check) -> bool:
    """Return whether the check passes. An error is first published in place of the old verdict, and then raised."""
    target = job.target
    submission = run.submission(None, target.base_branch, target.base_sha)
    failure = None
    try:
        submission = _submit(run, job)
        rendered = _review_scored(run, job, submission)
    except ParetobotError as error:
        status = _status_after(error, job)
        failure = error if status == "error" else None
        unscored = replace(
            submission, record=replace(submission.record, status=status, message=mask(str(error))), result=None
        )
        rendered = render_review(review(run.repo, unscored, target, _review_options(run)))
        if submission.result is None:  # A result is stored even so, as it can still be compared later.
            submission = unscored

    try:
        _deliver(run, job, submission, rendered)
    except GitHubError as error:
        raise failure or error from None
    if failure:
        raise failure
    decision = rendered.review.decision
    if not decision.passes:
        annotate("error", f"The gate (fail-on: {decision.fail_on}) fails on {listed(list(decision.faults))}.")
    return decision.passes
