"""One run of the Action: its settings, its connection to GitHub, and the steps that all of its jobs share."""

import os
from functools import cache, partial
from pathlib import Path

from bot.action.outputs import set_verdict_outputs
from bot.action.runner import add_summary, log, set_outputs
from bot.action.settings import Settings
from bot.checks.baseline import Baseline, find_baseline
from bot.checks.commands.receipts import Receipts
from bot.checks.publish import Rendered, post, retract_the_rest
from bot.checks.stored import Submission
from bot.checks.target import Target
from bot.errors import InputError
from bot.formats.base import DEFAULT_AGENT_ID
from bot.formats.result import Result
from bot.formats.run import RunRecord, slug
from bot.github.client import Client
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.render.outcome.view import View
from bot.render.report.page import render_report
from bot.render.shared.context import RenderContext, arguments_to_explain
from bot.scoring.compare.outcome import Failed, NoBaseline, Outcome
from bot.storage.config import read_config
from bot.storage.results import read_baseline


class ActionRun:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.inputs = settings.inputs
        if not self.inputs.github_token and settings.event not in ("push", "schedule"):
            raise InputError("There is no token. Set the github-token input, or GITHUB_TOKEN in a `run:` step.")
        client = Client(self.inputs.github_token or "none", settings.api_url, on_wait=log)
        self.repo = Repository(client, settings.repo, settings.server_url)
        self.agent_id = self.inputs.agent_id or DEFAULT_AGENT_ID
        self.find_baseline = cache(self._find_baseline)
        self._thread_of = cache(partial(CommentThread, self.repo))
        self.acceptances = Receipts(self.repo, self._thread_of)

    @property
    def declared_agent_id(self) -> str | None:
        """The agent's id, where the inputs settle it. Otherwise only its proposals can."""
        return self.agent_id if self.inputs.agent_id or self.inputs.agent else None

    def baseline_from_file(self) -> Baseline | None:
        """Read the file in the `baseline` input, if there is one."""
        if not self.inputs.baseline:
            return None
        path = Path(self.inputs.baseline)
        if not path.is_file():
            raise InputError(f"{path}: the baseline input names no file. Correct the path, or remove the input.")
        return Baseline(read_baseline(path), is_from_file=True)

    def _find_baseline(self, agent_id: str, branch: str, sha: str) -> Baseline:
        from_file = self.baseline_from_file()
        return from_file or find_baseline(self.repo, slug(agent_id), branch, sha, self.settings.workflow_file)

    def previous_baseline(self, agent_id: str) -> Baseline:
        """Return the baseline that this run's replaces. A `baseline` file need not exist before the first is made."""
        if self.inputs.baseline and not Path(self.inputs.baseline).exists():
            return Baseline(NoBaseline("The baseline file does not exist yet."))
        if not self.inputs.baseline and not self.inputs.github_token:
            return Baseline(NoBaseline("There is no token to read it with. Set github-token.", is_unreadable=True))
        return self.find_baseline(agent_id, self.settings.branch, self.settings.sha)

    def submission(self, result: Result | None, base_branch: str, base_sha: str) -> Submission:
        """Describe this run, with its result if it has one."""
        agent_id = result.report.subject_id if result else self.declared_agent_id
        benchmark = os.path.relpath(Path(self.inputs.benchmark).resolve(), self.settings.workspace)
        record = RunRecord(1, agent_id, Path(benchmark).as_posix(), base_branch, base_sha, fail_on=self.inputs.fail_on)
        record.epoch = self.settings.run_id  # Until the baseline's is known, only a later run voids these answers.
        return Submission(slug(agent_id), record, result, self.settings.run_id, self.settings.workflow_file)

    def announce(self, rendered: Rendered) -> None:
        """Write a review to the log, the job summary and the outputs."""
        view, outcome = rendered.view, rendered.review.outcome
        cause = [] if isinstance(outcome, Failed) else view.cause  # An error is logged when the step ends.
        log("\n".join([f"{view.title}: {view.summary} {view.ruling}", *view.reasons, *cause]))
        add_summary(rendered.text)
        set_verdict_outputs(outcome, rendered.review.decision)

    def report_page(self, view: View, outcome: Outcome) -> str:
        """Render the full report, which lies beside result.json in the artifact."""
        context = RenderContext(
            server_url=self.settings.server_url,
            explain_arguments=arguments_to_explain(Path(self.inputs.benchmark), Path("result.json")),
            automation=read_config(None).automate,
        )
        return render_report(view, outcome, context)

    def comment(self, target: Target, rendered: list[Rendered], *, has_every_agent: bool = False) -> None:
        """Post the reviews. With `has_every_agent`, any other agent's old verdict is taken away."""
        if self.inputs.comment == "never" or target.number is None or target.is_group:
            return
        thread = self._thread_of(target.number)
        url = post(thread, target.head_sha, rendered, only_news=self.inputs.comment == "changes")
        set_outputs({"comment-url": url or ""})
        if has_every_agent:
            retract_the_rest(thread, target.head_sha)
