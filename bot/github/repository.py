"""Reading one repository: its pull requests, commits, files and workflow runs."""

from base64 import b64decode
from collections.abc import Iterator
from itertools import islice
from posixpath import normpath
from typing import Final
from urllib.parse import quote

from msgspec import Struct

from bot.errors import InputError, NotFoundError
from bot.formats.run import usual_name
from bot.github.client import Client
from bot.github.types import Artifact, PullRequest, Repo, Run, Sha
from bot.storage.disk import to_text

_MAX_FILES_OF_A_PULL: Final = 3000
_MAX_FILES_COMPARED: Final = 300


class _Commit(Struct):
    parents: list[Sha]


class _ChangedFile(Struct):
    filename: str
    previous_filename: str | None = None


class _Comparison(Struct):
    merge_base_commit: Sha
    files: list[_ChangedFile] = []


class _Content(Struct):
    encoding: str = ""
    content: str = ""


class _Entry(Struct):
    path: str
    type: str


class _Workflow(Struct):
    path: str
    state: str


class _Permission(Struct):
    permission: str


def _paths(files: list[_ChangedFile], most: int) -> list[str] | None:
    """Return the files' old and new paths, or None when GitHub's list may be cut short."""
    paths = [path for file in files for path in (file.filename, file.previous_filename) if path]
    return paths if len(files) < most else None


class Repository:
    def __init__(self, client: Client, name: str, server_url: str) -> None:
        self.client = client
        self.name = name
        self.server_url = server_url.rstrip("/")
        self.path = f"/repos/{name}"

    def run_url(self, run_id: int) -> str:
        return f"{self.server_url}/{self.name}/actions/runs/{run_id}"

    def default_branch(self) -> str:
        return self.client.get(self.path, Repo).default_branch

    def is_public(self) -> bool:
        return not self.client.get(self.path, Repo).private

    def pull(self, number: int) -> PullRequest:
        return self.client.get(f"{self.path}/pulls/{number}", PullRequest)

    def open_pulls(self, **filters: str) -> Iterator[PullRequest]:
        return self.client.pages(f"{self.path}/pulls", PullRequest, None, state="open", **filters)

    def pull_merged_as(self, sha: str) -> PullRequest | None:
        """Return the PR that this commit merged. For a PR that was rebased, that is the last of its commits."""
        pulls = self.client.pages(f"{self.path}/commits/{sha}/pulls", PullRequest)
        return next((pull for pull in pulls if pull.merged_at and pull.merge_commit_sha == sha), None)

    def changed_paths(self, number: int) -> list[str] | None:
        """Return the paths that the PR touches, or None when there are too many for GitHub to list."""
        return _paths(list(self.client.pages(f"{self.path}/pulls/{number}/files", _ChangedFile)), _MAX_FILES_OF_A_PULL)

    def paths_between(self, base: str, head: str) -> list[str] | None:
        """Return the paths that differ between two commits, or None when there are too many for GitHub to list."""
        found = self.client.get(f"{self.path}/compare/{base}...{head}", _Comparison, per_page=1)
        return _paths(found.files, _MAX_FILES_COMPARED)

    def parents(self, sha: str) -> list[str]:
        return [parent.sha for parent in self.client.get(f"{self.path}/git/commits/{sha}", _Commit).parents]

    def log(self, sha: str) -> Iterator[str]:
        """The commit and its ancestors, newest first."""
        return (commit.sha for commit in self.client.pages(f"{self.path}/commits", Sha, sha=sha))

    def merge_base(self, branch: str, sha: str) -> str:
        path = f"{self.path}/compare/{quote(branch)}...{sha}"
        return self.client.get(path, _Comparison, per_page=1).merge_base_commit.sha

    def contains(self, ref: str, sha: str) -> bool:
        """Say whether `sha` is the commit at `ref` or one of its ancestors. What GitHub does not know is neither."""
        try:
            return self.merge_base(ref, sha) == sha
        except NotFoundError:
            return False

    def read_file(self, path: str, ref: str = "") -> str | None:
        """Return the text of a file at `ref`, or else on the default branch. None means that there is no such file."""
        if normpath(path).startswith(("..", "/")):
            raise InputError(f"{path}: not inside the repository. Give a path from its root.")
        at_ref = {"ref": ref} if ref else {}
        try:
            found = self.client.get(f"{self.path}/contents/{quote(normpath(path))}", _Content, **at_ref)
        except NotFoundError:
            return None
        if found.encoding != "base64":
            raise InputError(f"{path}: not a file of at most 1 MiB on {ref or 'the default branch'}. Check the path.")
        return to_text(b64decode(found.content), path)

    def list_files(self, folder: str, ref: str) -> list[str]:
        """Return the paths of the files directly in a folder. A folder that does not exist holds none."""
        try:
            entries = self.client.get(f"{self.path}/contents/{quote(folder)}", list[_Entry], ref=ref)
        except NotFoundError:
            return []
        return [entry.path for entry in entries if entry.type == "file"]

    def can_write(self, login: str) -> bool:
        try:
            found = self.client.get(f"{self.path}/collaborators/{quote(login)}/permission", _Permission)
        except NotFoundError:
            return False
        return found.permission in ("admin", "write")

    def workflow_states(self) -> dict[str, str]:
        """Return the state of each workflow, such as `active` or `disabled_inactivity`, by its path."""
        workflows = self.client.pages(f"{self.path}/actions/workflows", _Workflow, "workflows")
        return {workflow.path: workflow.state for workflow in workflows}

    def run(self, run_id: int) -> Run:
        return self.client.get(f"{self.path}/actions/runs/{run_id}", Run)

    def runs(self, head_sha: str, workflow_file: str = "") -> list[Run]:
        """The runs on a commit, newest first."""
        scope = f"workflows/{quote(workflow_file)}/runs" if workflow_file else "runs"
        runs = self.client.pages(f"{self.path}/actions/{scope}", Run, "workflow_runs", head_sha=head_sha)
        return sorted((run for run in runs if run.head_sha == head_sha), key=lambda run: -run.id)

    def newest_runs(self, head_sha: str, branch: str) -> list[Run]:
        """Return the newest runs of all workflows on a branch's commit, as many as one request gives."""
        runs = self.client.pages(f"{self.path}/actions/runs", Run, "workflow_runs", head_sha=head_sha, branch=branch)
        found = [run for run in islice(runs, 100) if run.head_sha == head_sha and run.head_branch == branch]
        return sorted(found, key=lambda run: run.id, reverse=True)

    def all_artifacts(self) -> Iterator[Artifact]:
        """Yield the repository's artifacts in no particular order, and fetch them only as they are needed."""
        return self.client.pages(f"{self.path}/actions/artifacts", Artifact, "artifacts")

    def artifacts(self, *, run_id: int | None = None, name: str | None = None) -> list[Artifact]:
        """Newest first. GitHub promises no order, and a partial re-run leaves duplicates."""
        scope = f"runs/{run_id}/artifacts" if run_id else "artifacts"
        filters = {"name": name} if name else {}
        listed = self.client.pages(f"{self.path}/actions/{scope}", Artifact, "artifacts", **filters)
        found = [artifact for artifact in listed if name is None or artifact.name == name]
        return sorted(found, key=lambda artifact: artifact.recency, reverse=True)

    def artifacts_of(self, run: Run, name: str) -> list[Artifact]:
        """Return what any attempt of the run stored as this name, newest first."""
        if run.run_attempt == 1:
            return self.artifacts(run_id=run.id, name=name)
        return [artifact for artifact in self.artifacts(run_id=run.id) if usual_name(artifact.name) == name]

    def in_every_attempt(self, run: Run, artifact: Artifact) -> list[Artifact]:
        """Return an artifact that was found by its name, with those of the run's other attempts, newest first."""
        return [artifact] if run.run_attempt == 1 else self.artifacts_of(run, artifact.name)

    def rerun_failed_jobs(self, run_id: int) -> None:
        self.client.send("POST", f"{self.path}/actions/runs/{run_id}/rerun-failed-jobs", retry=False)
