"""Markdown from templates. Whatever a template writes is shown as text, unless it is a `TrustedText`."""

from functools import cache
from typing import Any, Final

from jinja2 import Undefined
from jinja2.runtime import BlockReference, Context, Macro

from bot.render.shared.text import TrustedText, code_block, code_span, display_name
from bot.templating.sandbox import Sandbox

# GitHub takes 65,536 characters. Counting bytes is safe however it counts, and leaves room for the marker.
MAX_BYTES: Final = 65_000
COMMENT_TEMPLATE: Final = "comment.md.j2"


def _escape(value: object) -> object:
    if isinstance(value, TrustedText | int | float | Undefined):
        return value
    return "n/a" if value is None else code_span(str(value))


def _code_block(lines: list[str]) -> TrustedText:
    return TrustedText(code_block("\n".join(lines)))


def _unbroken(text: str) -> str:
    """Keep the text on one line of a table's cell. It stays as trusted as it was."""
    unbroken = text.replace(" ", "\u00a0")
    return TrustedText(unbroken) if isinstance(text, TrustedText) else unbroken


def _display_name(text: str) -> str:
    return display_name(text) if isinstance(text, TrustedText) else text


def _thousands(count: int) -> TrustedText:
    return TrustedText(f"{count:,}")


class MarkdownSandbox(Sandbox):
    def __init__(self, *builtins: str) -> None:
        super().__init__(*builtins)
        self.finalize = _escape
        self.filters.update(safe=TrustedText, code_block=_code_block, unbroken=_unbroken, thousands=_thousands)
        self.filters.update(display_name=_display_name)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Trust what a macro or `super()` returns, which has been through the escaping once already."""
        result = super().call(context, function, *args, **kwargs)
        return TrustedText(result) if isinstance(function, Macro | BlockReference) else result


@cache
def _sandbox_of(name: str) -> MarkdownSandbox:
    """A sandbox keeps what it has compiled, and compiling takes far longer than rendering."""
    return MarkdownSandbox(name, COMMENT_TEMPLATE)


def render_builtin(name: str, **variables: object) -> str:
    """Render one of the Markdown files in `templates/`."""
    sandbox = _sandbox_of(name)
    return sandbox.render(sandbox.get_template(name), variables).strip() + "\n"
