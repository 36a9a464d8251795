"""What only the caller knows about an outcome, as data and in words: whose it is, and where its results came from."""

import shlex
from pathlib import Path

from msgspec import Struct

from bot.formats.config import Automation
from bot.render.shared.text import TrustedText, counted
from bot.scoring.automation.promise import Promise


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
    can_rerun_jobs: bool = True
    changes_automation: bool = False


class RenderContext(Struct, kw_only=True):
    """`check` is None outside GitHub, where `command` is the command line that gave the outcome.

    `reveal` lists the held-out PRs like the others. Only a local command's `--reveal` sets it.
    `is_try` is for `eval`, whose newest result is the next one's baseline.
    `file_names` are those of the baseline and the candidate, where the user gave both.
    `explain_arguments` follow the PR in a `paretobot explain` that shows these answers.
    `automation` is the candidate's `[automate]`.
    `promises` are those of `[automate]` that the reader should hear of.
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
    explain_arguments: list[str] = []
    automation: Automation | None = None
    promises: list[Promise] = []

    @property
    def is_baseline_older_than_base(self) -> bool:
        return bool(self.check and self.check.baseline_run and self.check.baseline_run.distance)


def arguments_to_explain(benchmark: Path, *answers: Path) -> list[str]:
    options = [] if benchmark == Path(".paretobot") else ["--benchmark", str(benchmark)]
    return [*map(str, answers), *options]


def _run_url(context: RenderContext, check: CheckContext, run_id: int) -> str:
    return f"{context.server_url}/{check.repo}/actions/runs/{run_id}"


def _link(context: RenderContext, check: CheckContext, run: RunOnCommit) -> str:
    return f"[run {run.run_id}]({_run_url(context, check, run.run_id)}) on {run.sha[:7]}"


def describe_baseline(context: RenderContext) -> TrustedText:
    """Name the baseline's run, its commit and its distance from the base. Empty where that is not known."""
    check = context.check
    if context.is_baseline_from_file:
        return TrustedText("the file in the baseline input" if check else "the file that was given")
    if check is None or check.baseline_run is None:
        return TrustedText()
    distance = check.baseline_run.distance
    place = f"an ancestor, {counted(distance, 'commit')} behind the base" if distance else "the base itself"
    return TrustedText(f"{_link(context, check, check.baseline_run.run)}, {place}")


def describe_passed_over(context: RenderContext) -> list[TrustedText]:
    check = context.check
    if check is None:
        return []
    return [TrustedText(f"{_link(context, check, one.run)}: {one.why}") for one in check.passed_over]


def report_url(context: RenderContext) -> TrustedText:
    """Link to the run's artifacts. A fork wrote its own, so the report in them is not ours to vouch for."""
    check = context.check
    if check is None or context.is_self_reported:
        return TrustedText()
    return TrustedText(f"{_run_url(context, check, check.run_id)}#artifacts")


def commands_to_reproduce(context: RenderContext) -> list[str]:
    """Return the commands that give this verdict on the reader's own machine."""
    check = context.check
    if check is None:
        return [shlex.join(context.command)] if context.command else []
    if check.baseline_run is None or context.is_self_reported:
        return []
    host = context.server_url.partition("://")[2]
    repo = check.repo if host == "github.com" else f"{host}/{check.repo}"
    baseline = check.baseline_run
    compare = ["paretobot compare baseline/result.json candidate/result.json"]
    if check.changes_automation:
        compare = [
            f"git show {shlex.quote(f'origin/{check.base_branch}:paretobot.toml')} > baseline/paretobot.toml",
            f"{compare[0]} --config baseline/paretobot.toml --candidate-config paretobot.toml",
        ]
    return [
        f"gh run download {baseline.run.run_id} -R {repo} -n {baseline.artifact_name} -D baseline",
        f"gh run download {check.run_id} -R {repo} -n {check.artifact_name} -D candidate",
        *compare,
    ]
