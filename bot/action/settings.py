"""The Action's inputs and the runner's variables, read once."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from posixpath import basename
from typing import Annotated, Final, Literal

import msgspec
from msgspec import Meta, Raw, Struct

from bot.errors import InputError
from bot.formats.base import Id
from bot.formats.comparison import FailOn
from bot.formats.price import MAX_USD
from bot.github.client import DEFAULT_API_URL
from bot.github.types import Comment, Issue, PullRequest, Repo, Run
from bot.storage.codec import decode, explain
from bot.storage.disk import read_bytes

# The runner itself reads these two from the `with:` of a container step.
_RUNNERS_OWN_INPUTS: Final = ("args", "entrypoint")


class DeclaredInputs(Struct, rename="kebab"):
    """The inputs that `action.yml` declares. An empty input is one that was not given."""

    proposals: str = ""
    agent_status: Literal["success", "failure", "cancelled", "skipped"] = "success"
    agent: str = ""
    prompt: str = ""
    settings: str = ""
    jobs: Annotated[int, Meta(ge=1, le=512)] | None = None
    repeats: Annotated[int, Meta(ge=1, le=99)] = 1
    max_cost: Annotated[float, Meta(gt=0, le=MAX_USD)] | None = None
    benchmark: str = ".paretobot"
    agent_id: Id | None = None
    baseline: str = ""
    fail_on: FailOn = "confirmed"
    stop_early: Literal["auto", "app", "never"] = "auto"
    comment: Literal["always", "changes", "never"] = "always"
    template: str = ""
    pr_number: Annotated[int, Meta(ge=1)] | None = None
    stage: Literal["sample", "rest"] | None = None
    github_token: str = ""


class Inputs(DeclaredInputs):
    """The inputs as read. One that was invalid has its default, and `problem` is the message that says so.

    The error is raised later, at a point where the run can post it in place of an earlier verdict.
    """

    problem: str = ""


class MergeGroup(Struct):
    head_sha: str
    head_ref: str
    base_sha: str
    base_ref: str


class Payload(Struct):
    """The parts of the event's payload that the Action uses."""

    action: str = ""
    repository: Repo | None = None
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    workflow_run: Run | None = None
    issue: Issue | None = None
    comment: Comment | None = None
    changes: dict[str, Raw] = {}


class Settings(Struct):
    inputs: Inputs
    event: str
    payload: Payload
    repo: str
    sha: str
    ref: str
    actor: str
    run_id: int
    attempt: int
    workflow_file: str
    action_repo: str
    api_url: str
    server_url: str
    workspace: Path
    results_url: str
    runtime_token: str
    temp: Path | None

    @property
    def branch(self) -> str:
        return self.ref.removeprefix("refs/heads/")

    @property
    def asks_afresh(self) -> bool:
        """Whether this is a scheduled or manual run, which does not take up the answers of other runs."""
        return self.event in ("schedule", "workflow_dispatch")

    @property
    def is_first_weekly_attempt(self) -> bool:
        """Whether this attempt has paid for every answer that it finds stored."""
        return self.event == "schedule" and self.attempt == 1


def describe_unknown_input(name: str) -> str | None:
    """Return the message for an input that the Action does not have, or None for one that it has."""
    known = DeclaredInputs.__struct_encode_fields__
    spelled = name.lower().replace("_", "-")
    if spelled in known or spelled in _RUNNERS_OWN_INPUTS:
        return None
    (nearest,) = get_close_matches(spelled, known, n=1, cutoff=0)
    return f"There is no input `{spelled}`; the nearest is `{nearest}`. Correct or remove it in the workflow."


def _given_inputs(env: Mapping[str, str]) -> dict[str, str]:
    given = {"github-token": env.get("GITHUB_TOKEN", "")}
    for name in DeclaredInputs.__struct_encode_fields__:
        variable = f"INPUT_{name.upper()}"
        # The runner keeps the hyphens in a name, but a shell can only write underscores.
        value = (env.get(variable) or env.get(variable.replace("-", "_"), "")).strip()
        if not value:
            continue
        if name in ("fail-on", "stop-early", "comment"):
            value = value.lower()
        elif name == "pr-number":
            value = value.removeprefix("#")
        given[name] = value
    return given


def read_inputs(env: Mapping[str, str]) -> Inputs:
    valid = {}
    problem = ""
    for variable in env:
        if variable.startswith("INPUT_"):
            problem = describe_unknown_input(variable.removeprefix("INPUT_")) or problem
    for name, value in _given_inputs(env).items():
        try:
            msgspec.convert({name: value}, DeclaredInputs, strict=False)
        except msgspec.ValidationError as error:
            problem = f"Bad input: {explain(error, b'')}. Correct it in the workflow; action.yml lists the values."
            if name == "pr-number":  # Without it, the run would do something else altogether.
                raise InputError(problem) from None
        else:
            valid[name] = value
    return msgspec.convert(valid | {"problem": problem}, Inputs, strict=False)


def _workflow_file(workflow_ref: str) -> str:
    """The `ci.yml` in `owner/name/.github/workflows/ci.yml@refs/heads/main`."""
    path, _, _ = workflow_ref.partition("@")
    return basename(path)


def read_settings(env: Mapping[str, str]) -> Settings:
    missing = [name for name in ("GITHUB_EVENT_NAME", "GITHUB_REPOSITORY", "GITHUB_SHA") if not env.get(name)]
    if missing:
        raise InputError(
            f"`paretobot action` runs only in a GitHub workflow, and this environment lacks {', '.join(missing)}. "
            "To score an agent elsewhere, use `paretobot score`."
        )
    payload = Payload()
    if path := env.get("GITHUB_EVENT_PATH"):
        payload = decode(read_bytes(Path(path)), Payload, path, "It must be the event's payload.")
    run_id = env.get("GITHUB_RUN_ID", "")
    attempt = env.get("GITHUB_RUN_ATTEMPT", "")
    return Settings(
        inputs=read_inputs(env),
        event=env["GITHUB_EVENT_NAME"],
        payload=payload,
        repo=env["GITHUB_REPOSITORY"],
        sha=env["GITHUB_SHA"],
        ref=env.get("GITHUB_REF", ""),
        actor=env.get("GITHUB_ACTOR", ""),
        run_id=int(run_id) if run_id.isdecimal() else 0,
        attempt=int(attempt) if attempt.isdecimal() else 1,
        workflow_file=_workflow_file(env.get("GITHUB_WORKFLOW_REF", "")),
        action_repo=env.get("GITHUB_ACTION_REPOSITORY", ""),
        api_url=env.get("GITHUB_API_URL") or DEFAULT_API_URL,
        server_url=env.get("GITHUB_SERVER_URL") or "https://github.com",
        workspace=Path(env.get("GITHUB_WORKSPACE") or ".").resolve(),
        results_url=env.get("ACTIONS_RESULTS_URL", ""),
        runtime_token=env.get("ACTIONS_RUNTIME_TOKEN", ""),
        temp=Path(env["RUNNER_TEMP"]) if env.get("RUNNER_TEMP") else None,
    )
