"""Jinja's sandbox, with errors that name the line. It sets no limit on time or memory: `limits.py` does that."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from traceback import walk_tb
from typing import Final

from jinja2 import FunctionLoader, StrictUndefined, Template, TemplateNotFound, TemplateSyntaxError, nodes
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from msgspec import Struct

from bot.errors import InputError

_MAX_CHARACTERS: Final = 4_000_000


class UserTemplate(Struct):
    """A template that a user wrote. `path` only names it in errors."""

    path: str
    source: str

    @property
    def name(self) -> str:
        """The path in a form that is never the name of a built-in template."""
        return self.path if "/" in self.path else f"./{self.path}"


def builtin_template(name: str) -> str:
    """Return the text of a file that ships in `templates/`."""
    return (files("bot.templates") / name).read_text(encoding="utf-8")


class Sandbox(ImmutableSandboxedEnvironment):
    """Holds the named built-in templates, and a user's template that may extend them."""

    def __init__(self, *builtins: str) -> None:
        self._builtins = builtins
        self._user_sources: dict[str, str] = {}
        super().__init__(
            loader=FunctionLoader(self._load_source),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            optimized=False,  # The optimizer computes constants while compiling, where an error has no line.
        )

    def find_source(self, name: str) -> str | None:
        """The text of the template with this name, or None if there is none."""
        return builtin_template(name) if name in self._builtins else self._user_sources.get(name)

    def _load_source(self, name: str) -> tuple[str, str, None] | None:
        source = self.find_source(name)
        return None if source is None else (source, name, None)

    def add(self, template: UserTemplate) -> Template:
        """Compile a user's template. Even that can run without end, so only the child process calls this."""
        self._user_sources[template.name] = template.source
        with _explaining_errors(template.name):
            self._check_block_names(self.parse(template.source, template.name, template.name))
            return self.get_template(template.name)

    def _check_block_names(self, tree: nodes.Template) -> None:
        """Refuse a block that the extended template lacks. Jinja would drop it without a word."""
        blocks = [node for node in tree.body if isinstance(node, nodes.Block)]
        for extends in tree.find_all(nodes.Extends):
            parent = extends.template
            if not isinstance(parent, nodes.Const) or parent.value not in self._builtins:
                continue
            known = self.get_template(parent.value).blocks
            for block in blocks:
                if block.name not in known:
                    message = f"there is no block {block.name!r}; the blocks are {', '.join(known)}"
                    raise TemplateSyntaxError(message, block.lineno)

    def render(self, template: Template, variables: Mapping[str, object]) -> str:
        parts = []
        size = 0
        with _explaining_errors(str(template.name)):
            for part in template.generate(variables):
                parts.append(part)
                size += len(part)
                if size > _MAX_CHARACTERS:
                    raise SecurityError(f"it wrote over {_MAX_CHARACTERS:,} characters")
        return "".join(parts)


@contextmanager
def _explaining_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A template can raise anything that Python can.
        if isinstance(error, TemplateSyntaxError) and error.name:  # The fault may be in an included file.
            name = error.name
        line = _line_of(error, name)
        if line is None:
            raise InputError(f"{name}: the template is broken: {_cause_of(error)}. Correct it.") from None
        raise InputError(f"{name}:{line}: the template is broken: {_cause_of(error)}. Correct that line.") from None


def _line_of(error: Exception, name: str) -> int | None:
    if isinstance(error, TemplateSyntaxError):
        return error.lineno
    lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == name]
    return lines[-1] if lines else None


def _cause_of(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "it needs too much memory"
    if isinstance(error, TemplateNotFound):
        return f"there is no template {str(error)[:500]}"
    return str(error)[:500].rstrip(".")
