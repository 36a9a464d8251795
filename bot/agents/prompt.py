"""What a model is told: the user's prompt, filled in with a task, and the shape of the reply."""

from pathlib import Path
from typing import Final

from bot.agents.base import TaskData
from bot.formats.base import ACTIONS
from bot.storage.disk import read_text
from bot.templating.sandbox import Sandbox, builtin_template

DEFAULT_PROMPT: Final = "prompt.md.j2"
INSTRUCTION: Final = (
    'Reply with one JSON object and nothing else. It has two keys. "reason" is one sentence of yours. '
    f'"action" is one of {", ".join(ACTIONS)} or abstain.'
)
REPLY_SCHEMA: Final = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "action": {"type": "string", "enum": [*ACTIONS, "abstain"]}},
    "required": ["reason", "action"],
    "additionalProperties": False,
}


class Prompt:
    """The template in the file, or without one the built-in prompt."""

    def __init__(self, prompt: Path | None) -> None:
        self.source = read_text(prompt) if prompt else builtin_template(DEFAULT_PROMPT)
        self._sandbox = Sandbox(())
        self._template = self._sandbox.add(str(prompt or DEFAULT_PROMPT), self.source)

    def render(self, task: TaskData) -> str:
        variables = {"change": None, **task}
        return self._sandbox.render(self._template, {**variables, "task": variables})
