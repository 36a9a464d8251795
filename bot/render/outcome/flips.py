"""The PRs that an author should look at, the most harmful first."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from itertools import takewhile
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
from bot.scoring.compare.breakdown import find_flips
from bot.scoring.compare.outcome import Compared, Outcome, has_several_repos, hidden_in, rubric_of
from bot.scoring.labels import wanted_labels
from bot.scoring.rubric import FlipKind, Rubric

MOST_LISTED: Final = 50
FIXED: Final = "Fixed"
_MOST_WRONG_LISTED: Final = 10
_SHARED_CHARACTERS_SHOWN: Final = 30
_REVERSALS: Final = {"reversal_reverted": ", later reverted", "reversal_reopened": ", later reopened", None: ""}


# A PR's answer in the baseline, if it is shown, and in the candidate.
_Answers = tuple[Answered | None, Answered]


class Listing(Struct):
    """`hidden` holds work unit ids. A PR's name includes its repository where the benchmark has several.

    With `is_unscored`, each answer is shown with its labels and its comment, since nothing else tells two apart.
    """

    hidden: set[str]
    server_url: str
    has_several_repos: bool
    rubric: Rubric
    most_listed: int = MOST_LISTED
    is_unscored: bool = False


def listing_of(outcome: Outcome, context: RenderContext) -> Listing:
    hidden = hidden_in(outcome, reveal=context.reveal)
    return Listing(hidden, context.server_url, has_several_repos(outcome), rubric_of(outcome))


def describe_truth(pull: Answered) -> str:
    if isinstance(pull, Unit):
        return display_name(pull.truth) + _REVERSALS[pull.reversal]
    return f"unresolved, later {pull.fate}" if pull.fate in ("merged", "closed") else "unresolved"


def _with_labels(action: str, labels: Iterable[str], rubric: Rubric) -> str:
    """Labels are shown where the scope names them, and alone where it names nothing else."""
    if not rubric.scores_labels:
        return TrustedText(action)
    names = one_line(", ".join(labels) or "no label", 100)
    return f"{action}, {names}" if rubric.actions else names


def _describe_unscored(pull: Answered, other: Answered) -> str:
    """Return an answer's labels, and its comment from about where it starts to differ from the other side's."""
    if pull.answer == "failed":
        return TrustedText("call failed")
    labels = one_line(", ".join(pull.labels) or "no label", 100)
    if pull.reason == other.reason:
        return labels
    shared = sum(takewhile(bool, map(str.__eq__, pull.reason, other.reason)))
    start = max(0, shared - _SHARED_CHARACTERS_SHOWN)
    excerpt = one_line(("…" if start else "") + pull.reason[start:], 120)
    comment = f"“{excerpt}”" if pull.reason else "no comment"
    return f"{labels}, {comment}" if pull.labels or other.labels else comment


def count_right_votes(unit: Unit, rubric: Rubric) -> int:
    """Return how many of a PR's repeats gave a right answer."""
    return sum(rubric.is_right(replace(unit, answer=vote)) for vote in (unit.call.votes if unit.call else ()))


def _describe_pr(old: Answered | None, new: Answered, listing: Listing) -> ListedPr:
    rubric = listing.rubric
    truth, record = describe_truth(new), ""
    if isinstance(new, Unit) and new.call and new.call.votes and rubric.scope is None:
        record = f" (right {count_right_votes(new, rubric)} of {len(new.call.votes)})"
    listed = ListedPr(
        id=one_line(new.work_unit_id),
        name=pull_name(new.work_unit_id, with_repo=listing.has_several_repos),
        url=TrustedText(pull_url(server_without_backlinks(listing.server_url), new.work_unit_id)),
        title=one_line(new.title, 100),
        truth=_with_labels(truth, wanted_labels(new) or (), rubric),
        old=_with_labels(display_name(old.answer), old.labels, rubric) if old else TrustedText(),
        new=_with_labels(display_name(new.answer) + record, new.labels, rubric),
        reason=brief_reason(new.reason, 160),
    )
    if listing.is_unscored and old:
        return replace(listed, old=_describe_unscored(old, new), new=_describe_unscored(new, old), reason="")
    return listed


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
    """Return the newly wrong PRs, and the groups to fold below them."""
    flips = find_flips(outcome).values()

    def group_of(name: str, kind: FlipKind) -> Group | None:
        return make_group(name, [(flip.old, flip.new) for flip in flips if flip.kind == kind], listing)

    folded = group_of(FIXED, "fixed"), group_of("Changed, still not right", "changed")
    return group_of("Newly wrong", "newly_wrong"), [group for group in folded if group]


def repeat_groups(units: list[Unit], listing: Listing) -> list[Group]:
    """With `--repeats`, list the PRs that the agent never gets right apart from those that it sometimes does."""
    always_wrong: list[_Answers] = []
    flaky: list[_Answers] = []
    for unit in units:
        if unit.call is None or not unit.call.votes:
            continue
        right_votes = count_right_votes(unit, listing.rubric)
        if right_votes == 0:
            always_wrong.append((None, unit))
        elif right_votes < len(unit.call.votes):
            flaky.append((None, unit))
    groups = make_group("Always wrong", always_wrong, listing), make_group("Flaky", flaky, listing)
    return [group for group in groups if group]
