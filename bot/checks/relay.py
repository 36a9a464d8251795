"""Reviews the results that other runs stored. The Action's relay and the bot both go through here."""

from collections.abc import Callable
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.checks.baseline import VOID_ANSWERS
from bot.checks.publish import Rendered, render_review
from bot.checks.review import ReviewOptions, review, review_failure
from bot.checks.stored import Submission, stored_results, submissions
from bot.checks.target import Target
from bot.checks.workflows import WORKFLOWS_FOLDER, parse_workflow
from bot.errors import InputError
from bot.github.repository import Repository
from bot.github.types import Run
from bot.templating.sandbox import UserTemplate

_GATED_EVENTS: Final = ("pull_request", "merge_group")


class RelayOptions(Struct, kw_only=True):
    """`template` is a path on the default branch: where a PR's code must not run, its template is not used either.

    With `follows_the_run`, each result is gated by the `fail-on` of the run that stored it, where that is known.
    """

    review: ReviewOptions
    template: str | None = None
    only_slug: str | None = None
    follows_the_run: bool = False


def _read_template(repo: Repository, path: str | None) -> UserTemplate | None:
    if not path:
        return None
    source = repo.read_file(path)
    if source is None:
        raise InputError(f"{path}: no such template on the default branch. Commit it there, or remove the setting.")
    return UserTemplate(path, source)


def _review_each(repo: Repository, found: list[Submission], target: Target, options: RelayOptions) -> list[Rendered]:
    template = _read_template(repo, options.template)
    rendered = []
    for submission in found:
        if options.only_slug in (None, submission.slug):
            tested = replace(target, base_sha=submission.record.base_sha or target.base_sha)
            review_options = options.review
            if options.follows_the_run and submission.record.fail_on:
                review_options = replace(review_options, fail_on=submission.record.fail_on)
            reviewed = review(repo, submission, tested, review_options)
            if reviewed.baseline and reviewed.baseline.voids(submission.record):
                record = replace(submission.record, status="error", message=VOID_ANSWERS)
                reviewed = review(repo, replace(submission, record=record, result=None), tested, review_options)
            rendered.append(render_review(reviewed, template))
    return rendered


def _may_have_lost_a_result(run: Run, found: list[Submission]) -> bool:
    """Say whether a run that stored results failed for a reason that none of them explains."""
    records = [submission.record for submission in found if submission.run_id == run.id]
    is_explained = any(record.failed_run or record.status != "scored" for record in records)
    return bool(records) and run.conclusion not in (None, "success") and not is_explained


def should_store_a_result(repo: Repository, run: Run, base_branch: str) -> bool:
    """Say whether the run's workflow runs paretobot. The PR's own copy of the file has no say in that."""
    path = run.workflow_path
    if run.event not in _GATED_EVENTS or not path.startswith(f"{WORKFLOWS_FOLDER}/"):
        return False
    try:
        text = repo.read_file(path, base_branch) or repo.read_file(path)
        return bool(text and parse_workflow(path, text).steps)
    except InputError:  # GitHub cannot run such a file either.
        return False


def runs_at(repo: Repository, sha: str, finished_run: Run | None = None) -> list[Run]:
    """Return all of a commit's runs. `finished_run` is known to have ended, even if GitHub's list lags."""
    runs = {run.id: run for run in repo.runs(sha)}
    if finished_run and finished_run.head_sha == sha:
        listed = runs.get(finished_run.id)
        if listed is None or (listed.status != "completed" and listed.run_attempt <= finished_run.run_attempt):
            runs[finished_run.id] = replace(finished_run, status="completed")
    return list(runs.values())


def _runs_that_stored_nothing(repo: Repository, runs: list[Run], found: list[Submission], target: Target) -> list[Run]:
    """Return the last run of each paretobot workflow whose runs have all ended, none of them with a result."""
    by_workflow: dict[str, list[Run]] = {}
    for run in sorted(runs, key=lambda run: run.id):
        by_workflow.setdefault(run.workflow_path, []).append(run)
    runs_with_a_result = {submission.run_id for submission in found}
    empty = []
    for its_runs in by_workflow.values():
        gated = [run for run in its_runs if run.event in _GATED_EVENTS]
        if not gated or any(run.status != "completed" or run.id in runs_with_a_result for run in its_runs):
            continue
        last = gated[-1]
        if found and last.conclusion == "success":  # This saves reading each of the repository's other workflows.
            continue
        if not should_store_a_result(repo, last, target.base_branch):
            continue
        is_superseded = bool(found) and bool(stored_results(repo, its_runs))
        if not is_superseded:
            empty.append(last)
    return empty


def review_stored(
    repo: Repository, runs: list[Run], target: Target, read_options: Callable[[], RelayOptions]
) -> list[Rendered]:
    """Review each agent's result in those of the runs that have ended. Whatever prevents that is a failing review."""
    finished = [run for run in runs if run.status == "completed"]
    try:
        found = submissions(repo, finished, target)
        rendered = _review_each(repo, found, target, read_options()) if found else []
    except InputError as error:
        return [render_review(review_failure(str(error), target.head_sha))]
    for run in finished:
        if _may_have_lost_a_result(run, found):
            cause = f"Run {run.id} did not succeed, so a result may be missing."
            rendered.append(render_review(review_failure(cause, target.head_sha)))
    for run in _runs_that_stored_nothing(repo, runs, found, target):
        cause = f"Run {run.id} has ended, and no result of it is stored. Its log says why. Fix that, and re-run it."
        rendered.append(render_review(review_failure(cause, target.head_sha)))
    return rendered
