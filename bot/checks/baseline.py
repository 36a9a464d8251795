"""Finds the baseline: the trusted result of the tested base commit, else of its nearest ancestor that has one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Final

from msgspec import Struct

from bot.errors import InputError, NotFoundError
from bot.formats.result import Result
from bot.formats.run import BASELINE_PREFIX
from bot.github.artifacts import download
from bot.github.repository import Repository
from bot.github.types import Artifact, Run
from bot.render.text import TrustedText, counted
from bot.scoring.verdict import NoBaseline
from bot.storage.bundle import unpack

MAX_DISTANCE: Final = 1000
_BASELINE_EVENTS: Final = ("push", "schedule", "workflow_dispatch")
_RUNS_TRIED_DIRECTLY: Final = 3


class Baseline(Struct):
    found: Result | NoBaseline
    source: TrustedText = TrustedText()
    passed_over: list[TrustedText] = []
    benchmark: str | None = None
    run: Run | None = None
    distance: int | None = None
    is_from_file: bool = False


def untrusted_reason(run: Run, branch: str) -> str | None:
    """Why this run cannot make a baseline. A fork can call its branch and its artifact anything."""
    if run.is_fork:
        return "it ran a fork's code"
    if run.event not in _BASELINE_EVENTS or run.path.startswith("dynamic/"):
        return "it was not a push, schedule or manual run of a workflow file"
    return None if run.head_branch == branch else "it ran on another branch"


class _Search:
    def __init__(self, repo: Repository, slug: str, branch: str, sha: str) -> None:
        self._repo, self._name, self._branch, self._sha = repo, BASELINE_PREFIX + slug, branch, sha
        self.passed_over: dict[TrustedText, None] = {}

    def link(self, run_id: int, sha: str) -> str:
        return f"[run {run_id}]({self._repo.run_url(run_id)}) on {sha[:7]}"

    def pass_over(self, run_id: int, sha: str, why: str) -> None:
        self.passed_over[TrustedText(f"{self.link(run_id, sha)}: {why}")] = None

    def _is_trusted(self, run: Run) -> bool:
        if why := untrusted_reason(run, self._branch):
            self.pass_over(run.id, run.head_sha, why)
        return not why

    def at_base(self, workflow_file: str) -> Iterator[tuple[int, Run, Artifact]]:
        """The usual case, in two requests however many artifacts there are: this workflow ran on the base."""
        runs: list[Run] = []
        with suppress(NotFoundError):  # The PR adds the workflow.
            runs = self._repo.runs(self._sha, workflow_file) if workflow_file else []
        trusted = [run for run in runs if run.head_branch == self._branch and self._is_trusted(run)]
        for run in trusted[:_RUNS_TRIED_DIRECTLY]:
            for artifact in self._repo.artifacts(run_id=run.id, name=self._name):
                yield 0, run, artifact

    def in_ancestry(self) -> Iterator[tuple[int, Run, Artifact]]:
        by_sha: dict[str, list[tuple[int, Artifact]]] = defaultdict(list)
        for artifact in self._repo.artifacts(name=self._name):
            if (made_by := artifact.workflow_run) and made_by.head_branch == self._branch:
                by_sha[made_by.head_sha].append((made_by.id, artifact))
        for distance, sha in enumerate(islice(self._repo.log(self._sha), MAX_DISTANCE + 1) if by_sha else ()):
            for run_id, artifact in by_sha.pop(sha, ()):
                if artifact.expired:
                    self.pass_over(run_id, sha, "it has expired")
                elif self._is_trusted(run := self._repo.run(run_id)):
                    yield distance, run, artifact
            if not by_sha:
                return
        for sha, artifacts in islice(by_sha.items(), 3):
            self.pass_over(artifacts[0][0], sha, "its commit is not the base or a near ancestor")


def find_baseline(repo: Repository, slug: str, branch: str, sha: str, workflow_file: str = "") -> Baseline:
    """An outage raises GitHubError: it is never taken for the lack of a baseline."""
    search = _Search(repo, slug, branch, sha)
    tried, damage = set(), None
    for candidates in (search.at_base(workflow_file), search.in_ancestry()):
        for distance, run, artifact in candidates:
            if artifact.id in tried:
                continue
            tried.add(artifact.id)
            try:
                data = download(repo, artifact)
            except InputError as error:
                damage = damage or str(error)
                search.pass_over(run.id, run.head_sha, "it is too large or does not match its digest")
                continue
            if data is None:
                search.pass_over(run.id, run.head_sha, "it has expired")
                continue
            place = f"an ancestor, {counted(distance, 'commit')} behind the base" if distance else "the base itself"
            source = TrustedText(f"{search.link(run.id, run.head_sha)}, {place}")
            try:
                record, result = unpack(data, f"The baseline of run {run.id}")
            except InputError as error:
                return Baseline(NoBaseline(str(error), unreadable=True), source, list(search.passed_over)[:10])
            if result is not None:
                return Baseline(result, source, list(search.passed_over)[:10], record.benchmark, run, distance)
    cause = damage or f"No trusted run on {branch} has a result for {sha[:7]} or its ancestors."
    return Baseline(NoBaseline(cause, unreadable=damage is not None), passed_over=list(search.passed_over)[:10])
