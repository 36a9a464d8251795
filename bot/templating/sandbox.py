"""Runs users' Jinja templates, for comments and for prompts: sandboxed, bounded, and with errors that name the line."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.resources import files
from math import prod
from time import monotonic
from traceback import walk_tb
from typing import Any, Final

from jinja2 import FunctionLoader, StrictUndefined, Template, TemplateNotFound, TemplateSyntaxError, nodes
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from bot.errors import InputError

_MAX_CHARACTERS: Final = 4_000_000
_MAX_SECONDS: Final = 5
_deadline: Final[ContextVar[float]] = ContextVar("deadline")


def builtin_template(name: str) -> str:
    return (files("bot.templates") / name).read_text(encoding="utf-8")


class Sandbox(ImmutableSandboxedEnvironment):
    """Holds the user's template, if any, beside the built-in ones that it may extend."""

    intercepted_binops = frozenset({"*", "**"})

    def __init__(self, builtins: tuple[str, ...], finalize: Callable[[Any], Any] | None = None) -> None:
        self._builtins = builtins
        self._sources: dict[str, str] = {}

        def load(name: str) -> tuple[str, str, None] | None:
            source = builtin_template(name) if name in builtins else self._sources.get(name)
            return None if source is None else (source, name, None)

        super().__init__(
            loader=FunctionLoader(load),
            undefined=StrictUndefined,
            finalize=finalize,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if monotonic() > _deadline.get():
            raise SecurityError(f"it ran for over {_MAX_SECONDS} s")
        return super().call(context, function, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        lengths = [len(side) for side in (left, right) if isinstance(side, str | list | tuple)]
        numbers = [abs(side) for side in (left, right) if isinstance(side, int)]
        if prod(lengths + numbers) > (1000 if operator == "**" else _MAX_CHARACTERS if lengths else 10**30):
            raise SecurityError(f"the result of {operator} is too large")
        return super().call_binop(context, operator, left, right)

    @contextmanager
    def _explaining(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A template can raise anything that Python can.
            lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == name]
            line = error.lineno if isinstance(error, TemplateSyntaxError) else lines[-1] if lines else 1
            cause = f"there is no template {error}" if isinstance(error, TemplateNotFound) else str(error).rstrip(".")
            raise InputError(f"{name}:{line}: the template is broken: {cause}. Correct that line.") from None

    def add(self, path: str, source: str) -> Template:
        """Compile a user's template."""
        name = f"./{path}" if "/" not in path else path  # Never the name of a built-in one.
        self._sources[name] = source
        with self._explaining(name):
            tree = self.parse(source, name, name)
            for parent in (node.template for node in tree.find_all(nodes.Extends)):
                if isinstance(parent, nodes.Const) and parent.value in self._builtins:
                    known = self.get_template(parent.value).blocks
                    for block in (node for node in tree.body if isinstance(node, nodes.Block)):
                        if block.name not in known:  # Jinja would drop it without a word.
                            raise TemplateSyntaxError(f"no block {block.name!r}; use {', '.join(known)}", block.lineno)
            return self.get_template(name)

    def render(self, template: Template, variables: Mapping[str, object]) -> str:
        _deadline.set(monotonic() + _MAX_SECONDS)
        parts, size = [], 0
        with self._explaining(str(template.name)):
            for part in template.generate(variables):
                parts.append(part)
                if (size := size + len(part)) > _MAX_CHARACTERS:
                    raise SecurityError(f"it wrote over {_MAX_CHARACTERS:,} characters")
        return "".join(parts)
