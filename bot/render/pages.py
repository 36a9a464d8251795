"""Self-contained HTML pages. Jinja escapes all text, and each page's policy forbids every request."""

from base64 import b64encode
from hashlib import sha256

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from bot.formats.base import ACTIONS
from bot.render.text import percent
from bot.templating.sandbox import builtin_template


def render_page(name: str, script: str = "", **variables: object) -> str:
    """Render the built-in template `name`, with the style sheet and the built-in file `script` inlined."""
    environment = Environment(
        loader=FunctionLoader(builtin_template),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, thousands="{:,}".format)
    code = builtin_template(script) if script else ""
    page = environment.get_template(name).render(
        style=Markup(builtin_template("page.css")),
        script=Markup(code),
        script_hash=b64encode(sha256(code.encode()).digest()).decode(),
        actions=ACTIONS,
        **variables,
    )
    return page.replace("##[", "##\u200b[")  # The page may be printed in a workflow's log.
