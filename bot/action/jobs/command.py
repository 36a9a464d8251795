"""Obeys a `/paretobot` command in a comment. Nothing is checked out, and none of the pull request's code runs."""

from bot.action.events import Relay
from bot.action.jobs.relay import relay, review_pull
from bot.action.run import ActionRun
from bot.action.runner import annotate, log
from bot.checks.commands.obey import CommandHandler
from bot.checks.commands.parse import SlashCommand
from bot.checks.stored import runs_of, stored_results
from bot.errors import GitHubError
from bot.github.types import PullRequest
from bot.render.shared.text import code_span


def _rerun_failed_checks(run: ActionRun, pull: PullRequest) -> list[str]:
    """Have the PR's own job gate its answers again, as only that job can turn its check green.

    Return a paragraph for each run that GitHub would not start.
    """
    failed = [one for one in runs_of(run.repo, pull) if one.event == "pull_request" and one.conclusion == "failure"]
    ours = {stored.run.id for stored in stored_results(run.repo, failed)}
    refusals = []
    for run_id in sorted(ours):  # Runs of one PR cancel each other, so the newest starts last.
        try:
            run.repo.rerun_failed_jobs(run_id)
        except GitHubError as error:
            annotate("warning", f"Run {run_id} was not started again. {error}")
            refusals.append(
                f"The check is not up to date, as GitHub did not start [its run]({run.repo.run_url(run_id)}) again. "
                "If it is still running, let it end and comment `/paretobot rerun`. If it is over 30 days old, close "
                f"and reopen this PR. An acceptance still holds either way.\n\n{code_span(str(error))}"
            )
        else:
            log(f"The failed jobs of run {run_id} were started again.")
    return refusals


def obey(run: ActionRun, command: SlashCommand) -> None:
    handler = CommandHandler(run.repo, run.acceptances, lambda pull: [one.review for one in review_pull(run, pull)])
    if not handler.obey(command):
        return
    pull = run.repo.pull(command.number)
    if pull.state != "open":
        return
    relay(run, Relay([pull]))
    if refusals := _rerun_failed_checks(run, pull):
        handler.reply(command, "\n\n".join(refusals))
