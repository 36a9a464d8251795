"""Reviews the results that other runs stored. The Action's relay and the bot both go through here."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from bot.checks.publish import Rendered, render_review
from bot.checks.review import ReviewOptions, review, review_failure
from bot.checks.stored import Submission, submissions
from bot.checks.target import Target
from bot.errors import InputError
from bot.github.repository import Repository
from bot.github.types import Run
from bot.render.markdown import UserTemplate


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
            rendered.append(render_review(review(repo, submission, tested, review_options), template))
    return rendered


def _may_have_lost_a_result(run: Run, found: list[Submission]) -> bool:
    """Say whether a run that stored results failed for a reason that none of them explains."""
    records = [submission.record for submission in found if submission.run_id == run.id]
    is_explained = any(record.failed_run or record.status != "scored" for record in records)
    return bool(records) and run.conclusion not in (None, "success") and not is_explained


def review_stored(
    repo: Repository, runs: list[Run], target: Target, read_options: Callable[[], RelayOptions]
) -> list[Rendered]:
    """Review each agent's result in these runs. Whatever prevents that is itself a failing review."""
    try:
        found = submissions(repo, runs, target.base_branch)
        rendered = _review_each(repo, found, target, read_options()) if found else []
    except InputError as error:
        return [render_review(review_failure(str(error), target.head_sha))]
    for run in runs:
        if _may_have_lost_a_result(run, found):
            cause = f"Run {run.id} did not succeed, so a result may be missing."
            rendered.append(render_review(review_failure(cause, target.head_sha)))
    return rendered
