"""What a model is told: the user's prompt, filled in with a task, and the shape of the reply."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Final

from bot.agents.base import TaskData
from bot.formats.base import ACTIONS
from bot.formats.snapshot import Task
from bot.storage.disk import read_text
from bot.templating.includes import COMPUTED_NAME, SourceSandbox
from bot.templating.limits import render_user_template
from bot.templating.sandbox import Sandbox, UserTemplate

DEFAULT_PROMPT: Final = "prompt.md.j2"
INSTRUCTION: Final = (
    'Reply with one JSON object and nothing else. It has four keys. "reason" is one sentence of yours. '
    f'"action" is one of {", ".join(ACTIONS)} or abstain. '
    '"labels" is null, unless the prompt asks for labels: then it is a list of their names. '
    '"confidence" is null, unless the prompt asks for it: then it is a number from 0 to 1.'
)
_ASKS_FOR_LABELS: Final = re.compile(
    r"""
    availableLabels
    # The reply's key in quotes, which may be escaped. `task["labels"]` only shows the labels that a PR already has.
    | (?<!\[)["']labels\\?["'] | `labels`
    | (?i: \b(?:give|suggest|choose|pick|select|propose|predict|assign|apply|add|return)\b [^.:{\n]{0,60} \blabels\b )
    """,
    re.VERBOSE,
)


class Prompt:
    """The template in the file, or without one the built-in prompt.

    `prepare` sets `source` to the user's template and the files that it includes. `asks_for_labels` goes by that, so
    no PR's text can change it.
    """

    def __init__(self, prompt: Path | None) -> None:
        self._user_template = UserTemplate(str(prompt), read_text(prompt)) if prompt else None
        self.asks_for_labels = True
        self.source = ""
        self._texts: dict[str, str] = {}

    def prepare(self, tasks: Sequence[TaskData], benchmark: Sequence[Path]) -> None:
        """Render the prompts of a whole run at once, because a user's template needs a process of its own."""
        variable_sets = [_variables(task) for task in tasks]
        if template := self._user_template:
            folders = [Path(template.path).parent, Path.cwd()]
            make_sandbox = partial(SourceSandbox, folders, benchmark)
            *texts, source = render_user_template(template, [*variable_sets, {}], make_sandbox)
            self.source = source
            # In doubt labels count: a model that was not asked is told to give none, and a dropped label hides a loss.
            self.asks_for_labels = COMPUTED_NAME in source or bool(_ASKS_FOR_LABELS.search(source))
        else:
            sandbox = Sandbox(DEFAULT_PROMPT)
            default = sandbox.get_template(DEFAULT_PROMPT)
            texts = [sandbox.render(default, variables) for variables in variable_sets]
        self._texts = {task["workUnitId"]: text for task, text in zip(tasks, texts, strict=True)}

    def unlisted_includes(self) -> list[Path]:
        """Return the template's folder if it computes the name of a file to include, as `source` lacks that file."""
        template = self._user_template
        return [Path(template.path).parent] if template and COMPUTED_NAME in self.source else []

    def text_for(self, task: TaskData) -> str:
        """The prompt for one of the tasks that were prepared."""
        return self._texts[task["workUnitId"]]


def _variables(task: TaskData) -> dict[str, object]:
    """A field that the benchmark lacks is none."""
    fields = {"change": None, "availableLabels": [], **task}
    # `task` is not padded further, so a prompt that prints all of it keeps its text, and with that its cached answers.
    return {**dict.fromkeys(Task.__struct_encode_fields__), **fields, "task": fields}
