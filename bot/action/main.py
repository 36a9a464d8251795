"""The Action's three jobs: make a baseline, check a commit, or relay stored results as comments."""

from contextlib import chdir
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from bot.action.events import Check, MakeBaseline, Relay, plan
from bot.action.outputs import set_verdict_outputs, store
from bot.action.runner import add_summary, annotate, log, set_outputs
from bot.action.scoring import score_commit
from bot.action.settings import Settings
from bot.errors import ForbiddenError, GitHubError, InputError, MissingAnswersError, ParetobotError
from bot.files.disk import read_text
from bot.files.results import read_baseline
from bot.formats.base import DEFAULT_AGENT_ID
from bot.formats.result import Result, Unit
from bot.formats.run import BASELINE_PREFIX, CANDIDATE_PREFIX, RunRecord, slug
from bot.github.client import Client
from bot.github.comments import Thread
from bot.github.repository import Repository
from bot.pipeline.baseline import Baseline, find_baseline
from bot.pipeline.review import Review, Target, default_branch_template, retract, review
from bot.pipeline.stored import Submission, runs_of, submissions
from bot.render.markdown import UserTemplate, render_comment
from bot.render.present import present_new_baseline, present_unscored
from bot.render.report import render_report
from bot.render.text import Words, listed
from bot.render.view import Setting
from bot.scoring.verdict import NoBaseline


def _units(baseline: Baseline) -> list[Unit]:
    return baseline.found.units if isinstance(baseline.found, Result) else []


class Action:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._inputs = settings, settings.inputs
        if not self._inputs.github_token and settings.event not in ("push", "schedule"):
            raise InputError("There is no token. Set the github-token input, or GITHUB_TOKEN in a `run:` step.")
        client = Client(self._inputs.github_token or "none", settings.api_url, on_wait=log)
        self._repo = Repository(client, settings.repo, settings.server_url)
        self._agent_id = self._inputs.agent_id or DEFAULT_AGENT_ID
        self._baseline = cache(self._find_baseline)

    def run(self) -> int:
        with chdir(self._settings.workspace):
            job = plan(self._settings, self._repo)
            if isinstance(job, MakeBaseline):
                return self._make_baseline()
            return self._check(job) if isinstance(job, Check) else self._relay(job)

    def _find_baseline(self, agent_id: str, branch: str, sha: str) -> Baseline:
        if not self._inputs.baseline:
            return find_baseline(self._repo, slug(agent_id), branch, sha, self._settings.workflow_file)
        path = Path(self._inputs.baseline)
        found = read_baseline(path) if path.exists() else NoBaseline(f"The baseline input, {path}, does not exist.")
        return Baseline(found, Words("the file in the baseline input"))

    def _submission(self, result: Result | None, branch: str, base_sha: str) -> Submission:
        agent_id = result.report.subject_id if result else self._agent_id
        record = RunRecord(1, agent_id, self._inputs.benchmark, branch, base_sha)
        return Submission(slug(agent_id), record, result, self._settings.run_id, self._settings.workflow_file)

    def _make_baseline(self) -> int:
        settings = self._settings

        def earlier() -> list[Unit]:
            """A push reuses an unchanged agent's answers. Other runs ask afresh, and so see a model's drift."""
            is_reusing = settings.event == "push" and self._inputs.github_token
            return _units(self._baseline(self._agent_id, settings.branch, settings.sha)) if is_reusing else []

        try:
            result = score_commit(self._inputs, earlier)
        except ParetobotError as error:
            add_summary(render_comment(present_unscored(self._agent_id, "error", str(error), Setting())))
            set_verdict_outputs("error", None)
            raise
        judgement, view = present_new_baseline(result, Setting(settings.server_url, settings.sha))
        add_summary(render_comment(view))
        set_verdict_outputs(view.verdict, judgement)
        pages = {"report.html": render_report(view, judgement, settings.server_url)}
        store(settings, BASELINE_PREFIX, self._submission(result, settings.branch, ""), pages)
        log(f"Scored {len(result.units):,} PRs as the baseline of {settings.sha[:7]}.")
        return 0

    def _check(self, job: Check) -> int:
        target, inputs = job.target, self._inputs
        base = target.base_branch, target.base_sha
        submission, failure = self._submission(None, *base), None
        try:
            result = score_commit(inputs, lambda: _units(self._baseline(self._agent_id, *base)))
            submission = self._submission(result, *base)
            baseline = self._baseline(submission.record.agent_id, *base)
            outcome = review(self._repo, submission, target, inputs.fail_on, baseline)
            template = UserTemplate(inputs.template, read_text(Path(inputs.template))) if inputs.template else None
            text = render_comment(outcome.view, template)
        except ParetobotError as error:
            is_expected = isinstance(error, MissingAnswersError) and not job.has_secrets
            failure = None if is_expected else error
            record = replace(submission.record, status="not_evaluated" if is_expected else "error", message=str(error))
            unscored = replace(submission, record=record, result=None)
            outcome = review(self._repo, unscored, target, inputs.fail_on)
            text = render_comment(outcome.view)
            submission = submission if submission.result else unscored  # A result can still be compared later.
        try:
            self._deliver(job, submission, outcome, text)
        except GitHubError as error:
            raise failure or error from None
        if failure:
            raise failure
        if outcome.faults:
            annotate("error", f"The gate (fail-on: {inputs.fail_on}) fails on {listed(outcome.faults)}.")
        return 1 if outcome.faults else 0

    def _deliver(self, job: Check, submission: Submission, outcome: Review, text: str) -> None:
        self._announce(outcome, text)
        pages = {"comment.md": text}
        if outcome.judgement:
            pages["report.html"] = render_report(outcome.view, outcome.judgement, self._settings.server_url)
        try:
            store(self._settings, CANDIDATE_PREFIX, submission, pages)
        finally:
            try:
                if job.comments:
                    self._comment(job.target, outcome, text)
            except ForbiddenError as error:
                way_out = "This run's token is read-only; the workflow_run workflow of `paretobot init` can comment."
                annotate("warning", f"No comment was posted. {error if job.has_secrets else way_out}")

    def _announce(self, outcome: Review, text: str) -> None:
        log(f"{outcome.view.verdict}: {outcome.view.headline}")
        add_summary(text)
        set_verdict_outputs(outcome.view.verdict, outcome.judgement)

    def _comment(self, target: Target, outcome: Review, text: str) -> None:
        if self._inputs.comment == "never" or target.number is None:
            return
        thread, url = Thread(self._repo, target.number), None
        if outcome.judgement is None and self._inputs.agent_id is None:
            # The proposals would have named the agent, so any verdict about an older commit may be this step's.
            url = next(iter(retract(thread, target.head_sha, replace(outcome.view, agent=""))), None)
        is_news = self._inputs.comment == "always" or outcome.view.verdict != "unchanged"
        url = url or thread.keep(outcome.slug, target.head_sha, text, create=is_news)
        set_outputs({"comment-url": url or ""})

    def _relay(self, job: Relay) -> int:
        if not job.pulls:
            log("No open pull request has this run's commit as its head, so there is nothing to post.")
        for pull in job.pulls:
            found = submissions(self._repo, [job.run] if job.run else runs_of(self._repo, pull), pull.base.ref)
            found = [one for one in found if self._inputs.agent_id is None or one.slug == slug(self._agent_id)]
            if not found and job.run is None:
                raise InputError(f"PR {pull.number} has no stored result for its head. Re-run its own workflow.")
            if not found and self._inputs.comment != "never":
                view = present_unscored("", "error", "The run stored no result.", Setting(head_sha=pull.head.sha))
                retract(Thread(self._repo, pull.number), pull.head.sha, view)
            template = default_branch_template(self._repo, self._inputs.template) if found else None
            for submission in found:
                target = Target.of(pull, submission.record.base_sha)
                baseline = self._baseline(self._agent_id, "", "") if self._inputs.baseline else None
                outcome = review(self._repo, submission, target, self._inputs.fail_on, baseline)
                text = render_comment(outcome.view, template)
                self._announce(outcome, text)
                self._comment(target, outcome, text)
        return 0
