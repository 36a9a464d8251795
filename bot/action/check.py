"""Scores a pull request or a merge group, compares it with its baseline, and applies the gate."""

from pathlib import Path

from msgspec.structs import replace

from bot.action.events import Check
from bot.action.outputs import store
from bot.action.reuse import stored_answers
from bot.action.run import ActionRun
from bot.action.runner import annotate
from bot.action.scoring import check_inputs, score_commit
from bot.checks.publish import Rendered, render_review
from bot.checks.review import ReviewOptions, review
from bot.checks.stored import Submission
from bot.errors import ForbiddenError, GitHubError, MissingKeyError, MissingProposalsError, ParetobotError
from bot.formats.run import CANDIDATE_PREFIX, Unscored
from bot.render.markdown import UserTemplate
from bot.render.report import render_report
from bot.render.text import listed
from bot.scoring.outcome import result_of
from bot.storage.disk import read_text


def _status_after(error: ParetobotError, job: Check) -> Unscored:
    """In a run that gets no secrets, a missing key or missing proposals are expected, and so are no error."""
    if not job.has_secrets and isinstance(error, MissingKeyError):
        return "no_key"
    if not job.has_secrets and isinstance(error, MissingProposalsError):
        return "no_proposals"
    return "error"


def _submit(run: ActionRun, job: Check) -> Submission:
    """Score this commit. A re-run takes its stored answers instead, unless it is given proposals files that exist."""
    inputs, target = run.inputs, job.target
    check_inputs(inputs)
    is_rerun = run.settings.attempt > 1
    if is_rerun and inputs.agent and (stored := stored_answers(run, job)):
        return stored
    try:
        result = score_commit(inputs, lambda: run.baseline_answers(target.base_branch, target.base_sha))
    except MissingProposalsError:
        if is_rerun and (stored := stored_answers(run, job)):
            return stored
        raise
    return run.submission(result, target.base_branch, target.base_sha)


def _review_scored(run: ActionRun, job: Check, submission: Submission) -> Rendered:
    inputs = run.inputs
    target = replace(job.target, base_sha=submission.record.base_sha)
    baseline = run.find_baseline(submission.record.agent_id, target.base_branch, target.base_sha)
    options = ReviewOptions(fail_on=inputs.fail_on, baseline=baseline, acceptances=run.acceptances)
    reviewed = review(run.repo, submission, target, options)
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
        pages["report.html"] = render_report(rendered.view, outcome, run.settings.server_url)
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
            submission, record=replace(submission.record, status=status, message=str(error)), result=None
        )
        options = ReviewOptions(fail_on=run.inputs.fail_on, acceptances=run.acceptances)
        rendered = render_review(review(run.repo, unscored, target, options))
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
