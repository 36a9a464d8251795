"""Reads, validates and writes proposals files."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from io import BufferedReader
from pathlib import Path
from typing import Final

import msgspec

from bot.errors import InputError
from bot.formats.base import DEFAULT_AGENT_ID, SHA256_PATTERN, repo_of
from bot.formats.proposals import Act, FullEntry, Label, Origin, Proposal, to_proposal, to_short_entry
from bot.formats.references import PrIndex
from bot.formats.truth import Truth
from bot.storage.codec import DECODE_ERRORS, UTF16_PROBLEM, explain, lines_before_fault, mistaken_kind
from bot.storage.disk import is_stream, open_bounded, unwritable, write_files
from bot.storage.kinds import identify_file, is_table, is_utf16
from bot.storage.proposals.entries import (
    UNFINISHED,
    read_entries,
    refuse_pandas_frame,
    refuse_unfinished,
    skip_blank_start,
)
from bot.storage.proposals.short_form import ExportedEntry, read_reference, refuse_lone_label
from bot.storage.proposals.tables import LabelRows, read_rows, to_entry

_MAX_PROBLEMS: Final = 20
_FULL_FORM: Final = msgspec.json.Decoder(FullEntry)
_SHORT_FORM: Final = msgspec.json.Decoder(ExportedEntry)
_BAD_ENTRY: Final = (*DECODE_ERRORS, ValueError)


def write_proposals(path: Path, proposals: Sequence[Proposal], origin: Origin, *, with_repo: bool = False) -> None:
    """Write the short form, with the run's origin on every line.

    Proposals of several repositories are keyed by work unit id, and others by number. A part of a run, such as a
    shard, may hold only one of its benchmark's repositories: `with_repo` then asks for the id all the same.
    """
    with_repo = with_repo or len({repo_of(proposal.work_unit_id) for proposal in proposals}) > 1
    entries = (to_short_entry(proposal, origin, with_repo=with_repo) for proposal in proposals)
    lines = (msgspec.json.encode(entry) + b"\n" for entry in entries)
    write_files({path: lines})


def mark_unfinished(path: Path) -> None:
    """Add a line to the proposals that a run is about to replace, so that they are refused if it never does."""
    try:
        if is_stream(path):  # What a stream already holds is not replaced.
            return
        if identify_file(path).kind == "proposals" and UNFINISHED not in path.read_bytes():
            with path.open("ab") as file:
                file.write(b"\n" + UNFINISHED + b"\n")
    except OSError as error:
        raise unwritable(path, error) from None


def _is_full_form(raw: bytes) -> bool:
    keys = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
    return "pr" not in keys and any(key in keys for key in FullEntry.__struct_encode_fields__)


class ProposalReader:
    """Streams the proposals of some files, then raises one InputError if anything was wrong with them.

    With `truth`, entries must belong to that benchmark. `agent_id` names the agent, whatever the entries call it.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        truth: Truth | None = None,
        agent_id: str | None = None,
        *,
        needs_every_shard: bool = True,
    ) -> None:
        self._needs_every_shard = needs_every_shard
        self._paths = paths
        self._truth = truth
        self._agent_id = agent_id
        self._snapshot_ref = truth.snapshot_ref if truth else None
        self._subject: str | None = None
        self._shards: set[tuple[int, int]] = set()
        self._problems: list[str] = []
        self.is_stopped = False

    @property
    def subject_id(self) -> str:
        """Known once the proposals have been read."""
        return self._agent_id or self._subject or DEFAULT_AGENT_ID

    def __iter__(self) -> Iterator[Proposal]:
        for path in self._paths:
            with open_bounded(path) as file:
                if is_utf16(file.peek()):
                    raise InputError(f"{path}: {UTF16_PROBLEM}.")
                first_line = skip_blank_start(file)
                read = self._read_table if is_table(file.peek()) else self._read_json
                try:
                    yield from read(path, file, first_line)
                except InputError as error:  # The rest cannot be read, but the problems so far are still told.
                    raise InputError("\n".join([*self._problems, str(error)])) from None
        if self._problems:
            raise InputError("\n".join(self._problems))
        if self._truth is not None and self._needs_every_shard:
            self._check_shards()

    def _read_table(self, path: Path, file: BufferedReader, first_line: int) -> Iterator[Proposal]:
        rows = LabelRows()
        for row in read_rows(file, first_line):
            try:
                if complete := rows.add(row, self._read_short(msgspec.json.encode(to_entry(row)))):
                    yield complete
            except ValueError as error:
                self._note_problem(f"{path}:{row.line}: {error}")
        if rows.last:
            yield rows.last

    def _read_json(self, path: Path, file: BufferedReader, first_line: int) -> Iterator[Proposal]:
        # No entry fits both forms, so the previous entry's form is tried first. Most lines are then parsed once.
        read_entry = self._read_short
        for line, raw in read_entries(file, first_line):
            try:
                yield read_entry(raw)
            except _BAD_ENTRY:
                if not raw.strip():
                    continue
                try:
                    read_entry = self._read_full if _is_full_form(raw) else self._read_short
                    yield read_entry(raw)
                except _BAD_ENTRY as error:
                    self._note_bad_json(path, line, raw, error)

    def _note_bad_json(self, path: Path, line: int, raw: bytes, error: Exception) -> None:
        refuse_unfinished(raw, path)
        if line == 1 and (mistake := mistaken_kind(raw, "proposals")):
            raise InputError(f"{path}: {mistake}") from None
        refuse_pandas_frame(raw, path)
        self._note_problem(f"{path}:{line + lines_before_fault(error, raw)}: {explain(error, raw)}")

    def _note_problem(self, problem: str) -> None:
        self._problems.append(problem)
        if len(self._problems) == _MAX_PROBLEMS:
            raise InputError("Stopped there; more may follow.") from None

    def _read_full(self, raw: bytes) -> Proposal:
        entry = _FULL_FORM.decode(raw)
        if entry.snapshot_ref != self._snapshot_ref:
            self._adopt_snapshot(entry.snapshot_ref)
        if entry.subject.id != self._subject:
            self._adopt_subject(entry.subject.id)
        prediction = entry.prediction
        choice = prediction.action if isinstance(prediction, Act) else prediction
        if type(choice) is Label:
            return Proposal(entry.work_unit_id, choice.answer, choice.reason, labels=tuple(choice.labels))
        return Proposal(entry.work_unit_id, choice.answer, choice.reason)

    def _read_short(self, raw: bytes) -> Proposal:
        entry = _SHORT_FORM.decode(raw)
        origin = entry.origin
        if origin is not None:
            self._shards.add(origin.shard)
            self.is_stopped |= origin.stopped
            if origin.snapshot_ref and origin.snapshot_ref != self._snapshot_ref:
                self._adopt_snapshot(origin.snapshot_ref)
        if not self._agent_id and self._subject != DEFAULT_AGENT_ID:
            self._adopt_subject(DEFAULT_AGENT_ID)
        if entry.label:
            refuse_lone_label(entry)
        return to_proposal(entry, self._id_of(entry), origin.call if origin else None)

    def _adopt_snapshot(self, ref: str) -> None:
        """Take the first snapshot that is named as the one that every entry must answer."""
        if not re.fullmatch(SHA256_PATTERN, ref):
            raise ValueError("`snapshotRef`: not 64 lower-case hexadecimal digits")
        if self._snapshot_ref is not None:
            raise ValueError(
                f"`snapshotRef`: this answers snapshot {ref[:12]}, not {self._snapshot_ref[:12]}; "
                "run the agent again on this benchmark"
            )
        self._snapshot_ref = ref

    def _adopt_subject(self, subject: str) -> None:
        """Take the first agent that is named as the one that every entry must be of."""
        if self._subject is not None:
            raise ValueError(f"`subject.id`: two agents, {self._subject!r} and {subject!r}; score each on its own")
        self._subject = subject

    @cached_property
    def _index(self) -> PrIndex:
        return PrIndex([entry.work_unit_id for entry in self._truth.truths] if self._truth else [])

    def _id_of(self, entry: ExportedEntry) -> str:
        if isinstance(entry.pr, int) and not (entry.repo or entry.repository or entry.repo_full_name):
            return self._index.id_of_number(entry.pr)
        return self._index.id_of(read_reference(entry, self._index.repos))

    def _check_shards(self) -> None:
        totals = {total for _, total in self._shards}
        expected = [(index, total) for total in sorted(totals) for index in range(1, total + 1)]
        missing = [f"{index}/{total}" for index, total in expected if (index, total) not in self._shards]
        if missing:
            raise InputError(f"Missing shard {', '.join(missing)}. Pass the proposals file of every shard.")
