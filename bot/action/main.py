"""The Action's jobs: make a baseline, check a commit, relay stored results as comments, or obey a command."""

from contextlib import chdir

from bot.action.events import Check, MakeBaseline, Relay, plan
from bot.action.jobs.baseline import make_baseline
from bot.action.jobs.check import check_commit
from bot.action.jobs.command import obey
from bot.action.jobs.relay import relay
from bot.action.run import ActionRun
from bot.action.settings import Settings


def run_action(settings: Settings) -> int:
    """Do what the event calls for, and return the exit code."""
    run = ActionRun(settings)
    with chdir(settings.workspace):
        job = plan(settings, run.repo)
        if isinstance(job, MakeBaseline):
            return 0 if make_baseline(run) else 1
        if isinstance(job, Check):
            return 0 if check_commit(run, job) else 1
        if isinstance(job, Relay):
            relay(run, job)
        elif job is not None:
            obey(run, job)
        return 0
