"""A benchmark and proposals in, a result out."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

from bot.errors import InputError
from bot.formats.base import DEFAULT_AGENT_ID, Id
from bot.formats.proposals import Proposal
from bot.formats.result import Facts, Result
from bot.masking import masker
from bot.scoring.matching import score_units
from bot.scoring.scorable import check_scorable
from bot.storage.benchmark import SNAPSHOT_FILE, read_snapshot, read_truth
from bot.storage.proposals import ProposalReader


def check_agent_id(agent_id: str | None) -> None:
    try:
        msgspec.convert(agent_id, Id | None)
    except msgspec.ValidationError:
        raise InputError("The agent id must have 1 to 256 characters.") from None


def _mask_reasons(result: Result) -> None:
    """Proposals that users write have passed through no masking yet."""
    mask = lru_cache(maxsize=1024)(masker())
    for unit in result.units:
        if unit.reason:
            unit.reason = mask(unit.reason)


def _describe_units(result: Result, folder: Path) -> None:
    """Add each PR's title and facts from the snapshot. A bare truth file has none."""
    if not (folder / SNAPSHOT_FILE).exists():
        return
    snapshot = read_snapshot(folder)
    if snapshot.snapshot_checksum != result.report.snapshot_ref:
        raise InputError(f"{folder}: its two files are of different snapshots. Run `paretobot snapshot` again.")
    tasks = {task.work_unit_id: task for task in snapshot.tasks}
    for unit in result.units:
        task = tasks.get(unit.work_unit_id)
        if task is not None:
            is_first_time_author = task.author_merged_count + task.author_closed_count == 0
            unit.title = task.title
            unit.facts = Facts(task.frozen_at.date(), is_first_time_author, task.labels)


def evaluate(benchmark: Path, proposals: Sequence[Path], agent_id: str | None = None) -> Result:
    """Score proposals files against a benchmark folder or a bare truth file."""
    check_agent_id(agent_id)
    truth = read_truth(benchmark)
    reader = ProposalReader(proposals, truth, agent_id)
    result = score_units(truth, reader, reader.subject_id)
    result.report.subject_id = reader.subject_id  # Full-form entries name the agent as they are read.
    _mask_reasons(result)
    check_scorable(result, ", ".join(map(str, proposals)))
    _describe_units(result, benchmark)
    return result


def evaluate_proposals(benchmark: Path, proposals: Iterable[Proposal], agent_id: str | None = None) -> Result:
    """Score the proposals that `propose` returned for this benchmark."""
    check_agent_id(agent_id)
    result = score_units(read_truth(benchmark), proposals, agent_id or DEFAULT_AGENT_ID)
    _mask_reasons(result)
    check_scorable(result, "The agent's answers")
    _describe_units(result, benchmark)
    return result
