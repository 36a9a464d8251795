"""One PR, explained: what the agent was shown, the truth with its evidence, what came later, and the answers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Final

from msgspec import Struct

from bot.abridge import keep_both_ends
from bot.errors import InputError
from bot.formats.base import Action, Reversal
from bot.formats.options import SnapshotOptions
from bot.formats.proposals import Proposal
from bot.formats.result import MAX_BODY_LENGTH, MAX_PATHS, MAX_SUBJECTS, Answered, Evidence, Facts, Unit
from bot.formats.truth import OVERRIDDEN, Happening
from bot.render.outcome.flips import count_right_votes
from bot.render.shared.text import TrustedText, brief_reason, counted, one_line, printable, pull_url
from bot.render.shared.traces import trace_lines
from bot.scoring.rubric import Rubric
from bot.scoring.visibility import hidden_ids

# A line is its pieces, joined without spaces. A piece that is no `TrustedText` is outside text, and must be escaped.
Line = list[str]

_MOST_EVENTS: Final = 10
_MOST_LABELS: Final = 20
_MOST_TITLES: Final = 5
_MOST_ANSWERS: Final = 20
_MOST_TRACES: Final = 2
_LONGEST_REASON: Final = 300
ANSWERS: Final = TrustedText("Answers")
_REVERSALS: Final = {"reversal_reverted": "reverted", "reversal_reopened": "reopened"}
_NON_ANSWERS: Final = {"silent": "no answer", "abstain": "abstained", "failed": "the call failed"}
_NO_EVIDENCE: Final = (
    "This benchmark has no evidence, as format version 1 stored none. "
    "Refresh it with `paretobot snapshot OWNER/REPO` and the options that made it, then score again."
)


class NamedAnswer(Struct):
    """`name` says whose answer it is, or which file it is from."""

    name: str
    proposal: Proposal


class Dossier(Struct, kw_only=True):
    """All that is known of one PR. It has no `action` if it is unresolved, and no `facts` without a task.

    `rubric` marks the answers right or wrong, as it does in the comment and the report.
    """

    work_unit_id: str
    held_out: bool = False
    title: str = ""
    facts: Facts | None = None
    action: Action | None = None
    why_unresolved: str = ""
    reversal: Reversal | None = None
    evidence: Evidence | None = None
    horizon_days: int | None = None
    options: SnapshotOptions | None = None
    rubric: Rubric = Rubric()
    answers: list[NamedAnswer] = []


class Section(Struct):
    """`quote` holds the lines of a PR's body, a trace or a long reason, to be shown as they are below the others."""

    heading: TrustedText
    lines: list[Line]
    quote: list[str] = []


class Explanation(Struct):
    id: str
    url: TrustedText
    title: str
    sections: list[Section]


def dossier_of(unit: Answered, options: SnapshotOptions | None, rubric: Rubric) -> Dossier:
    """Take what a result knows of a PR. The caller adds the answers."""
    return Dossier(
        work_unit_id=unit.work_unit_id,
        held_out=unit.held_out,
        title=unit.title,
        facts=unit.facts,
        action=unit.truth if isinstance(unit, Unit) else None,
        reversal=unit.reversal if isinstance(unit, Unit) else None,
        evidence=unit.evidence,
        horizon_days=options.horizon_days if options else None,
        options=options,
        rubric=rubric,
    )


def _own(text: str) -> Line:
    return [TrustedText(text)]


def _names(lead: str, names: Sequence[str], most: int, total: int | None = None) -> Line:
    """List the first few of `total` names, and count the rest."""
    line = _own(f"{lead}: ")
    shown = names[:most]
    for index, name in enumerate(shown):
        if index > 0:
            line += _own(", ")
        line.append(one_line(name, 100))
    rest = (total or len(names)) - len(shown)
    if rest > 0:
        line += _own(f", and {rest:,} more")
    return line if shown else _own(f"{lead}: none")


def _moment(at: datetime) -> str:
    with suppress(OverflowError):
        at = at.astimezone(UTC) if at.tzinfo else at
    return f"{at:%Y-%m-%d %H:%M} UTC"


def _act(by: str | None, what: str) -> Line:
    who = [one_line(by, 100)] if by else _own("someone")
    return [*who, *_own(" "), one_line(what, 300)]


def _event(event: Happening) -> Line:
    return [*_own(f"On {_moment(event.at)}: "), *_act(event.by, event.what)]


def _author(facts: Facts) -> Line:
    if facts.author_login is None:
        return _own(f"Author: has {'no ' if facts.first_time_author else ''}earlier merged or closed PRs")
    record = f"{facts.author_merged_count or 0:,} merged and {facts.author_closed_count or 0:,} closed"
    role = f", a {facts.author_role}" if facts.author_role else ""
    days = facts.author_account_age_days
    age = "" if days is None else f", and an account {counted(days, 'day')} old"
    return [*_own("Author: "), one_line(facts.author_login, 100), *_own(f"{role}, with {record} before{age}")]


def _titles(lead: str, titles: Mapping[int, str]) -> Line:
    return _names(lead, [f"#{number} {title}" for number, title in titles.items()], _MOST_TITLES)


def _context(facts: Facts) -> Iterator[Line]:
    """Yield a line for each of the facts that only some benchmarks have."""
    if facts.base_branch:
        source = [one_line(facts.head_branch, 100), *_own(" ")] if facts.head_branch else []
        yield [*_own("Branch: "), *source, *_own("into "), one_line(facts.base_branch, 100)]
    if facts.paths is not None:
        yield _names("A diff, and these paths", facts.paths, MAX_PATHS, facts.path_count)
    if size := facts.size:
        added = counted(size.additions, "line")
        yield _own(f"Size: {added} added and {size.deletions:,} removed, in {counted(size.files, 'file')}")
        yield _names("Commits", facts.commit_subjects or [], MAX_SUBJECTS, size.commits)
    if facts.linked_issues is not None:
        yield _titles("Linked issues", facts.linked_issues)
    if facts.similar_pulls is not None:
        besides = f", besides {facts.similar_held_out} held out" if facts.similar_held_out else ""
        yield _titles(f"Similar open PRs{besides}", facts.similar_pulls)


def _body_line(facts: Facts, options: SnapshotOptions | None) -> Line:
    if facts.body is None:
        return _own("Body: not shown" if facts.author_login else "Body: not stored in this result")
    if not facts.body.strip():
        return _own("Body: empty")
    text = "Body"
    if options and options.todays_bodies:
        text += " (today's text, which can give away the outcome)"
    length = facts.body_length or len(facts.body)
    if length > MAX_BODY_LENGTH:
        text += f", cut here to the first {MAX_BODY_LENGTH:,} of its {length:,} characters"
    return _own(f"{text}:")


def _task(dossier: Dossier) -> Section:
    heading = "What the agent was shown"
    facts = dossier.facts
    if facts is None:
        why = "Not known without the snapshot." if dossier.action else "Nothing: this unresolved PR is not a task."
        return Section(TrustedText(heading), [_own(why)])
    lines = [[*_own("Title: "), one_line(dossier.title, 300)], _author(facts)]
    lines.append(_names("Labels", facts.labels, _MOST_LABELS))
    lines += _context(facts)
    lines.append(_body_line(facts, dossier.options))
    body = "\n".join((facts.body or "")[:MAX_BODY_LENGTH].strip().splitlines())
    return Section(TrustedText(f"{heading}, as of {facts.frozen_on}"), lines, printable(body).splitlines())


def _window(dossier: Dossier) -> str:
    return f"the window of {counted(dossier.horizon_days, 'day')}" if dossier.horizon_days else "the window"


def _decision(evidence: Evidence) -> Line:
    when = ""
    with suppress(ValueError):
        when = f" on {_moment(datetime.fromisoformat(evidence.at or ''))}"
    return [*_own(f"Decided{when}: "), *_act(evidence.by, evidence.because)]


def _truth_lines(dossier: Dossier) -> Iterator[Line]:
    evidence = dossier.evidence
    if evidence and evidence.because == OVERRIDDEN:
        yield _own("This is an override: paretobot.toml sets it by hand, whatever the PR's events say.")
    elif dossier.action is None:
        if dossier.why_unresolved:
            yield [*_own("Why: "), one_line(dossier.why_unresolved)]
    elif evidence and evidence.because:
        yield _decision(evidence)
    if evidence:
        yield from (_event(event) for event in evidence.events[:_MOST_EVENTS])
    if dossier.reversal:
        yield _own(f"It was {_REVERSALS[dossier.reversal]} within {_window(dossier)}. The decision stays the truth.")
    if evidence is None:
        yield _own(_NO_EVIDENCE)
    elif evidence.labels:
        yield _names("Labels that others put on in the window", evidence.labels, _MOST_LABELS)


def _fate(dossier: Dossier, evidence: Evidence) -> str:
    if evidence.fate == "open":
        return "It was still open when the history was captured."
    when = f" on {_moment(evidence.fate_at)}" if evidence.fate_at else ""
    if evidence.fate == "unknown":
        return (
            f"It was closed{when} by a commit, a stale bot, the deletion of its base branch or your own agent, "
            "which is no maintainer's judgement."
        )
    ended = f"It was {'merged' if evidence.fate == 'merged' else 'closed without a merge'}{when}"
    agreeing_action = "merge" if evidence.fate == "merged" else "close"
    if dossier.action in (None, agreeing_action) or evidence.because == OVERRIDDEN:
        return f"{ended}."
    if dossier.action == "label":  # A merge or a lasting close within the window rules this truth out.
        return f"{ended}, only after {_window(dossier)} had ended. So the truth stands."
    return f"{ended}. The truth stands: it is what maintainers decided within {_window(dossier)}."


def _whose(answer: NamedAnswer) -> str:
    return answer.name if isinstance(answer.name, TrustedText) else one_line(answer.name)


def _mark(proposal: Proposal, dossier: Dossier) -> str:
    """Say whether an answer is right. Return nothing for an unresolved PR, or where there is no answer to mark."""
    if dossier.action is None:
        return ""
    unit = Unit(
        proposal.work_unit_id,
        proposal.answer,
        call=proposal.call,
        labels=proposal.labels,
        truth=dossier.action,
        facts=dossier.facts,
        evidence=dossier.evidence,
    )
    grade = dossier.rubric.grade(unit)
    mark = f" ({grade})" if grade in ("right", "wrong") else ""
    if proposal.call and proposal.call.votes:
        mark += f", right in {count_right_votes(unit, dossier.rubric)} of {len(proposal.call.votes)} repeats"
    return mark


def _answer(answer: NamedAnswer, dossier: Dossier) -> Line:
    proposal = answer.proposal
    text = _NON_ANSWERS.get(proposal.answer, proposal.answer) + _mark(proposal, dossier)
    line = [_whose(answer), *_own(f": {text}")]
    if proposal.reason:
        line += [*_own(". Reason: "), brief_reason(proposal.reason, _LONGEST_REASON)]
    return line


def _whole_reasons(answers: Sequence[NamedAnswer], room: int) -> Iterator[Section]:
    """Yield each reason that its answer's line cannot hold. Together they take at most `room` characters."""
    cut = [one for one in answers if brief_reason(one.proposal.reason, _LONGEST_REASON) != one.proposal.reason.strip()]
    for answer in cut:
        heading = "The error in full" if answer.proposal.answer == "failed" else "The reason in full"
        text = keep_both_ends("\n".join(answer.proposal.reason.strip().splitlines()), room // len(cut))
        yield Section(TrustedText(heading), [[_whose(answer), *_own(":")]], printable(text).splitlines())


def _traces(answers: Sequence[NamedAnswer]) -> Iterator[Section]:
    """Yield what each replayed agent asked of GitHub and what it wrote."""
    for answer in answers[:_MOST_TRACES]:
        call = answer.proposal.call
        if call and call.trace:
            lines = [[*_own("For the answer of "), one_line(answer.name), *_own(":")]]
            yield Section(TrustedText("What the agent asked and wrote"), lines, trace_lines(call.trace))


def explain_pr(
    dossier: Dossier, server_url: str = "", *, reveal: bool = False, room_for_reasons: int = 100_000
) -> Explanation:
    """Make the view that the terminal and the comment both show. It links to the PR on `server_url`, if given."""
    if hidden_ids([dossier], reveal=reveal):
        raise InputError(
            "That PR is held out, so it is scored but not shown: an agent that is fitted to it would spoil the test "
            "for overfitting. To see it anyway, run `paretobot explain --reveal` in a checkout."
        )
    truth = dossier.action or "unresolved, so not scored"
    sections = [_task(dossier), Section(TrustedText(f"Truth: {truth}"), list(_truth_lines(dossier)))]
    if dossier.evidence and dossier.evidence.fate:
        sections.append(Section(TrustedText("What became of it"), [_own(_fate(dossier, dossier.evidence))]))
    answers = [_answer(answer, dossier) for answer in dossier.answers[:_MOST_ANSWERS]]
    if len(dossier.answers) > _MOST_ANSWERS:
        answers.append(_own(f"{len(dossier.answers) - _MOST_ANSWERS:,} more are not shown."))
    sections += _traces(dossier.answers)
    sections.append(Section(ANSWERS, answers or [_own("None at hand.")]))
    sections += _whole_reasons(dossier.answers[:_MOST_ANSWERS], room_for_reasons)
    url = TrustedText(pull_url(server_url, dossier.work_unit_id))
    return Explanation(one_line(dossier.work_unit_id), url, one_line(dossier.title, 100), sections)
