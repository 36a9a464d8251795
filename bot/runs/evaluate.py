"""A benchmark and proposals in, a result out."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

from bot.errors import InputError
from bot.formats.base import DEFAULT_AGENT_ID, Id, repo_of, work_unit_id
from bot.formats.proposals import Proposal
from bot.formats.result import MAX_BODY_LENGTH, MAX_PATHS, MAX_SUBJECTS, Choice, Facts, Result
from bot.formats.snapshot import Snapshot, Task
from bot.masking import label_masker, masker
from bot.render.shared.text import counted
from bot.scoring.labels import report_labels
from bot.scoring.matching import check_scorable, score_units, silent_share
from bot.storage.benchmark import SNAPSHOT_FILE, read_snapshot, read_truth
from bot.storage.proposals.files import ProposalReader


def check_agent_id(agent_id: str | None) -> None:
    try:
        msgspec.convert(agent_id, Id | None)
    except msgspec.ValidationError:
        raise InputError("The agent id must have 1 to 256 characters.") from None


def notices_on_confidences(proposals: Iterable[Proposal]) -> list[str]:
    """Say on how many PRs a reply's confidence could not be read, if on any."""
    count = sum(proposal.call is not None and proposal.call.has_unreadable_confidence for proposal in proposals)
    if not count:
        return []
    return [
        f"The agent's confidence could not be read on {counted(count, 'PR')}, and was left out. "
        'Have it give a number from 0 to 1, such as 0.95 rather than 95 or "high".'
    ]


def _public_labels(result: Result, snapshot: Snapshot | None) -> Iterator[str]:
    """Yield every label that the benchmark knows its repositories to have."""
    vocabulary = (snapshot.vocabulary if snapshot else None) or {}
    for names in (*vocabulary.values(), *result.unscored_labels.values()):
        yield from names
    for pr in result.every_pr():
        if pr.facts:
            yield from pr.facts.labels
        if pr.evidence:
            yield from (*(pr.evidence.labels or ()), *pr.evidence.unscored_labels)


def _mask_answers(result: Result, snapshot: Snapshot | None) -> None:
    """Proposals that users write have passed through no masking yet."""
    mask = lru_cache(maxsize=1024)(masker())
    labelled = []
    for pr in result.every_pr():
        if pr.reason:
            pr.reason = mask(pr.reason)
        if pr.labels:
            labelled.append(pr)
    if labelled:
        mask_label = lru_cache(maxsize=1024)(label_masker(_public_labels(result, snapshot)))
        for pr in labelled:
            pr.labels = tuple(map(mask_label, pr.labels))


def _read_snapshot_of(benchmark: Path, snapshot_ref: str) -> Snapshot | None:
    """A bare truth file has no snapshot."""
    if not (benchmark / SNAPSHOT_FILE).exists():
        return None
    snapshot = read_snapshot(benchmark)
    if snapshot.snapshot_checksum != snapshot_ref:
        raise InputError(f"{benchmark}: its two files are of different snapshots. Run `paretobot snapshot` again.")
    return snapshot


def read_tasks(benchmark: Path, snapshot_ref: str) -> dict[str, Task]:
    """Return the tasks by their ids. A bare truth file has none."""
    snapshot = _read_snapshot_of(benchmark, snapshot_ref)
    return {task.work_unit_id: task for task in snapshot.tasks} if snapshot else {}


def facts_of(task: Task, held_out: Container[str]) -> Facts:
    """Return what a result keeps of a task. Long texts and lists are cut, so that results stay small.

    `held_out` has the ids of the PRs that are only to be counted.
    """
    facts = Facts(
        frozen_on=task.frozen_at.date(),
        first_time_author=task.author_merged_count + task.author_closed_count == 0,
        labels=task.labels,
        author_login=task.author_login,
        author_merged_count=task.author_merged_count,
        author_closed_count=task.author_closed_count,
        author_role=task.author_role,
        author_account_age_days=task.author_account_age_days,
        base_branch=task.base_branch,
        head_branch=task.head_branch,
        size=task.size,
    )
    if task.commit_messages is not None:
        facts.commit_subjects = [message.partition("\n")[0] for message in task.commit_messages[:MAX_SUBJECTS]]
    if task.linked_issues is not None:
        facts.linked_issues = {issue.number: issue.title for issue in task.linked_issues}
    if task.similar_pulls is not None:
        repo = repo_of(task.work_unit_id)
        visible = [pull for pull in task.similar_pulls if work_unit_id(repo, pull.number) not in held_out]
        facts.similar_pulls = {pull.number: pull.title for pull in visible}
        facts.similar_held_out = len(task.similar_pulls) - len(visible)
    if task.body is not None:
        facts.body = task.body[:MAX_BODY_LENGTH]
        if len(task.body) > MAX_BODY_LENGTH:
            facts.body_length = len(task.body)
    if task.change is not None:
        facts.paths = task.change.paths[:MAX_PATHS]
        if len(task.change.paths) > MAX_PATHS:
            facts.path_count = len(task.change.paths)
    return facts


def _describe_units(result: Result, snapshot: Snapshot) -> None:
    """Add each PR's title and facts from the snapshot."""
    tasks = {task.work_unit_id: task for task in snapshot.tasks}
    held_out = {unit.work_unit_id for unit in result.every_pr() if unit.held_out}
    for unit in result.every_pr():
        task = tasks.get(unit.work_unit_id)
        if task is not None:
            unit.title = task.title
            unit.facts = facts_of(task, held_out)


def _describe_and_mask(result: Result, benchmark: Path) -> None:
    snapshot = _read_snapshot_of(benchmark, result.report.snapshot_ref)
    if snapshot:
        _describe_units(result, snapshot)
    _mask_answers(result, snapshot)


def _complete(result: Result, benchmark: Path, source: str) -> Result:
    """Refuse a result that cannot be scored, and add what needs the snapshot. `source` names the answers."""
    _describe_and_mask(result, benchmark)
    check_scorable(result, source)
    result.labels = report_labels(result)
    return result


def evaluate(benchmark: Path, proposals: Sequence[Path], agent_id: str | None = None) -> Result:
    """Score proposals files against a benchmark folder or a bare truth file."""
    check_agent_id(agent_id)
    truth = read_truth(benchmark)
    reader = ProposalReader(proposals, truth, agent_id)
    result = score_units(truth, reader, reader.subject_id)
    result.report.subject_id = reader.subject_id  # Full-form entries name the agent as they are read.
    if reader.is_stopped and silent_share(result) < 1:
        return evaluate_part(benchmark, result.asked_prs(), "stopped", reader.subject_id)
    return _complete(result, benchmark, ", ".join(map(str, proposals)))


def evaluate_proposals(benchmark: Path, proposals: Iterable[Proposal], agent_id: str | None = None) -> Result:
    """Score the proposals that `propose` returned for this benchmark."""
    check_agent_id(agent_id)
    result = score_units(read_truth(benchmark), proposals, agent_id or DEFAULT_AGENT_ID)
    return _complete(result, benchmark, "The agent's answers")


def evaluate_part(
    benchmark: Path, proposals: Sequence[Proposal], choice: Choice, agent_id: str | None = None
) -> Result:
    """Score only the PRs that were asked. Among so few, failed calls are shown rather than refused."""
    truth = read_truth(benchmark)
    asked = {proposal.work_unit_id for proposal in proposals}
    truth.truths = [entry for entry in truth.truths if entry.work_unit_id in asked]
    result = score_units(truth, proposals, agent_id or DEFAULT_AGENT_ID)
    result.partial = choice
    _describe_and_mask(result, benchmark)
    return result
