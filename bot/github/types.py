"""The parts of GitHub's REST objects that paretobot reads. Webhook and workflow payloads share them."""

from datetime import UTC, datetime
from posixpath import basename

from msgspec import Raw, Struct


class User(Struct):
    login: str
    type: str = "User"


class Repo(Struct):
    id: int
    full_name: str = ""
    default_branch: str = ""
    html_url: str = ""
    private: bool = False


class Ref(Struct):
    ref: str
    sha: str
    repo: Repo | None = None


def _differ(first: Repo | None, second: Repo | None) -> bool:
    """GitHub gives null for a deleted fork, so a missing repository counts as another one."""
    return first is None or second is None or first.id != second.id


class PullRequest(Struct):
    number: int
    head: Ref
    base: Ref
    state: str = "open"
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None

    @property
    def is_fork(self) -> bool:
        return _differ(self.head.repo, self.base.repo)


class Run(Struct):
    id: int
    event: str
    head_sha: str
    head_branch: str | None = None
    path: str = ""
    status: str | None = None
    conclusion: str | None = None
    run_attempt: int = 1
    created_at: datetime | None = None
    repository: Repo | None = None
    head_repository: Repo | None = None

    @property
    def workflow_path(self) -> str:
        return self.path.partition("@")[0]

    @property
    def workflow_file(self) -> str:
        return basename(self.workflow_path)

    @property
    def is_fork(self) -> bool:
        return _differ(self.head_repository, self.repository)


class RunOfArtifact(Struct):
    id: int
    head_branch: str | None = None
    head_sha: str = ""
    repository_id: int | None = None
    head_repository_id: int | None = None


class Artifact(Struct):
    id: int
    name: str
    size_in_bytes: int
    expired: bool
    digest: str | None = None
    workflow_run: RunOfArtifact | None = None
    created_at: datetime | None = None
    expires_at: datetime | None = None

    @property
    def recency(self) -> tuple[datetime, int]:
        """A key that sorts the oldest first. The id only breaks ties, as a later attempt's can be the lower."""
        return self.created_at or datetime.min.replace(tzinfo=UTC), self.id


class Issue(Struct):
    """Only a pull request has `pull_request`."""

    number: int
    pull_request: dict[str, Raw] | None = None


class Comment(Struct):
    id: int
    html_url: str = ""
    body: str | None = None
    user: User | None = None
    created_at: datetime | None = None


class Sha(Struct):
    sha: str
