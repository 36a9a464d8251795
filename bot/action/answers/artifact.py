"""Keeps the answers of each version of the agent in an artifact, so that the repository pays for them only once."""

from collections.abc import Callable, Iterator, Mapping, Set
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Final

import msgspec

from bot.action.outputs import hand_over, upload
from bot.action.run import ActionRun
from bot.action.runner import annotate, log, set_outputs
from bot.checks.baseline import untrusted_reason
from bot.errors import ForbiddenError, GitHubError, InputError
from bot.formats.proposals import Proposal
from bot.formats.run import slug
from bot.github.artifacts import download
from bot.github.types import Artifact, Run
from bot.storage.bundle import MAX_UNPACKED_BYTES, read_member
from bot.storage.codec import decode
from bot.storage.disk import read_bytes, write_files

_FILE: Final = "answers.json"
_MOST_RUNS_TRIED: Final = 10
_SCORING_EVENTS: Final = ("pull_request", "merge_group", "workflow_dispatch", "push")


def answers_prefix(agent_id: str, epoch: int) -> str:
    """The baseline's `epoch` is part of an artifact's name, so that answers which were voided are never found."""
    return f"paretobot-answers-{slug(agent_id)}.{epoch}"


class AnswersArtifact:
    """Takes the answers of this repository's other runs, and leaves this run's for the later ones.

    "Re-run all jobs" drops a run's artifacts. So the answers are also written to a folder, which the workflow caches.
    """

    def __init__(self, run: ActionRun, prefix: str, *, fresh: bool = False) -> None:
        self._run, self._prefix = run, prefix
        self._asks_afresh = fresh or run.settings.asks_afresh
        self._read_file = cache(run.repo.read_file)
        settings = run.settings
        if pull := settings.payload.pull_request:
            self._base_branch, self._own_commits = pull.base.ref, [pull.head.sha, settings.sha]
        else:
            self._base_branch, self._own_commits = settings.branch, [settings.sha]

    def _copy_of(self, name: str) -> Path | None:
        temp = self._run.settings.temp
        return temp / "paretobot-answers" / name / _FILE if temp else None

    def _ran_this_workflow(self, other: Run) -> bool:
        """A branch can edit the workflow to store anything, and undo that before it is reviewed."""
        if other.workflow_file != self._run.settings.workflow_file:
            return False
        path = other.workflow_path
        return any(self._read_file(path, other.head_sha) == self._read_file(path, sha) for sha in self._own_commits)

    def _is_trusted(self, other: Run) -> bool:
        """A fork's run and Dependabot's execute code that nobody with write access has chosen."""
        if other.is_fork or (other.head_branch or "").startswith("dependabot/"):
            return False
        if other.id == self._run.settings.run_id or untrusted_reason(other, self._base_branch) is None:
            return True
        return other.event in _SCORING_EVENTS and self._ran_this_workflow(other)

    def _trusted_artifacts(self, name: str) -> Iterator[Artifact]:
        """Newest first. A run that asks afresh gets only those of its own earlier attempts."""
        repo, settings = self._run.repo, self._run.settings
        if not self._run.inputs.github_token or (self._asks_afresh and settings.attempt == 1):
            return
        by_run: dict[int, Artifact] = {}
        for artifact in repo.artifacts(run_id=settings.run_id if self._asks_afresh else None, name=name):
            made_by = artifact.workflow_run
            if made_by and made_by.head_repository_id == made_by.repository_id and not artifact.expired:
                by_run.setdefault(made_by.id, artifact)
        for run_id, artifact in islice(by_run.items(), _MOST_RUNS_TRIED):
            other = repo.run(run_id)
            if self._is_trusted(other):
                yield from repo.in_every_attempt(other, artifact)

    def _stored_files(self, name: str) -> Iterator[bytes]:
        for artifact in self._trusted_artifacts(name):
            if data := download(self._run.repo, artifact):
                yield read_member(data, _FILE, MAX_UNPACKED_BYTES, name)
        copy = self._copy_of(name)
        if copy and copy.is_file():
            yield read_bytes(copy)

    def download(self, version: str, keys: Set[str], holds: Callable[[Proposal], bool]) -> dict[str, Proposal]:
        """Return the newest answer that `holds`. An outage is raised, as asking again would draw new noise."""
        name = f"{self._prefix}-{version}"
        answers: dict[str, Proposal] = {}
        try:
            for text in self._stored_files(name):
                stored = decode(text, dict[str, Proposal], name, "Delete that artifact.")
                answers = {key: answer for key, answer in stored.items() if holds(answer)} | answers
                if keys <= answers.keys():
                    break
        except (ForbiddenError, InputError) as error:
            annotate("warning", f"An earlier run's answers could not be read, so the agent is asked again. {error}")
        if answers:
            log(f"Earlier runs left {len(answers):,} answers of this version of the agent, which are used again.")
        return answers

    def upload(self, version: str, answers: Mapping[str, Proposal]) -> None:
        """A failure here is only a warning, as it must not hide the run's verdict, or the reason that it ended."""
        settings, name, text = self._run.settings, f"{self._prefix}-{version}", msgspec.json.encode(answers)
        try:
            if copy := self._copy_of(name):
                write_files({copy: [text]})
                hand_over([copy.parents[1], copy.parent, copy], settings.workspace)
                set_outputs({"answers-name": name})
            _, is_uploaded = upload(settings, name, {_FILE: text})
        except (GitHubError, InputError) as error:
            annotate("warning", f"This run's answers were not kept, so the next run asks for them again. {error}")
            return
        if is_uploaded:
            log(f"The {len(answers):,} answers are kept for later runs of this version of the agent.")
