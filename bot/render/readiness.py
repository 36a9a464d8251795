"""An action's readiness in words and figures, in the terminal and as a page."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_FLOOR, Decimal
from typing import Final, NamedTuple

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from bot.formats.readiness import Closers, Cut, Mistake, Readiness, Supply
from bot.render.shared.charts import Chart, Marker, Series, percent_axis
from bot.render.shared.pages import render_page
from bot.render.shared.terminal import draw
from bot.render.shared.text import counted, listed, one_line, percent, pull_url

_FATES: Final = {"merged": "merged", "open": "still open", "closed": "closed", "unknown": "fate unknown", None: ""}
_IMPROVE: Final = "Improve the agent, or ask for a lower --precision."
_MOST_LISTED: Final = 10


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


def _held_out_reasons(found: Readiness, cut: Cut) -> list[str]:
    unseen = found.held_out
    record = f"{unseen.right:,} right of {unseen.judged:,}" if unseen else "no such answer"
    reasons = [
        "The held-out PRs do not bear it out." if unseen else "Nothing held out supports it.",
        f"{_which_answers(cut.threshold).capitalize()}, it has {cut.right:,} right of {cut.judged:,} on all PRs, "
        f"and {record} on the held-out ones.",
    ]
    if found.looks_fitted or found.why == "fails_held_out":
        return [
            *reasons,
            "The agent may be fitted to the visible PRs, or the newest PRs may differ from the older ones. "
            "Improve it on PRs that it has not seen, and ask again when there are newer PRs.",
        ]
    if unseen:
        return [*reasons, _forecast(found, unseen)]
    return [*reasons, "Too few PRs are held out. Raise --holdout in `paretobot snapshot`."]


def _how_to_get_more(supply: Supply) -> str:
    widen = f"widen {listed(supply.options)} in `paretobot snapshot` to take in older PRs" if supply.options else ""
    wait = f"wait about {counted(supply.months, 'month')} for new ones" if supply.months else "wait for new ones"
    steps = [step for step in (widen, wait if supply.months != 0 else "") if step]
    return f"To get them, {', and '.join(steps)}."


def _forecast(found: Readiness, cut: Cut) -> str:
    if found.more_prs and found.supply:
        more = counted(found.more_prs, "more PR")
        advice = f"At this rate it would take roughly {more} in the benchmark. {_how_to_get_more(found.supply)}"
        if found.supply.options and found.held_out:
            advice += " That holds out some PRs that are visible now, which prove nothing if the agent learnt them."
        return advice
    if cut.precision <= found.goal:
        return f"At this rate no number of PRs would prove it. {_IMPROVE}"
    return f"At this rate it would take more PRs than older history and a year of new ones would give. {_IMPROVE}"


def _reasons(found: Readiness) -> list[str]:
    """Say why no threshold qualifies."""
    if found.threshold is not None:
        return []
    if found.why == "prs_left_out":
        return [
            "The benchmark leaves out PRs whose code could not be recovered. Those tend to end differently from the "
            "rest, and an automated agent would meet them too.",
            "Run `paretobot snapshot --no-diffs` to keep every PR, and then run and score the agent again.",
        ]
    if found.why == "unreadable_confidences":
        return [
            f"The confidence could not be read in {counted(found.unreadable_confidences, 'answer')} of {found.action}, "
            "so nobody can tell which answers a threshold would take.",
            "Make the agent give a number from 0 to 1, such as 0.95 for 95%, and run it again.",
        ]
    if found.closest is None:
        if found.unknown_fate:
            return [f"The agent proposed {found.action} only on PRs whose fate is unknown."]
        return [f"The agent never proposed {found.action}. Choose another action with --action."]
    if found.why in ("fails_held_out", "unproven_held_out"):
        return _held_out_reasons(found, found.closest)
    closest = _closest_cut(found, found.closest)
    if found.why == "too_imprecise":
        return ["The agent is wrong too often.", closest, _IMPROVE]
    return ["There are too few PRs to tell.", closest, _forecast(found, found.closest)]


def _figures(found: Readiness) -> list[tuple[str, str]]:
    if found.threshold is None or found.precision is None or found.bound is None:
        return []
    which = "held-out PRs" if found.held_out_alone else "PRs"
    figures = [
        ("Threshold", _exact(found.threshold) if found.threshold else "0 (every answer)"),
        ("Proven precision", f"at least {_rounded_down(found.bound, found.goal)}"),
        ("Observed precision", _rounded_down(found.precision, found.goal)),
        ("Automated", f"{percent(found.share)} of {which} ({found.automated:,})"),
    ]
    if found.held_out:
        figures.append(("On held-out PRs", f"{found.held_out.right:,} right of {found.held_out.judged:,}"))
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
    unresolved = f", including {found.unresolved:,} unresolved" if found.unresolved else ""
    notes = [f"Judged on {counted(found.prs, 'PR')}{unresolved}."]
    if found.held_out_alone:
        notes.append("The proof and the figures rest on the held-out PRs alone, as the agent did better on the others.")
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
    return render_page("readiness.html.j2", title=view.title, view=view)
