"""An action's readiness in words and figures."""

from collections.abc import Sequence
from typing import Final

from bot.formats.readiness import Closers, Mistake, Readiness
from bot.render.readiness.reasons import explain_no
from bot.render.readiness.view import ReadinessView, WrongPull
from bot.render.readiness.wording import (
    describe_benchmark,
    describe_deployment,
    rounded_down,
    show_confidence,
    show_goal,
    which_answers,
)
from bot.render.shared.charts import Chart, Marker, Series, percent_axis
from bot.render.shared.text import counted, name_rows, one_line, percent, pull_url

_LONGEST_REASON: Final = 2000
_FATES: Final = {"merged": "merged", "open": "still open", "closed": "closed", "unknown": "fate unknown", None: ""}


def _summary(found: Readiness) -> str:
    if found.why == "not_measurable":
        return "the precision of close cannot be measured, as closes have been automatic."
    if found.threshold is None:
        return f"{found.action} is not proven to be right {show_goal(found.goal)} of the time."
    if found.action == "merge":
        return (
            f"merge is right at least {show_goal(found.goal)} of the time {which_answers(found.threshold)}, "
            "with 95% confidence. Nothing merges unattended, so use it as advice to a maintainer."
        )
    return (
        f"{found.action} can be automated {which_answers(found.threshold)}. "
        f"It is then right at least {show_goal(found.goal)} of the time, with 95% confidence."
    )


def _figures(found: Readiness) -> list[tuple[str, str]]:
    if found.threshold is None or found.precision is None or found.bound is None:
        return []
    which = "held-out PRs" if found.held_out_alone else "PRs"
    figures = [
        ("Threshold", show_confidence(found.threshold) if found.threshold else "0 (every answer)"),
        ("Proven precision", f"at least {rounded_down(found.bound, found.goal)}"),
        ("Observed precision", rounded_down(found.precision, found.goal)),
        ("Automated", f"{percent(found.share)} of {which} ({found.automated:,})"),
    ]
    if found.held_out:
        figures.append(("On held-out PRs", f"{found.held_out.right:,} right of {found.held_out.judged:,}"))
    if found.control:
        figures.append(("On the control group", f"{found.control.right:,} right of {found.control.judged:,}"))
    if found.per_month is not None:
        monthly = f"about {found.per_month:,.0f}" if found.per_month >= 1 else "fewer than 1"
        figures.append(("PRs a month", monthly))
    return figures


def _who_closed(closers: Closers) -> str:
    right = closers.maintainers + closers.authors + closers.unrecorded
    note = f"Of {counted(right, 'right close')}, maintainers made {closers.maintainers:,}"
    if closers.authors:
        note += f" and the PRs' own authors {closers.authors:,}"
    if closers.unrecorded:
        note += (
            f". The other {closers.unrecorded:,} came from authors or after the horizon, "
            "and the benchmark does not record which"
        )
    return f"{note}."


def _notes(found: Readiness) -> list[str]:
    notes = [
        describe_benchmark(found),
        *describe_deployment(found.deployment, "Closes", is_ready=found.threshold is not None),
    ]
    if found.rests_on_earlier_proof:
        notes.append("The proof and the figures are from before that day. They stand until later PRs refute them.")
    elif found.deployment:
        notes.append("An automatic close that a person undid counts as wrong.")
    elif found.closed_automatically:
        notes.append(f"The precision leaves out {counted(found.closed_automatically, 'PR')} that a bot closed.")
    if found.action == "label":
        notes.append("This is about whether to label a PR. For which labels to give, use `--action labels`.")
    if found.threshold is not None and found.action not in ("close", "merge"):
        notes.append("`[automate]` covers only closes and labels, so this action needs a workflow of your own.")
    if found.held_out_alone:
        notes.append("The proof and all figures rest on the held-out PRs alone, as the agent did better on the others.")
    if found.closers and (found.closers.authors or found.closers.unrecorded):
        notes.append(_who_closed(found.closers))
    if found.unknown_fate:
        notes.append(
            f"The precision leaves out {counted(found.unknown_fate, 'PR')} that the agent would close, "
            "whose fate is unknown."
        )
    if found.curve and not found.has_confidences:
        notes.append(
            "The agent gave no confidences, so it was judged as it is. To find a threshold, add a `confidence` "
            "from 0 to 1 to each answer, or use `paretobot run --repeats`, whose votes give one."
        )
    return notes


def _outcome(mistake: Mistake) -> str:
    """Say what became of the PR."""
    decision = f"maintainers chose {name_rows([mistake.truth])}" if mistake.truth else "unresolved at first"
    if mistake.was_reversed:
        decision += ", later reversed"
    fate = _FATES[mistake.fate]
    if mistake.close_was_undone:
        return "a bot closed it, and a person undid that" + (f"; now {fate}" if fate else "")
    return f"{fate} ({decision})" if fate else decision


def _wrong_pull(mistake: Mistake, server_url: str) -> WrongPull:
    return WrongPull(
        id=one_line(mistake.work_unit_id),
        url=pull_url(server_url, mistake.work_unit_id),
        title=one_line(mistake.title),
        outcome=_outcome(mistake),
        confidence="" if mistake.confidence is None else show_confidence(mistake.confidence),
        reason=one_line(mistake.reason, _LONGEST_REASON),
    )


def _wrong_heading(found: Readiness) -> str:
    where = " at the closest threshold" if found.closest and found.has_confidences else ""
    held_out = f" ({found.wrong_held_out:,} held out, and not listed)" if found.wrong_held_out else ""
    wrong = len(found.wrong) + found.wrong_held_out
    return f"It would have got {counted(wrong, 'PR')} wrong{where}{held_out}" if wrong else ""


def _markers(found: Readiness) -> list[Marker]:
    if found.threshold is not None and found.bound is not None:
        return [Marker(f"Chosen: threshold {show_confidence(found.threshold)}", found.share, found.bound)]
    if cut := found.closest:
        return [Marker(f"Closest: threshold {show_confidence(cut.threshold)}", cut.share, cut.bound)]
    return []


def _chart(found: Readiness) -> Chart | None:
    if not found.curve:
        return None
    markers = _markers(found)
    bounds = [(cut.share, cut.bound) for cut in found.curve]
    precisions = [(cut.share, cut.precision) for cut in found.curve]
    # The first few answers prove almost nothing. An axis that reached down to their bounds would flatten the rest.
    heights = [found.goal, found.curve[-1].bound, *(cut.precision for cut in found.curve)]
    lowest = min(heights + [marker.y for marker in markers])
    across = percent_axis("Share of PRs automated", 0, found.curve[-1].share)
    return Chart(
        description=f"The precision of {found.action} and its lower bound, against the share of PRs automated",
        x=across,
        y=percent_axis("Precision", lowest, 1),
        series=[
            Series("Observed", 0, precisions),
            Series("95% lower bound", 1, bounds),
            Series(f"Goal: {show_goal(found.goal)}", 5, [(across.low, found.goal), (across.high, found.goal)]),
        ],
        markers=markers,
    )


def present_readiness(found: Readiness, leaks: Sequence[str] = (), server_url: str = "") -> ReadinessView:
    """`leaks` are the benchmark's known leaks. Without a `server_url`, PRs have no links."""
    subject = one_line(found.subject_id)
    return ReadinessView(
        title=f"Is {subject} right to merge?" if found.action == "merge" else f"May {subject} automate {found.action}?",
        is_ready=found.threshold is not None,
        summary=_summary(found),
        reasons=explain_no(found),
        automate=found.automate,
        figures=_figures(found),
        notes=[*leaks, *_notes(found)],
        wrong_heading=_wrong_heading(found),
        wrong=[_wrong_pull(mistake, server_url) for mistake in found.wrong],
        chart=_chart(found),
    )
