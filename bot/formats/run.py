"""`run.json`: what an Action run says about itself in its artifact, beside `result.json`."""

import re
from hashlib import sha256
from typing import Annotated, Final, Literal

from msgspec import Meta

from bot.formats.base import Format, Id

BASELINE_PREFIX: Final = "paretobot-baseline-"
CANDIDATE_PREFIX: Final = "paretobot-result-"

Unscored = Literal["error", "not_evaluated"]


class RunRecord(Format):
    """A run that has no result gives its `status` and `message`."""

    schema_version: Literal[1]
    agent_id: Id
    benchmark: str
    base_branch: str = ""
    base_sha: Annotated[str, Meta(pattern="^([0-9a-f]{40})?$", max_length=40)] = ""
    status: Literal["scored", Unscored] = "scored"
    message: str = ""


def slug(agent_id: str) -> str:
    """A name for the agent that is safe in an artifact name, a path and an HTML comment. No two ids share one."""
    plain = re.sub("[^a-z0-9]+", "-", agent_id.lower())[:60].strip("-")
    return plain if plain == agent_id else f"{plain}_{sha256(agent_id.encode()).hexdigest()[:8]}"
