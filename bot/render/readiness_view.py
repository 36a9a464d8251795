"""An action's readiness in finished words and figures, which the terminal and the page share."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal
from typing import Final, NamedTuple

from bot.formats.readiness import Cut, Mistake, Readiness
from bot.render.charts import Chart, Marker, Series, percent_axis
from bot.render.links import pull_url
from bot.render.text import counted, one_line, percent

_FATES: Final = {"merged": "merged", "open": "still open", "closed": "closed", "unknown": "fate unknown", None: ""}


class WrongPull(NamedTuple):
    id: str
    url: str
    title: str
    outcome: str
    confidence: str
    reason: str


class ReadinessView(NamedTuple):
    """Every string is plain text. `figures` holds pairs of a name and a value."""

    title: str
    is_ready: bool
    answer: str
    summary: str
    reasons: list[str]
    figures: list[tuple[str, str]]
    notes: list[str]
    wrong_heading: str
    wrong: list[WrongPull]
    chart: Chart | None


def _as_percent(value: float) -> Decimal:
    return (Decimal(repr(value)) * 100).normalize()


def _goal(found: Readiness) -> str:
    return f"{_as_percent(found.goal):f}%"


def _rounded_down(value: float, goal: float) -> str:
    """Show a precision without overstating it, with at least as many decimals as the goal has."""
    decimals = max(1, len(f"{_as_percent(goal):f}".partition(".")[2]))
    rounded = _as_percent(value).quantize(Decimal(10) ** -decimals, ROUND_FLOOR)
    return f"{rounded.normalize():f}%"


def _exact(confidence: float) -> str:
    """Users copy a threshold. Rounding it down would admit unproven answers, and up would drop proven ones."""
    return repr(confidence).removesuffix(".0")


def _which_answers(threshold: float) -> str:
    return f"at a confidence of {_exact(threshold)} or more" if threshold else "whenever the agent proposes it"


def _summary(found: Readiness) -> str:
    if found.threshold is None:
        return f"{found.action} is not proven to be right {_goal(found)} of the time."
    return (
        f"{found.action} can be automated {_which_answers(found.threshold)}. "
        f"It is then right at least {_goal(found)} of the time, with 95% confidence."
    )


def _closest_cut(found: Readiness, cut: Cut) -> str:
    opening = f"It comes closest {_which_answers(cut.threshold)}" if found.has_confidences else "As the agent is"
    record, bound = f"{cut.right:,} right of {cut.judged:,}", _rounded_down(cut.bound, found.goal)
    if cut.bound < found.goal:
        return f"{opening}: {record} proves only {bound}."
    return (
        f"{opening}: {record} would prove {bound} if that threshold had been fixed beforehand. "
        "One that is picked from many needs more evidence."
    )


def _reasons(found: Readiness) -> list[str]:
    """Say why no threshold qualifies."""
    if found.threshold is not None:
        return []
    if found.closest is None:
        if found.unknown_fate:
            return [f"The agent proposed {found.action} only on PRs whose fate is unknown."]
        return [f"The agent never proposed {found.action}. Choose another action with --action."]
    if found.why == "fails_held_out" and found.held_out:
        cut = found.held_out
        return [
            f"All PRs together would prove it {_which_answers(cut.threshold)}, but on the held-out ones it is right "
            f"only {cut.right:,} of {counted(cut.judged, 'time')}, which is below the goal beyond noise.",
            "The agent may be fitted to the visible PRs. Improve it on PRs that it has not seen.",
        ]
    closest = _closest_cut(found, found.closest)
    if found.why == "too_imprecise":
        return ["The agent is wrong too often.", closest, "Improve the agent, or ask for a lower --precision."]
    reasons = ["There are too few PRs to tell.", closest]
    if found.more_prs:
        reasons.append(
            f"At this rate it would take roughly {counted(found.more_prs, 'more PR')} in the benchmark. "
            "Raise --limit in `paretobot snapshot`, or wait for more."
        )
    return reasons


def _figures(found: Readiness) -> list[tuple[str, str]]:
    if found.threshold is None or found.precision is None or found.bound is None:
        return []
    figures = [
        ("Threshold", _exact(found.threshold) if found.threshold else "0 (every answer)"),
        ("Proven precision", f"at least {_rounded_down(found.bound, found.goal)}"),
        ("Observed precision", _rounded_down(found.precision, found.goal)),
        ("Automated", f"{percent(found.share)} of PRs ({found.automated:,})"),
    ]
    if found.held_out:
        figures.append(("On held-out PRs", f"{found.held_out.right:,} right of {found.held_out.judged:,}"))
    if found.per_month is not None:
        monthly = f"about {found.per_month:,.0f}" if found.per_month >= 1 else "fewer than 1"
        figures.append(("PRs a month", monthly))
    return figures


def _notes(found: Readiness) -> list[str]:
    unresolved = f", including {found.unresolved:,} unresolved" if found.unresolved else ""
    notes = [f"Judged on {counted(found.prs, 'PR')}{unresolved}."]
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
    decision = f"maintainers chose {mistake.truth}" if mistake.truth else "unresolved at first"
    if mistake.was_reversed:
        decision += ", later reversed"
    fate = _FATES[mistake.fate]
    return f"{fate} ({decision})" if fate else decision


def _wrong_pull(mistake: Mistake, server_url: str) -> WrongPull:
    return WrongPull(
        id=one_line(mistake.work_unit_id),
        url=pull_url(server_url, mistake.work_unit_id),
        title=one_line(mistake.title),
        outcome=_outcome(mistake),
        confidence="" if mistake.confidence is None else _exact(mistake.confidence),
        reason=one_line(mistake.reason),
    )


def _wrong_heading(found: Readiness) -> str:
    where = " at the closest threshold" if found.closest and found.has_confidences else ""
    held_out = f" ({found.wrong_held_out:,} held out, and not listed)" if found.wrong_held_out else ""
    wrong = len(found.wrong) + found.wrong_held_out
    return f"It would have got {counted(wrong, 'PR')} wrong{where}{held_out}" if wrong else ""


def _markers(found: Readiness) -> list[Marker]:
    if found.threshold is not None and found.bound is not None:
        return [Marker(f"Chosen: threshold {_exact(found.threshold)}", found.share, found.bound)]
    if cut := found.closest:
        return [Marker(f"Closest: threshold {_exact(cut.threshold)}", cut.share, cut.bound)]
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
            Series(f"Goal: {_goal(found)}", 5, [(across.low, found.goal), (across.high, found.goal)]),
        ],
        markers=markers,
    )


def present_readiness(found: Readiness, leaks: Sequence[str] = (), server_url: str = "") -> ReadinessView:
    """`leaks` are the benchmark's known leaks. Without a `server_url`, PRs have no links."""
    is_ready = found.threshold is not None
    return ReadinessView(
        title=f"May {one_line(found.subject_id)} automate {found.action}?",
        is_ready=is_ready,
        answer="Yes" if is_ready else "No",
        summary=_summary(found),
        reasons=_reasons(found),
        figures=_figures(found),
        notes=[*leaks, *_notes(found)],
        wrong_heading=_wrong_heading(found),
        wrong=[_wrong_pull(mistake, server_url) for mistake in found.wrong],
        chart=_chart(found),
    )
