"""What only the caller knows about an outcome: whose it is, and where its two results came from."""

from msgspec import Struct


class RunOnCommit(Struct, frozen=True):
    run_id: int
    sha: str


class BaselineRun(Struct, frozen=True):
    """The run that made the baseline. Its commit lies `distance` commits behind the base that was tested."""

    run: RunOnCommit
    distance: int
    artifact_name: str


class PassedOver(Struct, frozen=True):
    """A run whose result was not used as the baseline. `why` is in paretobot's own words."""

    run: RunOnCommit
    why: str


class Acceptor(Struct):
    login: str
    reason: str


class BaseSetup(Struct, kw_only=True):
    """How paretobot is set up on the base. `baseline_branch` is where its baselines must be made."""

    is_set_up: bool
    baseline_branch: str
    has_manual_trigger: bool = False
    other_agent_ids: list[str] = []


class CheckContext(Struct, kw_only=True):
    """The pull request and the workflow run that an outcome belongs to."""

    repo: str
    number: int | None
    base_branch: str
    run_id: int
    workflow_file: str
    artifact_name: str
    baseline_run: BaselineRun | None = None
    passed_over: list[PassedOver] = []
    acceptors: list[Acceptor] = []
    setup: BaseSetup | None = None
    takes_commands: bool = True


class RenderContext(Struct, kw_only=True):
    """`check` is None outside GitHub, where `command` is the command line that gave the outcome.

    `reveal` lists the held-out PRs like the others. Only a local command's `--reveal` sets it.
    `is_try` is for `eval`, whose newest result is the next one's baseline.
    `file_names` are those of the baseline and the candidate, where the user gave both.
    """

    agent: str = ""
    server_url: str = ""
    head_sha: str = ""
    check: CheckContext | None = None
    command: list[str] = []
    is_baseline_from_file: bool = False
    is_self_reported: bool = False
    is_try: bool = False
    file_names: tuple[str, str] | None = None
    reveal: bool = False

    @property
    def is_baseline_older_than_base(self) -> bool:
        return bool(self.check and self.check.baseline_run and self.check.baseline_run.distance)
