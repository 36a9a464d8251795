"""The policies by which admins say which events may start which workflows. Only an admin's token can read them."""

from fnmatch import fnmatchcase

from msgspec import Struct, field

from bot.github.repository import Repository


class _Paths(Struct):
    include: list[str] = []
    exclude: list[str] = []


class _Conditions(Struct):
    workflow_path: _Paths = field(default_factory=_Paths)


class _Parameters(Struct):
    allowed_events: list[str] = []


class _Rule(Struct):
    type: str
    parameters: _Parameters = field(default_factory=_Parameters)


class Policy(Struct):
    id: int
    name: str
    enforcement: str
    conditions: _Conditions | None = None
    rules: list[_Rule] = []

    def covers(self, workflow_path: str) -> bool:
        paths = (self.conditions or _Conditions()).workflow_path
        is_included = paths.include in ([], ["~ALL"]) or any(fnmatchcase(workflow_path, one) for one in paths.include)
        return is_included and not any(fnmatchcase(workflow_path, one) for one in paths.exclude)

    def allows(self, event: str) -> bool | None:
        """Return None if the policy has no rule about events."""
        rule = next((rule for rule in self.rules if rule.type == "restrict_action_events"), None)
        return event in rule.parameters.allowed_events if rule else None


def active_policies(repo: Repository) -> list[Policy]:
    """Return the repository's policies and those that it inherits. Each is read alone, as the list may lack rules."""
    path = f"{repo.path}/actions/policies"
    listed = repo.client.pages(path, Policy, "policies")
    return [repo.client.get(f"{path}/{policy.id}", Policy) for policy in listed if policy.enforcement == "active"]
