"""The comment. Whatever a template writes is shown as text, unless it is paretobot's own `TrustedText`."""

import re
from typing import Any, Final

from jinja2 import Undefined
from jinja2.runtime import BlockReference, Context, Macro
from msgspec import Struct
from msgspec.structs import asdict, replace

from bot.render.flips import MOST_LISTED
from bot.render.text import TrustedText, code_span, printable
from bot.render.view import Group, View
from bot.templating.sandbox import Sandbox

# GitHub takes 65,536 characters. Counting bytes is safe however it counts, and leaves room for the marker.
MAX_BYTES: Final = 65_000
_COMMENT: Final = "comment.md.j2"


class UserTemplate(Struct):
    path: str
    source: str


def _escape(value: object) -> object:
    if isinstance(value, TrustedText | int | float | Undefined):
        return value
    return "n/a" if value is None else code_span(str(value))


def _code_block(lines: list[str]) -> TrustedText:
    text = printable("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return TrustedText(f"{fence}\n{text}\n{fence}")


def _unbroken(text: str) -> str:
    return type(text)(text.replace(" ", "\u00a0"))


class Markdown(Sandbox):
    def __init__(self, *builtins: str) -> None:
        super().__init__(builtins, _escape)
        self.filters.update(safe=TrustedText, code_block=_code_block, unbroken=_unbroken)
        self.filters.update(thousands=lambda count: TrustedText(f"{count:,}"))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """What a macro or `super()` returns has been through the escaping once already."""
        result = super().call(context, function, *args, **kwargs)
        return TrustedText(result) if isinstance(function, Macro | BlockReference) else result


def render_builtin(name: str, **variables: object) -> str:
    markdown = Markdown(name, _COMMENT)
    return markdown.render(markdown.get_template(name), variables).strip() + "\n"


def _shorten(group: Group, length: int) -> Group:
    return replace(group, prs=group.prs[:length])


def render_comment(view: View, custom: UserTemplate | None = None) -> str:
    """Render within GitHub's size limit, by shortening the lists."""
    markdown = Markdown(_COMMENT)
    template = markdown.add(custom.path, custom.source) if custom else markdown.get_template(_COMMENT)
    for length in (MOST_LISTED, 25, 10, 3, 0):
        broken = _shorten(view.broken, length) if view.broken else None
        shorter = replace(view, broken=broken, folded=[_shorten(group, length) for group in view.folded])
        text = re.sub(r"\n{3,}", "\n\n", markdown.render(template, asdict(shorter))).strip() + "\n"
        if view.verdict not in text:
            text = f"**paretobot: {view.verdict}**\n\n{text}"
        if len(text.encode()) <= MAX_BYTES:
            return text
    return f"**paretobot: {view.verdict}**: {view.headline}\n\nThe template's output is over GitHub's size limit.\n"
