"""The PRs that an author should look at, the most harmful first."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.formats.base import ACTIONS
from bot.formats.result import Answered, Unit
from bot.render.outcome.view import Group, ListedPr
from bot.render.shared.context import RenderContext
from bot.render.shared.text import (
    TrustedText,
    brief_reason,
    display_name,
    one_line,
    pull_name,
    pull_url,
    server_without_backlinks,
)
from bot.scoring.compare.harm import newly_harmful
from bot.scoring.compare.outcome import Compared, Outcome, has_several_repos, hidden_in, rubric_of
from bot.scoring.labels import wanted_labels
from bot.scoring.rubric import Rubric

MOST_LISTED: Final = 50
FIXED: Final = "Fixed"
_MOST_WRONG_LISTED: Final = 10
_REVERSALS: Final = {"reversal_reverted": ", later reverted", "reversal_reopened": ", later reopened", None: ""}


# A PR's answer in the baseline, if it is shown, and in the candidate.
_Answers = tuple[Answered | None, Answered]


class Listing(Struct):
    """`hidden` holds work unit ids. A PR's name includes its repository where the benchmark has several."""

    hidden: set[str]
    server_url: str
    has_several_repos: bool
    rubric: Rubric
    most_listed: int = MOST_LISTED


def listing_of(outcome: Outcome, context: RenderContext) -> Listing:
    hidden = hidden_in(outcome, reveal=context.reveal)
    return Listing(hidden, context.server_url, has_several_repos(outcome), rubric_of(outcome))


def describe_truth(unit: Unit) -> str:
    return display_name(unit.truth) + _REVERSALS[unit.reversal]


def _with_labels(action: str, labels: Iterable[str], rubric: Rubric) -> str:
    """Labels are shown where the scope names them, and alone where it names nothing else."""
    if not rubric.scores_labels:
        return TrustedText(action)
    names = one_line(", ".join(labels) or "no label", 100)
    return f"{action}, {names}" if rubric.actions else names


def _describe_pr(old: Answered | None, new: Answered, listing: Listing) -> ListedPr:
    rubric = listing.rubric
    truth, record = f"unresolved, later {new.fate}", ""
    if isinstance(new, Unit):
        truth = describe_truth(new)
        if new.call and new.call.votes and rubric.scope is None:
            record = f" (right {new.call.votes.count(new.truth)} of {len(new.call.votes)})"
    return ListedPr(
        id=one_line(new.work_unit_id),
        name=pull_name(new.work_unit_id, with_repo=listing.has_several_repos),
        url=TrustedText(pull_url(server_without_backlinks(listing.server_url), new.work_unit_id)),
        title=one_line(new.title, 100),
        truth=_with_labels(truth, wanted_labels(new) or (), rubric),
        old=_with_labels(display_name(old.answer), old.labels, rubric) if old else TrustedText(),
        new=_with_labels(display_name(new.answer) + record, new.labels, rubric),
        reason=brief_reason(new.reason, 160),
    )


def _harm_rank(answers: _Answers) -> int:
    """A merge or a close acts on someone's work, another action only costs time, and no answer only costs coverage."""
    _, new = answers
    if new.answer in ("merge", "close"):
        return 0
    return 1 if new.answer in ACTIONS else 2


def make_group(name: str, prs: Sequence[_Answers], listing: Listing) -> Group | None:
    """List the most harmful of these PRs, and among equals the newest. An empty group is None."""
    if not prs:
        return None
    visible = [answers for answers in prs if answers[1].work_unit_id not in listing.hidden]
    first = nsmallest(listing.most_listed, reversed(visible), key=_harm_rank)
    listed = [_describe_pr(old, new, listing) for old, new in first]
    return Group(TrustedText(name), len(prs), listed, held_out=len(prs) - len(visible))


def wrong_groups(units: list[Unit], listing: Listing) -> list[Group]:
    """Return the group that leads a single result, if the agent chose a wrong action for any PR."""
    wrong = [(None, unit) for unit in units if listing.rubric.grade(unit) == "wrong"]
    group = make_group("Wrong", wrong, listing)
    if group is None:
        return []
    return [replace(group, prs=group.prs[:_MOST_WRONG_LISTED], leads=True, first=_MOST_WRONG_LISTED)]


def flip_groups(outcome: Compared, listing: Listing) -> tuple[Group | None, list[Group]]:
    """Return the newly wrong PRs, and the groups to fold below them. Harm makes a PR newly wrong in any scope."""
    flips = outcome.pairing.flips()
    broken: list[_Answers] = [*flips["newly_wrong"]]
    for harm in outcome.comparison.harms:
        if harm.row != "labels":
            broken += newly_harmful(outcome.pairing, harm.row)
    broken = list({new.work_unit_id: (old, new) for old, new in broken}.values())
    fixed = make_group(FIXED, flips["fixed"], listing)
    changed = make_group("Changed, still not right", flips["changed"], listing)
    return make_group("Newly wrong", broken, listing), [group for group in (fixed, changed) if group]


def repeat_groups(units: list[Unit], listing: Listing) -> list[Group]:
    """With `--repeats`, list the PRs that the agent never gets right apart from those that it sometimes does."""
    always_wrong: list[_Answers] = []
    flaky: list[_Answers] = []
    for unit in units:
        if unit.call is None or not unit.call.votes:
            continue
        right_votes = sum(listing.rubric.is_right(replace(unit, answer=vote)) for vote in unit.call.votes)
        if right_votes == 0:
            always_wrong.append((None, unit))
        elif right_votes < len(unit.call.votes):
            flaky.append((None, unit))
    groups = make_group("Always wrong", always_wrong, listing), make_group("Flaky", flaky, listing)
    return [group for group in groups if group]
