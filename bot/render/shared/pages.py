"""Self-contained HTML pages. Jinja escapes all text, and each page's policy forbids every request."""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape
from msgspec import json

from bot.formats.base import ACTIONS, REPORT_MARKER
from bot.render.shared.text import counted, display_name, percent
from bot.templating.sandbox import builtin_template

_LINK_TO_A_RUN = re.compile(r"\[(run \d+)\]\((https?://[^\s)]+)\)")
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")


def as_script_data(value: object) -> Markup:
    """Return JSON that cannot end the script element that holds it."""
    return Markup(json.encode(value).decode().replace("<", "\\u003c"))


def _with_code_spans(sentence: str) -> Markup:
    """Escape a sentence that the comment shows too, and set what it has between backticks as code."""
    return Markup(_CODE_SPAN.sub(r"<code>\2</code>", str(escape(sentence))))


def _with_run_links(sentence: str) -> Markup:
    """Escape a sentence that holds no outside text, and turn its Markdown links to workflow runs into links."""
    return Markup(_LINK_TO_A_RUN.sub(r'<a href="\2">\1</a>', str(escape(sentence))))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(builtin_template),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=percent, counted=counted, thousands="{:,}".format, prose=_with_code_spans, run_links=_with_run_links
    )
    environment.filters.update(display_name=display_name)
    return environment


def render_page(name: str, scripts: Sequence[str] = (), **variables: object) -> str:
    """Render the built-in template `name`, with the style sheet and the built-in `scripts` inlined."""
    code = "\n".join(builtin_template(script) for script in scripts)
    template = _environment().get_template(name)
    page = template.render(
        marker=Markup(REPORT_MARKER),
        style=Markup(builtin_template("page.css")),
        script=Markup(code),
        script_hash=b64encode(sha256(code.encode()).digest()).decode(),
        actions=ACTIONS,
        **variables,
    )
    return page.replace("##[", "##\u200b[")  # The page may be printed in a workflow's log.
