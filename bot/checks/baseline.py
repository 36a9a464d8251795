"""Finds the baseline: the trusted result of the tested base commit, else of its nearest ancestor that has one."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from posixpath import basename
from typing import Final

from msgspec import Struct

from bot.errors import InputError
from bot.formats.result import Answered, Result, Standard
from bot.formats.run import BASELINE_PREFIX, RunRecord
from bot.github.artifacts import download
from bot.github.repository import Repository
from bot.github.types import Artifact, Run
from bot.render.shared.context import BaselineRun, PassedOver, RunOnCommit
from bot.scoring.compare.outcome import NoBaseline
from bot.scoring.matching import silent_share
from bot.storage.bundle import unpack, unpack_standard

MAX_DISTANCE: Final = 1000
# A result in which the share of PRs without an entry rose by more than this is taken for an agent that died.
MAX_RISE_IN_SILENCE: Final = 0.2
_BASELINE_EVENTS: Final = ("push", "schedule", "workflow_dispatch")
_USUAL_WORKFLOW: Final = "paretobot.yml"
_RUNS_TRIED_DIRECTLY: Final = 3
_MOST_PASSED_OVER: Final = 10
_EXPIRED: Final = "it has expired"
VOID_ANSWERS: Final = (
    "The base branch's agent has drifted since this commit's answers were given, so they cannot be compared with its "
    "baseline. Choose Re-run all jobs, or push a commit."
)


class Baseline(Struct):
    """`benchmark` is the path that the baseline's run scored against.

    `standard` is None where the result is its own standard. `epoch` is that of the baseline's `RunRecord`.
    """

    found: Result | NoBaseline
    source: BaselineRun | None = None
    passed_over: list[PassedOver] = []
    benchmark: str | None = None
    is_from_file: bool = False
    standard: Standard | None = None
    epoch: int = 0

    @property
    def answers(self) -> list[Answered]:
        return self.found.every_pr() if isinstance(self.found, Result) else []

    def voids(self, record: RunRecord) -> bool:
        """Say whether a run's answers are from before the agent drifted, and so cannot be compared with these."""
        return record.epoch < self.epoch

    @property
    def is_of_the_base_itself(self) -> bool:
        return isinstance(self.found, Result) and self.source is not None and self.source.distance == 0


class _Candidate(Struct):
    """An artifact of a trusted run, `distance` commits behind the base."""

    distance: int
    run: Run
    artifact: Artifact


def untrusted_reason(run: Run, branch: str) -> str | None:
    """Say why this run cannot make a baseline for the branch. A fork can call its branch and its artifact anything."""
    if run.is_fork:
        return "it ran a fork's code"
    if run.event not in _BASELINE_EVENTS or run.path.startswith("dynamic/"):
        return "it was not a push, schedule or manual run of a workflow file"
    if run.head_branch != branch:
        return "it ran on another branch"
    return None


class _Search:
    """Walks from the base to its ancestors, and remembers what it passed over on the way."""

    def __init__(self, repo: Repository, slug: str, branch: str, base_sha: str) -> None:
        self._repo = repo
        self._name = BASELINE_PREFIX + slug
        self._branch = branch
        self._base_sha = base_sha
        self._passed_over: list[PassedOver] = []
        self._damage: str | None = None

    def _pass_over(self, run_id: int, sha: str, why: str) -> None:
        entry = PassedOver(RunOnCommit(run_id, sha), why)
        if entry not in self._passed_over and len(self._passed_over) < _MOST_PASSED_OVER:
            self._passed_over.append(entry)

    def _is_trusted(self, run: Run) -> bool:
        why = untrusted_reason(run, self._branch)
        if why:
            self._pass_over(run.id, run.head_sha, why)
        return why is None

    def _at_base(self, workflow_file: str) -> Iterator[_Candidate]:
        """Try the usual case, that this workflow ran on the base. It takes two requests, however many runs exist."""
        trusted = []
        for run in self._repo.newest_runs(self._base_sha, self._branch):
            # The weekly workflow is a file of its own, which calls this one.
            is_ours = run.workflow_file == workflow_file or (run.event == "schedule" and "paretobot" in run.path)
            if is_ours and self._is_trusted(run):
                trusted.append(run)
        for run in trusted[:_RUNS_TRIED_DIRECTLY]:
            for artifact in self._repo.artifacts_of(run, self._name):
                yield _Candidate(0, run, artifact)

    def _branch_with_baselines(self, artifacts: list[Artifact]) -> str:
        """A branch that makes no baselines, such as another PR's, uses those of the default branch."""
        branches = {artifact.workflow_run.head_branch for artifact in artifacts if artifact.workflow_run}
        return self._repo.default_branch() if branches and self._branch not in branches else self._branch

    def _in_ancestry(self) -> Iterator[_Candidate]:
        named = self._repo.artifacts(name=self._name)
        self._branch = self._branch_with_baselines(named)
        by_sha: dict[str, list[tuple[int, Artifact]]] = defaultdict(list)
        for artifact in named:
            made_by = artifact.workflow_run
            if made_by and made_by.head_branch == self._branch:
                by_sha[made_by.head_sha].append((made_by.id, artifact))
        if not by_sha:
            return
        for distance, sha in enumerate(islice(self._repo.log(self._base_sha), MAX_DISTANCE + 1)):
            for run_id, artifact in by_sha.pop(sha, ()):
                if artifact.expired:
                    self._pass_over(run_id, sha, _EXPIRED)
                    continue
                run = self._repo.run(run_id)
                if self._is_trusted(run):
                    for attempt in self._repo.in_every_attempt(run, artifact):
                        yield _Candidate(distance, run, attempt)
            if not by_sha:
                return
        for sha, artifacts in islice(by_sha.items(), 3):
            run_id, _ = artifacts[0]
            self._pass_over(run_id, sha, "its commit is not the base or a near ancestor")

    def _open(self, candidate: _Candidate) -> Baseline | None:
        """Return the candidate's baseline, or None where the search should go on."""
        run = candidate.run
        try:
            data = download(self._repo, candidate.artifact)
        except InputError as error:
            self._damage = self._damage or str(error)
            self._pass_over(run.id, run.head_sha, "it is too large or does not match its digest")
            return None
        if data is None:
            self._pass_over(run.id, run.head_sha, _EXPIRED)
            return None
        source = BaselineRun(RunOnCommit(run.id, run.head_sha), candidate.distance, candidate.artifact.name)
        name = f"The baseline of run {run.id}"
        try:
            record, result = unpack(data, name)
            standard = unpack_standard(data, name)
        except InputError as error:
            return Baseline(NoBaseline(str(error), is_unreadable=True), source, self._passed_over)
        if result is None:
            return None
        may_have_died = run.conclusion in ("failure", "cancelled", "timed_out") and not record.failed_run
        if may_have_died and silent_share(result) > MAX_RISE_IN_SILENCE:
            self._pass_over(run.id, run.head_sha, "its run did not succeed, and left many PRs without an answer")
            return None
        return Baseline(result, source, self._passed_over, record.benchmark, standard=standard, epoch=record.epoch)

    def find(self, workflow_file: str) -> Baseline:
        tried = set()
        for candidate in chain(self._at_base(workflow_file), self._in_ancestry()):
            if candidate.artifact.id not in tried:
                tried.add(candidate.artifact.id)
                if baseline := self._open(candidate):
                    return baseline
        if self._damage:
            return Baseline(NoBaseline(self._damage, is_unreadable=True), passed_over=self._passed_over)
        cause = f"No trusted run on {self._branch} has this agent's result for {self._base_sha[:7]} or its ancestors."
        if any(entry.why == _EXPIRED for entry in self._passed_over):
            cause = f"The baseline on {self._branch} has expired."
        return Baseline(NoBaseline(cause), passed_over=self._passed_over)


def find_baseline(repo: Repository, slug: str, branch: str, base_sha: str, workflow_file: str = "") -> Baseline:
    """Find the agent's baseline. An outage raises GitHubError, so it is never taken for the lack of a baseline."""
    return _Search(repo, slug, branch, base_sha).find(workflow_file)


def find_current_baseline(repo: Repository, slug: str) -> tuple[Baseline, bool]:
    """Find the default branch's newest baseline, and say whether a run is making a newer one."""
    branch = repo.default_branch()
    head = next(repo.log(branch))
    # The runs are listed first, so that one which ends in between is seen either as under way or by its baseline.
    runs = repo.newest_runs(head, branch)
    unfinished = {run.workflow_path for run in runs if run.status != "completed" and not untrusted_reason(run, branch)}
    baseline = find_baseline(repo, slug, branch, head, _USUAL_WORKFLOW)
    if any(basename(path).startswith("paretobot") for path in unfinished):
        return baseline, True
    source = baseline.source
    return baseline, bool(unfinished and source and repo.run(source.run.run_id).workflow_path in unfinished)
