"""Keeps the answers that an unfinished run paid for in an artifact, so that a later run does not pay for them again."""

from collections.abc import Mapping
from typing import Final

import msgspec

from bot.action.outputs import upload
from bot.action.run import ActionRun
from bot.action.runner import annotate, log
from bot.checks.baseline import untrusted_reason
from bot.errors import GitHubError, InputError
from bot.formats.proposals import Proposal
from bot.formats.run import slug
from bot.github.artifacts import download
from bot.github.types import Artifact, Run
from bot.storage.bundle import MAX_UNPACKED_BYTES, read_member
from bot.storage.codec import decode

_PREFIX: Final = "paretobot-answers-"
_FILE: Final = "answers.json"
_MOST_RUNS_TRIED: Final = 5


def _is_trusted(run: ActionRun, other: Run, branch: str) -> bool:
    """A pull request may take a pull request's answers, but a baseline only those of a run that could make one."""
    if other.event == run.settings.event and other.event in ("pull_request", "merge_group"):
        return not other.is_fork and other.head_branch == branch
    return untrusted_reason(other, branch) is None


def _newest_artifact(run: ActionRun, name: str, branch: str) -> Artifact | None:
    """The newest is enough, as each artifact also holds the answers that its run took up."""
    is_afresh = run.settings.asks_afresh
    if is_afresh and run.settings.attempt == 1:
        return None
    by_run: dict[int, Artifact] = {}
    for artifact in run.repo.artifacts(run_id=run.settings.run_id if is_afresh else None, name=name):
        if artifact.workflow_run and artifact.workflow_run.head_branch == branch and not artifact.expired:
            by_run.setdefault(artifact.workflow_run.id, artifact)
    for run_id in list(by_run)[:_MOST_RUNS_TRIED]:
        other = run.repo.run(run_id)
        if _is_trusted(run, other, branch):
            return next(iter(run.repo.in_every_attempt(other, by_run[run_id])), None)
    return None


class AnswersArtifact:
    """The baseline's `epoch` is part of the artifact's name, so that answers which were voided are never found."""

    def __init__(self, run: ActionRun, epoch: int) -> None:
        pull = run.settings.payload.pull_request
        self._run = run
        self._name = _PREFIX + slug(run.agent_id) + (f".since-{epoch}" if epoch else "")
        self._branch = pull.head.ref if pull else run.settings.branch

    def download(self) -> dict[str, Proposal]:
        if not self._run.inputs.github_token:
            return {}
        try:
            artifact = _newest_artifact(self._run, self._name, self._branch)
            data = download(self._run.repo, artifact) if artifact else None
            if data is None:
                return {}
            text = read_member(data, _FILE, MAX_UNPACKED_BYTES, self._name)
            answers = decode(text, dict[str, Proposal], self._name, "Delete that artifact.")
        except (GitHubError, InputError) as error:
            annotate("warning", f"An unfinished run's answers could not be read, so the model is asked again. {error}")
            return {}
        log(f"An unfinished run left {len(answers):,} answers. Those to the same questions are used again.")
        return answers

    def upload(self, answers: Mapping[str, Proposal]) -> None:
        """A failure here is only a warning, as it must not hide the reason that the run ended."""
        try:
            _, is_uploaded = upload(self._run.settings, self._name, {_FILE: msgspec.json.encode(answers)})
        except (GitHubError, InputError) as error:
            annotate("warning", f"This run's answers were not kept, so the next run asks for them again. {error}")
            return
        if is_uploaded:
            log(f"The {len(answers):,} answers so far are kept for a re-run, or for this branch's next run.")
