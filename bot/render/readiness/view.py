"""A readiness as finished values, and its two displays."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from bot.render.shared.charts import Chart
from bot.render.shared.pages import render_page
from bot.render.shared.terminal import draw, table

_MOST_LISTED: Final = 10
_HOW_TO_SWITCH_ON: Final = (
    "To switch it on, put this table in `paretobot.toml`, in place of any `[automate]` that is there. "
    "An act's `since` is the day on which its automation starts."
)


class WrongPull(NamedTuple):
    id: str
    url: str
    title: str
    outcome: str
    confidence: str
    reason: str


class LabelRow(NamedTuple):
    name: str
    verdict: str
    given: str
    right: str
    held_out: str
    bound: str


_LABEL_COLUMNS: Final = LabelRow("Label", "Proven?", "Given", "Right", "Held out", "At least")


class ReadinessView(NamedTuple):
    """Every string is plain text. `figures` holds pairs of a name and a value."""

    title: str
    is_ready: bool
    summary: str
    reasons: list[str]
    notes: list[str]
    automate: str | None
    figures: Sequence[tuple[str, str]] = ()
    labels: Sequence[LabelRow] = ()
    wrong_heading: str = ""
    wrong: Sequence[WrongPull] = ()
    chart: Chart | None = None
    label_columns: LabelRow = _LABEL_COLUMNS
    how_to_switch_on: str = _HOW_TO_SWITCH_ON

    @property
    def answer(self) -> str:
        return "Yes" if self.is_ready else "No"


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
    if view.labels:
        parts.append(table(view.label_columns, view.labels, text_columns=2))
    parts += ["", *view.notes]
    if view.wrong_heading:
        parts += _wrong_pulls(view)
    if view.automate is None:
        return draw(parts)
    # The lines are not drawn, as TOML that is wrapped is no longer valid.
    return f"{draw([*parts, '', view.how_to_switch_on])}\n\n{view.automate}"


def render_readiness_page(view: ReadinessView) -> str:
    return render_page("readiness.html.j2", title=view.title, view=view)
