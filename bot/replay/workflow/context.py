"""The parts of the `github` context, and the variables that go with them, which act leaves out."""

from collections.abc import Mapping
from typing import Any, Final

from bot.replay.workflow.expressions import quote


def missing_paths(workflow_path: str) -> dict[str, str]:
    """Return an expression for each path of a context that act lacks or gets wrong."""
    return {
        "github.triggering_actor": "github.actor",
        "github.actor_id": "format('{0}', github.event.sender.id)",
        "github.repository_id": "format('{0}', github.event.repository.id)",
        "github.repository_owner_id": "format('{0}', github.event.repository.owner.id)",
        "github.repositoryurl": "format('git://github.com/{0}.git', github.repository)",
        "github.workflow_ref": f"format('{{0}}/{{1}}@{{2}}', github.repository, {quote(workflow_path)}, github.ref)",
        "github.workflow_sha": "github.sha",
        "github.ref_protected": "false",
        "github.secret_source": "'Actions'",
        "runner.environment": "'github-hosted'",
        "env.act": "''",  # Some workflows leave steps out when act runs them.
    }


# GitHub sets a variable for each of these paths, with the path as its name.
_WITH_VARIABLE: Final = (
    *("github.triggering_actor", "github.actor_id", "github.repository_id", "github.repository_owner_id"),
    *("github.workflow_ref", "github.workflow_sha", "github.ref_protected", "runner.environment"),
)
MISSING_VARIABLES: Final = {path.upper().replace(".", "_"): f"${{{{ {path} }}}}" for path in _WITH_VARIABLE}


def without_expressions(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Return the event with an invisible word joiner inside each `${{`, so that act takes none for an expression."""

    def defuse(value: object) -> object:
        if isinstance(value, dict):
            return without_expressions(value)
        if isinstance(value, list):
            return list(map(defuse, value))
        return value.replace("${{", "$\N{WORD JOINER}{{") if isinstance(value, str) else value

    return {key: defuse(value) for key, value in payload.items()}
