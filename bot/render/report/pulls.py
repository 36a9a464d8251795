"""The PRs that the report lists, as the data that its scripts read. Nothing of a held-out PR gets into that data."""

from collections import Counter
from functools import cache
from heapq import nsmallest
from typing import Final

from msgspec import Struct

from bot.formats.base import ACTIONS, repo_of
from bot.formats.options import SnapshotOptions
from bot.formats.result import Answered, Unit
from bot.label_names import label_identity
from bot.render.explanation import ANSWERS, NamedAnswer, dossier_of, explain_pr
from bot.render.outcome.flips import describe_truth
from bot.render.report.labels import LabelFilter
from bot.render.shared.text import brief_reason, display_name, one_line, pull_url, rounded_confidence
from bot.scoring.compare.breakdown import Breakdown, GradedPr
from bot.scoring.compare.outcome import Compared, has_several_repos, result_of, rubric_of
from bot.scoring.labels import wanted_labels
from bot.scoring.rubric import FlipKind, Grade, Rubric
from bot.scoring.standings.slices import dimension_of

# A PR's task and evidence take ten times the room and the time of its row, so a large benchmark cannot have them all.
MOST_EXPLAINED: Final = 3000

# What the reader can choose to list. The order is that of the list: what needs attention comes first.
KINDS: Final[dict[FlipKind | Grade, str]] = {
    "newly_wrong": "newly wrong",
    "fixed": "fixed",
    "changed": "changed, still not right",
    "wrong": "wrong",
    "failed": "call failed",
    "unanswered": "not answered",
    "right": "right",
}
ANSWER_NAMES: Final[dict[str, str]] = {
    **{action: str(display_name(action)) for action in ACTIONS},
    "abstain": "abstained",
    "silent": "no answer",
    "failed": "call failed",
}
_RANKS: Final = {kind: rank for rank, kind in enumerate(KINDS)}


class _PrEntry(Struct, array_like=True, gc=False):
    """The fields are in the order that report-data.js reads. `slices` holds positions in the page's list of them."""

    id: str
    title: str
    author: str
    truth: str
    truth_text: str
    old_answer: str
    answer: str
    reason: str
    confidence: float | None
    confidence_text: str
    status: Grade
    flip: FlipKind | None
    is_counted: bool
    slices: list[int]
    labels: list[str]


class _Answered(Struct, frozen=True, rename="camel"):
    """What the filters on answers read of a PR. None of it says which PR that is."""

    truth: str
    old_answer: str
    answer: str
    status: Grade
    flip: FlipKind | None
    is_counted: bool


class _Section(Struct):
    heading: str
    lines: list[str]
    quote: str


class PageData(Struct, kw_only=True, rename="camel"):
    """`held_out` counts the PRs that are not listed, by how they were answered. Each slice has a dimension."""

    rows: list[_PrEntry]
    explanations: dict[str, list[_Section]]
    slices: list[str]
    dimensions: list[str]
    label_filters: list[LabelFilter]
    kinds: dict[FlipKind | Grade, str]
    answer_names: dict[str, str]
    held_out: list[tuple[_Answered, int]]
    link_prefixes: dict[str, str]
    has_several_repos: bool
    is_compared: bool
    judges_actions: bool


def _answer_details(unit: Answered) -> list[str]:
    details = []
    if unit.call and unit.call.votes:
        details.append(f"Votes: {', '.join(unit.call.votes)}.")
    if unit.labels:
        details.append(f"Labels: {one_line(', '.join(unit.labels), 2500)}.")
    if unit.confidence is not None:
        details.append(f"Confidence: {rounded_confidence(unit.confidence)}.")
    return [" ".join(details)] if details else []


def _explain(pull: GradedPr, options: SnapshotOptions | None, rubric: Rubric) -> list[_Section]:
    """Return what `paretobot explain` says, with each answer's votes, labels and confidence below it."""
    sides = {"Baseline": pull.old, "Candidate": pull.new} if pull.old else {"Agent": pull.new}
    dossier = dossier_of(pull.new, options, rubric)
    dossier.answers = [NamedAnswer(name, unit) for name, unit in sides.items()]
    sections = []
    for section in explain_pr(dossier, reveal=True).sections:
        lines = ["".join(pieces) for pieces in section.lines]
        sections.append(_Section(str(section.heading), lines, "\n".join(section.quote)))
    answers = next(section for section in sections if section.heading == ANSWERS)
    lines = []
    for line, unit in zip(answers.lines, sides.values(), strict=True):
        lines.append("\n".join([line, *_answer_details(unit)]))
    answers.lines = lines
    return sections


def _truth(pull: GradedPr) -> str:
    """Return what maintainers did, or nothing if the PR is unresolved."""
    return pull.new.truth if isinstance(pull.new, Unit) else ""


def _labels(pull: GradedPr) -> list[str]:
    """Return the maintainers' labels, the baseline's and the candidate's."""
    sides = [wanted_labels(pull.new) or (), (pull.old or pull.new).labels, pull.new.labels]
    return [one_line(", ".join(names) or "no label") for names in sides]


def _rows(pulls: list[GradedPr], slice_names: list[str], *, with_labels: bool) -> list[_PrEntry]:
    positions = {label_identity(name): position for position, name in enumerate(slice_names)}
    position_of = cache(lambda name: positions[label_identity(name)])  # A label can be spelt in several ways.
    shorten = cache(brief_reason)  # Many agents give the same few reasons.
    return [
        _PrEntry(
            id=pull.new.work_unit_id,
            title=one_line(pull.new.title),
            author=one_line(pull.new.facts.author_login or "") if pull.new.facts else "",
            truth=_truth(pull),
            truth_text=describe_truth(pull.new),
            old_answer=pull.old.answer if pull.old else "",
            answer=pull.new.answer,
            reason=shorten(pull.new.reason),
            confidence=pull.new.confidence,
            confidence_text="" if pull.new.confidence is None else rounded_confidence(pull.new.confidence),
            status=pull.grade,
            flip=pull.flip,
            is_counted=pull.is_counted,
            slices=[position_of(name) for name in pull.slices],
            labels=_labels(pull) if with_labels else [],
        )
        for pull in pulls
    ]


def _count_by_answers(pulls: list[GradedPr]) -> list[tuple[_Answered, int]]:
    """The counts are sorted, as the order in which they were met would tell of the newest PRs."""
    counts = Counter(
        _Answered(
            _truth(pull), pull.old.answer if pull.old else "", pull.new.answer, pull.grade, pull.flip, pull.is_counted
        )
        for pull in pulls
    )
    return sorted(counts.items(), key=repr)


def _link_prefixes(pulls: list[GradedPr], server_url: str) -> dict[str, str]:
    """Return, for each repository, the address of a PR without its number, or nothing if PRs have no links."""
    repos = sorted({repo_of(pull.new.work_unit_id) for pull in pulls})
    return {repo: pull_url(server_url, f"{repo}#1").removesuffix("1") for repo in repos}


def page_data(breakdown: Breakdown, server_url: str, label_filters: list[LabelFilter]) -> PageData:
    outcome, visible = breakdown.outcome, breakdown.visible
    rubric = rubric_of(outcome)
    slice_names = [one.name for one in breakdown.slices]
    candidate = result_of(outcome)
    options = candidate.options if candidate else None
    explained = nsmallest(MOST_EXPLAINED, visible, key=lambda pull: _RANKS[pull.flip or pull.grade])
    return PageData(
        rows=_rows(visible, slice_names, with_labels=bool(label_filters)),
        explanations={pull.new.work_unit_id: _explain(pull, options, rubric) for pull in explained},
        slices=slice_names,
        dimensions=[dimension_of(name) for name in slice_names],
        label_filters=label_filters,
        kinds=KINDS,
        answer_names=ANSWER_NAMES,
        held_out=_count_by_answers(breakdown.hidden),
        link_prefixes=_link_prefixes(visible, server_url),
        has_several_repos=has_several_repos(outcome),
        is_compared=isinstance(outcome, Compared),
        judges_actions=bool(rubric.actions),
    )
