"""The text that names an agent, as in `--agent`, parsed once."""

from enum import Enum

from msgspec import Struct


class AgentKind(Enum):
    BUILTIN = "builtin"
    PYTHON = "python"
    MODEL = "openai"
    SERVICE = "https"
    COMMAND = "command"
    GITHUB = "github"
    WORKFLOW = "workflow"


class AgentName(Struct, frozen=True):
    """`text` is what the user wrote. `target` is what follows the prefix, or a command's whole line."""

    text: str
    kind: AgentKind
    target: str

    @property
    def runs_users_code(self) -> bool:
        """Whether the agent is the user's own code or service, which runs in a job of its own and not in the Action."""
        return self.kind in (AgentKind.PYTHON, AgentKind.SERVICE, AgentKind.COMMAND) or self.is_replayed

    @property
    def is_replayed(self) -> bool:
        """Whether the agent calls GitHub itself, which is then replayed for it."""
        return self.kind in (AgentKind.GITHUB, AgentKind.WORKFLOW)


def parse_agent_name(text: str) -> AgentName:
    """Read a URL, or a kind and its target, as in openai:MODEL or workflow:FILE. All else is a command."""
    if text.lower().startswith(("https://", "http://")):
        return AgentName(text, AgentKind.SERVICE, text)
    prefix, _, target = text.partition(":")
    for kind in (AgentKind.BUILTIN, AgentKind.PYTHON, AgentKind.MODEL, AgentKind.GITHUB, AgentKind.WORKFLOW):
        if prefix == kind.value:
            return AgentName(text, kind, target)
    return AgentName(text, AgentKind.COMMAND, text)
