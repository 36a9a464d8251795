"""The sandbox for a prompt, which may include the user's own files."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from jinja2 import Template, meta
from jinja2.exceptions import SecurityError, TemplateError

from bot.errors import InputError
from bot.storage.disk import read_text
from bot.storage.kinds import identify_file
from bot.templating.sandbox import Sandbox

_TEMPLATE_SUFFIXES: Final = (".j2", ".jinja", ".jinja2")
COMPUTED_NAME: Final = "<a file whose name is computed>"


def _may_hold_secrets(part: str) -> bool:
    return part.lower() in (".git", ".env") or part.lower().startswith(".env.")


class IncludingSandbox(Sandbox):
    """Finds a file in the first of `folders` that has it. Nothing at or below the `benchmark` paths can be included."""

    def __init__(self, folders: Sequence[Path], benchmark: Sequence[Path]) -> None:
        super().__init__()
        self._folders = [folder.resolve() for folder in folders]
        self._benchmark = [path.resolve() for path in benchmark]

    def find_source(self, name: str) -> str | None:
        source = super().find_source(name)
        if source is not None:
            return source
        for folder in self._folders:
            path = (folder / name).resolve()
            if path.is_file():
                self._check(name, path)
                text = read_text(path)
                # Any other file becomes one string literal, so that braces in it stay text.
                return (
                    text if name.endswith(_TEMPLATE_SUFFIXES) else f"{{{{ {json.dumps(text, ensure_ascii=False)} }}}}"
                )
        return None

    def _check(self, name: str, path: Path) -> None:
        if not any(path.is_relative_to(folder) for folder in self._folders):
            raise SecurityError(f"{name} cannot be included, as it is outside the prompt's and the working directory")
        if any(_may_hold_secrets(part) for part in path.parts):
            raise SecurityError(f"{name} cannot be included, as .git and .env may hold secrets")
        is_benchmark = any(path.is_relative_to(part) for part in self._benchmark)
        if is_benchmark or identify_file(path).kind in ("snapshot", "truth", "history", "result", "report"):
            raise SecurityError(f"{name} cannot be included, as a benchmark or a result would give the answers away")


class SourceSandbox(IncludingSandbox):
    """Given no variables, renders a template as its source, so that one child process serves for both."""

    def render(self, template: Template, variables: Mapping[str, object]) -> str:
        return super().render(template, variables) if variables else self._whole_source(template)

    def _whole_source(self, template: Template) -> str:
        """The template's source and that of each file that it can include, in any branch, without comments.

        `COMPUTED_NAME` stands for a file whose name would depend on the variables.
        """
        names = [str(template.name)]
        parts = []
        for name in names:
            # A file that is broken or forbidden is reported by the real rendering, if that reaches it.
            with suppress(TemplateError, InputError):
                source = self.find_source(name) or ""
                parts.append("".join(text for _, kind, text in self.lex(source) if kind != "comment"))
                for included in meta.find_referenced_templates(self.parse(source)):
                    if included is None:
                        parts.append(COMPUTED_NAME)
                    elif included not in names:
                        names.append(included)
        return "\n".join(parts)
