"""`run.json`: what an Action run says about itself in its artifact, beside `result.json`."""

import re
from hashlib import sha256
from typing import Annotated, Final, Literal

from msgspec import Meta

from bot.formats.base import Format, Id
from bot.formats.comparison import FailOn

BASELINE_PREFIX: Final = "paretobot-baseline-"
CANDIDATE_PREFIX: Final = "paretobot-result-"

# The slug of a run that failed before its proposals named the agent.
UNNAMED: Final = "_"

# Without secrets, a run may lack the key for its model, or the proposals that an earlier step was to write.
Unscored = Literal["error", "no_key", "no_proposals"]


class RunRecord(Format):
    """A run that has no result gives its `status` and `message`. `failed_run` says that this step exited non-zero.

    `epoch` is the id of the last run in which the base branch's agent, asked afresh, did worse or better, or else 0.
    Answers from an earlier epoch than a baseline's are void.
    """

    schema_version: Literal[1]
    agent_id: Id | None
    benchmark: str
    base_branch: str = ""
    base_sha: Annotated[str, Meta(pattern="^([0-9a-f]{40})?$", max_length=40)] = ""
    status: Literal["scored", Unscored] = "scored"
    message: str = ""
    failed_run: bool = False
    fail_on: FailOn | None = None
    epoch: int = 0


def name_in_attempt(artifact_name: str, attempt: int) -> str:
    """The name that a re-run gives its artifact when an earlier attempt holds the usual one. No slug has a dot."""
    return f"{artifact_name}.{attempt}"


def usual_name(artifact_name: str) -> str:
    """An artifact's name without the number of its attempt."""
    return re.sub(r"\.[0-9]+$", "", artifact_name)


def slug(agent_id: str | None) -> str:
    """A name for the agent that is safe in an artifact name, a path and an HTML comment. No two ids share one."""
    if agent_id is None:
        return UNNAMED
    plain = re.sub("[^a-z0-9]+", "-", agent_id.lower())[:60].strip("-")
    return plain if plain == agent_id else f"{plain}_{sha256(agent_id.encode()).hexdigest()[:8]}"
