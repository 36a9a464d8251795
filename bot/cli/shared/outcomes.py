"""How the commands show an outcome, and end on a gate that fails."""

from pathlib import Path

from bot.cli.shared.common import warn
from bot.formats.base import REPORT_MARKER
from bot.formats.comparison import FailOn
from bot.render.outcome.view import View
from bot.render.shared.context import RenderContext
from bot.render.shared.text import listed
from bot.scoring.compare.outcome import Outcome
from bot.scoring.gate.decision import Decision
from bot.storage.disk import read_text


def render_outcome(
    view: View, outcome: Outcome, format_: str, context: RenderContext, template: Path | None = None
) -> str:
    """Each format imports only its own library."""
    if format_ == "markdown":
        from bot.render.outcome.comment import render_comment
        from bot.templating.sandbox import UserTemplate

        return REPORT_MARKER + render_comment(
            view, UserTemplate(str(template), read_text(template)) if template else None
        )
    if format_ == "html":
        from bot.render.report.page import render_report

        return render_report(view, outcome, context)
    from bot.render.outcome.terminal import render_terminal

    return render_terminal(view)


def apply_gate(decision: Decision, fail_on: FailOn) -> None:
    """Exit with 1 if the gate fails."""
    if not decision.passes:
        warn(f"The gate (--fail-on {fail_on}) fails on {listed(list(decision.faults))}.")
        raise SystemExit(1)
