"""The words for a baseline that was asked afresh, and is worse than the last one."""

from collections import Counter
from typing import Final

from msgspec.structs import replace

from bot.formats.result import Result
from bot.render.outcome.notes import write_notes
from bot.render.outcome.present import present
from bot.render.outcome.view import View
from bot.render.shared.context import RenderContext
from bot.render.shared.text import TrustedText, code_span, listed
from bot.scoring.compare.gate import Decision
from bot.scoring.compare.outcome import Compared

_MOST_MODELS_NAMED: Final = 3
_CONSEQUENCE: Final = (
    "This result is now the baseline and the standard, and older answers are not reused, so later PRs are not blamed. "
    "Next: check the model and whatever else the agent calls, and pin a version that did better."
)


def _served_models(result: Result) -> list[str]:
    """Return the models that gave the most answers, in order of name."""
    counts = Counter(pull.call.model for pull in result.every_pr() if pull.call and pull.call.model)
    return sorted(code_span(model) for model, _ in counts.most_common(_MOST_MODELS_NAMED))


def _on_served_model(outcome: Compared) -> list[str]:
    old, new = _served_models(outcome.baseline), _served_models(outcome.candidate)
    if not new or old == new:
        return []
    if not old:
        return [f"The served model is {listed(new)}. The last baseline did not record its own."]
    return [f"The served model changed from {listed(old)} to {listed(new)}."]


def present_fall(outcome: Compared, decision: Decision, context: RenderContext, *, fails: bool) -> View:
    """Show the comparison with the last baseline, without the advice that is meant for a PR's author."""
    notes = [TrustedText(note) for note in (*_on_served_model(outcome), _CONSEQUENCE)]
    return replace(
        present(outcome, decision, context),
        ruling=TrustedText("This run fails." if fails else ""),
        passes=not fails,
        notes=[*notes, *write_notes(outcome, None, context)],
    )


def describe_fall(outcome: Compared, view: View) -> str:
    """Say in one line what fell."""
    lead = f"Asked afresh, the agent would not pass its own gate: {view.summary}"
    return " ".join([lead, *view.reasons, *_on_served_model(outcome)])
