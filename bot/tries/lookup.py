"""Finds one PR in a benchmark, and the answers that files hold for it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from bot.errors import InputError
from bot.formats.options import SnapshotOptions
from bot.formats.proposals import Proposal
from bot.formats.references import parse_reference, resolve_pr
from bot.formats.truth import Settled, Truth
from bot.render.explanation import Dossier, NamedAnswer
from bot.render.shared.text import listed
from bot.runs.evaluate import facts_of, read_tasks
from bot.scoring.matching import evidence_of
from bot.scoring.rubric import Rubric
from bot.storage.benchmark import read_truth
from bot.storage.config import read_config
from bot.storage.kinds import identify_file
from bot.storage.proposals.files import ProposalReader
from bot.storage.results import read_result
from bot.storage.tries import LAST, Tries

_USUAL_FILES: Final = (Path("result.json"), Path("proposals.jsonl"))


def _limits(options: SnapshotOptions | None) -> str:
    """Name the options that leave older PRs out."""
    if options is None:
        return "--limit or --since"
    limits = [f"--limit {options.limit}"] if options.limit else []
    if options.since:
        limits.append(f"--since {options.since:%Y-%m-%d}")
    if options.max_history:
        limits.append(f"--max-history {options.max_history}")
    return " or ".join(limits)


def _why_absent(pr: str, truth: Truth) -> str:
    """A benchmark does not list the PRs that it left out, so this is inferred from the ones that it has."""
    wanted = parse_reference(pr)
    known = [reference for entry in truth.truths if (reference := parse_reference(entry.work_unit_id))]
    if wanted is None or not known:
        return "Give an id that its truth.json lists."
    numbers = [one.number for one in known if wanted.repo is None or wanted.repo.lower() == (one.repo or "").lower()]
    if not numbers:
        repos = sorted({one.repo for one in known if one.repo})
        return f"It holds only PRs of {listed(repos)}. Pass another --benchmark."
    options = truth.options
    if options and options.at:
        return f"It holds only PRs that were open on {options.at:%Y-%m-%d} (--at). Take a snapshot without that."
    if options and options.until and wanted.number > max(numbers):
        return f"It holds only PRs whose window ended before {options.until:%Y-%m-%d} (--until)."
    if wanted.repo is None and len({one.repo for one in known}) > 1:
        return "It holds several repositories. Write OWNER/REPO#NUMBER to learn the likely reason."
    if wanted.number > max(numbers):
        return (
            f"Its newest PR is #{max(numbers)}. A later one enters when its whole window has passed: "
            "run `paretobot snapshot` then."
        )
    if wanted.number < min(numbers) and (limits := _limits(options)):
        return f"Its oldest PR is #{min(numbers)}, so {limits} probably left this one out. Take a longer snapshot."
    reasons = [
        "the number is an issue's",
        "the PR was never open and ready for review",
        "it became ready outside the period that the benchmark covers",
        "its author's account is deleted",
    ]
    if options is None or options.diffs is not False:
        reasons.append("its diff could not be recovered")
    return f"The benchmark does not record why. One of these is likely: {'; '.join(reasons)}."


def _read_answer(path: Path, truth: Truth, work_unit_id: str) -> Proposal | None:
    """Return the last answer for this PR in a result or a proposals file, which must be of this benchmark."""
    proposals: Sequence[Proposal] | ProposalReader
    if identify_file(path).kind == "result":
        result = read_result(path)
        if result.report.snapshot_ref != truth.snapshot_ref:
            raise InputError(f"{path}: this result is of another benchmark. Pass its --benchmark, or score again.")
        proposals = result.every_pr()
    else:
        proposals = ProposalReader([path], truth, needs_every_shard=False)
    answers = [proposal for proposal in proposals if proposal.work_unit_id == work_unit_id]
    return answers[-1] if answers else None


def _answers(benchmark: Path, files: Sequence[Path], truth: Truth, work_unit_id: str) -> list[NamedAnswer]:
    answers = []
    for path in files:
        proposal = _read_answer(path, truth, work_unit_id)
        answers.append(NamedAnswer(str(path), proposal or Proposal(work_unit_id, "silent")))
    given = {path.resolve() for path in files}
    usual = {path: str(path) for path in _USUAL_FILES}
    tries = Tries(benchmark)
    with suppress(InputError):
        if last := tries.find(LAST):
            usual[tries.result_path(last)] = last.title
    for path, name in usual.items():
        if path.is_file() and path.resolve() not in given:
            with suppress(InputError):  # Nobody asked for this file, and it may be of another benchmark.
                if proposal := _read_answer(path, truth, work_unit_id):
                    answers.append(NamedAnswer(name, proposal))
    return answers


def look_up(benchmark: Path, pr: str, files: Sequence[Path] = ()) -> Dossier:
    """Gather what is known of a PR. Answers come from `files`, the usual two in this folder and the last try."""
    truth = read_truth(benchmark)
    entries = {entry.work_unit_id: entry for entry in truth.truths}
    work_unit_id = resolve_pr(pr, entries)
    if work_unit_id is None:
        raise InputError(f"PR {pr} is not in the benchmark {benchmark}. {_why_absent(pr, truth)}")
    entry = entries[work_unit_id]
    dossier = Dossier(
        work_unit_id=work_unit_id,
        held_out=entry.held_out,
        evidence=evidence_of(entry),
        horizon_days=truth.horizon_days,
        options=truth.options,
        rubric=Rubric(read_config(None).scope, truth.unscored_labels),
        answers=_answers(benchmark, files, truth, work_unit_id),
    )
    if isinstance(entry, Settled):
        dossier.action = entry.action
        dossier.reversal = entry.reversal or None
    else:
        dossier.why_unresolved = entry.why
    if task := read_tasks(benchmark, truth.snapshot_ref).get(work_unit_id):
        dossier.title = task.title
        dossier.facts = facts_of(task, {entry.work_unit_id for entry in truth.truths if entry.held_out})
    return dossier
