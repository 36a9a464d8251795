"""What would now happen unattended: how many acts, how many of them wrong, and on which PRs."""

from typing import Final

from msgspec.structs import replace

from bot.formats.comparison import ActCounts, Automated, Breach, Unattended
from bot.render.outcome.flips import Listing, make_group
from bot.render.outcome.view import Group, ListedPr
from bot.render.shared.text import (
    TrustedText,
    code_span,
    counted,
    listed,
    one_line,
    percent,
    pull_name,
    rounded_confidence,
)
from bot.scoring.automation.acts import WrongActs
from bot.scoring.compare.harm import fate_of
from bot.scoring.compare.outcome import Compared
from bot.scoring.labels import wanted_labels

_MOST_NAMED: Final = 10
NAMES: Final[dict[Automated, str]] = {"automated_closes": "automated closes", "automated_labels": "automated labels"}


def _describe_acts(one: Unattended) -> str:
    """Return a sentence that starts in lower case."""
    before, after = one.baseline, one.candidate
    if one.promise.candidate is None:
        return f"the {NAMES[one.kind]} are switched off (was {before.acts:,}, with {before.wrong:,} wrong)."
    acts = f"close {counted(after.acts, 'PR')}"
    if one.kind == "automated_labels":
        acts = f"put on {counted(after.acts, 'label')}"
    was = "none before" if one.promise.baseline is None else f"was {before.acts:,}, with {before.wrong:,} wrong"
    unjudged = f" Of those, {after.unknown:,} cannot be judged." if after.unknown else ""
    return f"unattended, the agent would {acts}, {after.wrong:,} of them wrongly ({was}).{unjudged}"


def _describe_precision(counts: ActCounts) -> str:
    outside = counts.wrong - (counts.judged - counts.right)
    others = f", and {outside:,} of the others are wrong" if outside else ""
    return f"{counts.right:,} of the {counts.judged:,} that count as evidence are right{others}"


def _explain(breach: Breach, one: Unattended) -> str:
    name = NAMES[one.kind]
    if breach == "wrong_more_often":
        return f"The {name} are wrong more often, beyond noise."
    if breach == "below_standard":
        return f"Wrong {name} have added up beyond noise since the standard, and this change adds to them."
    if breach == "no_evidence":
        return f"No PR of the benchmark can show whether the {name} are right."
    promises = [promise for promise in (one.promise.baseline, one.promise.candidate) if promise]
    promise = percent(next((missed for missed in promises if (one.candidate.precision or 0) < missed), promises[0]))
    return f"The {name} are below the precision of {promise} that is promised: {_describe_precision(one.candidate)}."


def _name_prs(acts: list[WrongActs], listing: Listing) -> str:
    visible = [act.pull.work_unit_id for act in reversed(acts) if act.pull.work_unit_id not in listing.hidden]
    names = [code_span(pull_name(id_, with_repo=listing.has_several_repos)) for id_ in visible[:_MOST_NAMED]]
    others = {"more": len(visible) - len(names), "held out": len(acts) - len(visible)}
    return listed([*names, *(f"{count:,} {which}" for which, count in others.items() if count)])


def _leading(outcome: Compared) -> Unattended | None:
    """A comparison across benchmarks must first say that it is one."""
    breached = (one for one in outcome.comparison.unattended if one.breaches)
    return None if outcome.comparison.benchmark_change else next(breached, None)


def summarize_unattended(outcome: Compared) -> TrustedText:
    """Return the summary where the automated acts fail the gate, and otherwise nothing."""
    leading = _leading(outcome)
    return TrustedText(_describe_acts(leading) if leading else "")


def describe_unattended(outcome: Compared, listing: Listing) -> list[TrustedText]:
    """Return the lines that come first below the summary."""
    lines, leading = [], _leading(outcome)
    for one in sorted(outcome.comparison.unattended, key=lambda one: one is not leading):
        if one is not leading:
            sentence = _describe_acts(one)
            lines.append(sentence[0].upper() + sentence[1:])
        lines += [_explain(breach, one) for breach in one.breaches]
        if acts := outcome.wrong_acts[one.kind]:
            lines.append(f"Newly wrong {NAMES[one.kind]}: {_name_prs(acts, listing)}.")
        was, now = one.promise.baseline, one.promise.candidate
        if was and now and was != now:
            lines.append(f"The promise for the {NAMES[one.kind]} goes from {percent(was)} to {percent(now)}.")
    for lost in outcome.comparison.lost_readiness:
        command = code_span(f"paretobot readiness --action {lost.action} --precision {lost.goal:g}")
        labels = f" for {listed([code_span(name) for name in lost.labels])}" if lost.labels else ""
        lines.append(
            f"This change takes away a yes: {command} says yes to the baseline{labels}, and no to this result. "
            "With an `[automate]` table in paretobot.toml, the gate protects what runs unattended."
        )
    return [TrustedText(line) for line in lines]


def _with_act(pr: ListedPr, act: WrongActs, kind: Automated) -> ListedPr:
    pull = act.pull
    if kind == "automated_labels":
        wanted = ", ".join(wanted_labels(pull) or ()) or "no label"
        return replace(pr, truth=one_line(wanted, 100), new=one_line(", ".join(act.names), 100))
    confidence = "" if pull.confidence is None else f" at {rounded_confidence(pull.confidence)}"
    return replace(pr, truth=TrustedText(f"{fate_of(pull)} in the end"), new=TrustedText(f"close{confidence}"))


def unattended_groups(outcome: Compared, listing: Listing) -> list[Group]:
    """List the newly wrong acts. They lead where they fail the gate."""
    groups = []
    for one in outcome.comparison.unattended:
        acts = {one_line(act.pull.work_unit_id): act for act in outcome.wrong_acts[one.kind]}
        if group := make_group(f"Newly wrong {NAMES[one.kind]}", [(None, act.pull) for act in acts.values()], listing):
            prs = [_with_act(pr, acts[pr.id], one.kind) for pr in group.prs]
            groups.append(replace(group, prs=prs, leads=bool(one.breaches)))
    return groups
