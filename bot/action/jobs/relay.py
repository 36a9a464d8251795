"""Comments from the results that other runs stored. None of the pull request's code runs here."""

from bot.action.events import Relay
from bot.action.run import ActionRun
from bot.action.runner import log
from bot.checks.publish import Rendered
from bot.checks.relay import RelayOptions, review_stored, runs_at
from bot.checks.review import ReviewOptions
from bot.checks.stored import is_about
from bot.checks.target import Target
from bot.errors import InputError
from bot.formats.run import slug
from bot.github.types import PullRequest, Run


def _read_options(run: ActionRun) -> RelayOptions:
    inputs = run.inputs
    if inputs.problem:
        raise InputError(inputs.problem)
    return RelayOptions(
        review=ReviewOptions(fail_on=inputs.fail_on, baseline=run.baseline_from_file(), acceptances=run.acceptances),
        template=inputs.template,
        only_slug=slug(inputs.agent_id) if inputs.agent_id else None,
        follows_the_run=run.settings.event in ("workflow_run", "issue_comment"),
    )


def review_pull(run: ActionRun, pull: PullRequest, finished_run: Run | None = None) -> list[Rendered]:
    """Review the results that are stored for the PR's head."""
    runs = [one for one in runs_at(run.repo, pull.head.sha, finished_run) if is_about(one, pull)]
    return review_stored(run.repo, runs, Target.of(pull), lambda: _read_options(run))


def relay(run: ActionRun, job: Relay) -> None:
    if not job.pulls:
        log("No open pull request has this run's commit as its head, so there is nothing to post.")
    for pull in job.pulls:
        rendered = review_pull(run, pull, job.run)
        if not rendered and run.settings.event == "workflow_dispatch":
            raise InputError(f"PR {pull.number} has no stored result for its head. Re-run its own workflow.")
        for one in reversed(rendered):  # Failures are listed last, and the outputs should be those of a result.
            run.announce(one)
        run.comment(Target.of(pull), rendered, has_every_agent=run.inputs.agent_id is None)
