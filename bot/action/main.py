"""The Action's three jobs: make a baseline, check a commit, or relay stored results as comments."""

from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from bot.action.events import Check, MakeBaseline, Relay, plan
from bot.action.outputs import set_verdict_outputs, store
from bot.action.runner import add_summary, annotate, log, set_outputs
from bot.action.scoring import score_commit
from bot.action.settings import Settings
from bot.checks.baseline import Baseline, find_baseline
from bot.checks.publish import Policy, Rendered, post, retract_the_rest, review_stored
from bot.checks.review import Target, review
from bot.checks.stored import Submission, runs_of
from bot.errors import ForbiddenError, GitHubError, InputError, MissingKeyError, MissingProposalsError, ParetobotError
from bot.formats.base import DEFAULT_AGENT_ID
from bot.formats.result import Result, Unit
from bot.formats.run import BASELINE_PREFIX, CANDIDATE_PREFIX, RunRecord, Unscored, slug
from bot.github.client import Client
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.render.markdown import UserTemplate, render_comment
from bot.render.present import present_new_baseline, present_unscored
from bot.render.report import render_report
from bot.render.text import TrustedText, listed
from bot.render.view import RenderContext
from bot.scoring.verdict import NoBaseline
from bot.storage.disk import read_text
from bot.storage.results import read_baseline

_WITHOUT_SECRETS: Final[dict[type, Unscored]] = {MissingKeyError: "no_key", MissingProposalsError: "no_proposals"}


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
        return Baseline(found, TrustedText("the file in the baseline input"), is_from_file=True)

    def _submission(self, result: Result | None, branch: str, base_sha: str) -> Submission:
        agent_id = (
            result.report.subject_id
            if result
            else self._inputs.agent_id or (self._inputs.agent and self._agent_id) or None
        )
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
            add_summary(render_comment(present_unscored(self._agent_id, "error", str(error), RenderContext())))
            set_verdict_outputs("error", None)
            raise
        judgement, view = present_new_baseline(result, RenderContext(settings.server_url, settings.sha))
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
            baseline = self._baseline(result.report.subject_id, *base)
            outcome = review(self._repo, submission, target, inputs.fail_on, baseline)
            template = UserTemplate(inputs.template, read_text(Path(inputs.template))) if inputs.template else None
            text = render_comment(outcome.view, template)
        except ParetobotError as error:
            status = "error" if job.has_secrets else _WITHOUT_SECRETS.get(type(error), "error")
            failure = error if status == "error" else None
            record = replace(submission.record, status=status, message=str(error))
            unscored = replace(submission, record=record, result=None)
            outcome = review(self._repo, unscored, target, inputs.fail_on)
            text = render_comment(outcome.view)
            submission = submission if submission.result else unscored  # A result can still be compared later.
        submission.record.failed_run = bool(outcome.faults)
        try:
            self._deliver(job, submission, Rendered(outcome, text))
        except GitHubError as error:
            raise failure or error from None
        if failure:
            raise failure
        if outcome.faults:
            annotate("error", f"The gate (fail-on: {inputs.fail_on}) fails on {listed(outcome.faults)}.")
        return 1 if outcome.faults else 0

    def _deliver(self, job: Check, submission: Submission, rendered: Rendered) -> None:
        self._announce(rendered)
        pages, outcome = {"comment.md": rendered.text}, rendered.review
        if outcome.judgement:
            pages["report.html"] = render_report(outcome.view, outcome.judgement, self._settings.server_url)
        try:
            store(self._settings, CANDIDATE_PREFIX, submission, pages)
        finally:
            try:
                self._comment(job.target, [rendered])
            except ForbiddenError as error:
                way_out = "This run's token is read-only; the workflow_run workflow of `paretobot init` can comment."
                annotate("warning", f"No comment was posted. {error if job.has_secrets else way_out}")

    def _announce(self, rendered: Rendered) -> None:
        view = rendered.review.view
        log("\n".join([f"{view.verdict}: {view.headline}", *view.cause * (view.verdict != "error")]))
        add_summary(rendered.text)
        set_verdict_outputs(view.verdict, rendered.review.judgement)

    def _comment(self, target: Target, rendered: list[Rendered], *, is_all: bool = False) -> None:
        if self._inputs.comment != "never" and target.number is not None and not target.is_group:
            thread = CommentThread(self._repo, target.number)
            url = post(thread, target.head_sha, rendered, only_news=self._inputs.comment == "changes")
            set_outputs({"comment-url": url or ""})
            if is_all:
                retract_the_rest(thread, target.head_sha)

    def _policy(self) -> Policy:
        inputs = self._inputs
        if inputs.problem:
            raise InputError(inputs.problem)
        return Policy(
            fail_on=inputs.fail_on,
            template=inputs.template,
            only_slug=inputs.agent_id and slug(inputs.agent_id),
            baseline=self._baseline(self._agent_id, "", "") if inputs.baseline else None,
        )

    def _relay(self, job: Relay) -> int:
        if not job.pulls:
            log("No open pull request has this run's commit as its head, so there is nothing to post.")
        for pull in job.pulls:
            rendered = review_stored(self._repo, runs_of(self._repo, pull, job.run), Target.of(pull), self._policy)
            if not rendered and job.run is None:
                raise InputError(f"PR {pull.number} has no stored result for its head. Re-run its own workflow.")
            for one in reversed(rendered):  # So that the outputs are those of a result, if there is one.
                self._announce(one)
            self._comment(Target.of(pull), rendered, is_all=self._inputs.agent_id is None)
        return 0
