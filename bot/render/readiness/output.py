"""An action's readiness in the terminal, and as a page."""

from collections.abc import Iterator
from typing import Final

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from bot.render.outcome.terminal import draw
from bot.render.readiness.view import ReadinessView
from bot.render.shared.pages import render_page

_MOST_LISTED: Final = 10


def _wrong_pulls(view: ReadinessView) -> Iterator[RenderableType]:
    yield Text(f"\n{view.wrong_heading}{':' if view.wrong else '.'}", "bold")
    for pull in view.wrong[:_MOST_LISTED]:
        yield Padding(Text(f"{pull.id} {pull.title}", no_wrap=True, overflow="ellipsis"), (0, 0, 0, 2))
        confidence = f"; confidence {pull.confidence}" if pull.confidence else ""
        yield Padding(Text(pull.outcome + confidence, "dim"), (0, 0, 0, 4))
    if len(view.wrong) > _MOST_LISTED:
        yield f"  And {len(view.wrong) - _MOST_LISTED:,} more. --format html and --format json list them all."


def render_readiness_text(view: ReadinessView) -> str:
    style = "bold green" if view.is_ready else "bold red"
    parts: list[RenderableType] = [Text.assemble((view.answer, style), f": {view.summary}"), ""]
    parts += view.reasons
    parts += [f"{name}: {value}" for name, value in view.figures]
    parts += ["", *view.notes]
    if view.wrong_heading:
        parts += _wrong_pulls(view)
    return draw(parts)


def render_readiness_page(view: ReadinessView) -> str:
    """Another page can embed the same content with the `readiness_section` macro of readiness-section.html.j2."""
    return render_page("readiness.html.j2", title=view.title, view=view)
