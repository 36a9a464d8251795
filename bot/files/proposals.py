"""The one reader and validator of proposals files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from io import BufferedReader
from pathlib import Path
from typing import Final

import msgspec

from bot.errors import InputError
from bot.files.codec import DECODE_ERRORS, decode, explain, line_at
from bot.files.disk import MIB, open_bounded, read_rest
from bot.formats.base import DEFAULT_AGENT_ID
from bot.formats.proposals import Act, FullEntry, Origin, Proposal, ShortEntry, parse_action
from bot.formats.truth import Truth

MAX_LINE_BYTES: Final = MIB
_MAX_PROBLEMS: Final = 20
_PR: Final = re.compile(
    r"(?:https?://[^/]+/(?P<url>[^/]+/[^/]+)/pull/|(?P<id>[^\s#/]+/[^\s#/]+)#|#)?0*(?P<number>[1-9][0-9]{0,17})"
    r"(?(url)(?:[/?#].*)?)",
    re.IGNORECASE,
)
_Decoder = Callable[[bytes], FullEntry | ShortEntry]
_FULL: Final[_Decoder] = msgspec.json.Decoder(FullEntry).decode
_SHORT: Final[_Decoder] = msgspec.json.Decoder(ShortEntry).decode


def _decoder_for(raw: bytes) -> _Decoder:
    keys = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
    return _SHORT if "pr" in keys or keys.keys().isdisjoint(FullEntry.__struct_encode_fields__) else _FULL


def _split(file: BufferedReader, path: Path) -> tuple[Iterable[bytes], Callable[[int], int]]:
    """A file's entries, undecoded, and a way to find the line of the nth."""
    blank_lines = 0
    while (start := file.peek()) and start.isspace():
        blank_lines += file.read(len(start)).count(b"\n")
    if not start.lstrip().startswith(b"["):
        return iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), lambda index: blank_lines + index + 1
    data = read_rest(file)
    entries = decode(data, list[msgspec.Raw], path, "Write one JSON array, or one JSON object a line.")

    def find_line(index: int) -> int:
        end = 0
        for entry in entries[: index + 1]:
            end = data.index(entry, end) + len(entry)
        return blank_lines + line_at(data, end - len(entries[index]))

    return map(bytes, entries), find_line


class ProposalReader:
    """Streams the proposals of some files, then raises one InputError if anything was wrong with them.

    With `truth`, entries must belong to that benchmark. `agent_id` names the agent, whatever the entries call it.
    """

    def __init__(self, paths: Sequence[Path], truth: Truth | None = None, agent_id: str | None = None) -> None:
        self._paths, self._truth, self._agent_id = paths, truth, agent_id
        self._snapshot_ref = truth.snapshot_ref if truth else None
        self._subject: str | None = None
        self._shards: set[tuple[int, int]] = set()
        self._problems: list[str] = []

    @property
    def subject_id(self) -> str:
        """Known once the proposals have been read."""
        return self._agent_id or self._subject or DEFAULT_AGENT_ID

    def __iter__(self) -> Iterator[Proposal]:
        for path in self._paths:
            with open_bounded(path) as file:
                yield from self._read(path, *_split(file, path))
        if self._problems:
            raise InputError("\n".join(self._problems))
        if self._truth is not None:
            self._check_shards()

    def _read(self, path: Path, entries: Iterable[bytes], find_line: Callable[[int], int]) -> Iterator[Proposal]:
        decoder = _SHORT
        for index, raw in enumerate(entries):
            if len(raw) > MAX_LINE_BYTES:
                raise InputError(f"{path}:{find_line(index)}: an entry is over 1 MiB. Write one proposal a line.")
            try:
                try:  # No entry fits both forms, and it is most likely of its predecessor's.
                    entry = decoder(raw)
                except msgspec.DecodeError:
                    if raw.isspace():
                        continue
                    decoder = _decoder_for(raw)
                    entry = decoder(raw)
                yield self._from_short(entry) if isinstance(entry, ShortEntry) else self._from_full(entry)
            except (*DECODE_ERRORS, ValueError) as error:
                self._problems.append(f"{path}:{find_line(index)}: {explain(error, raw)}")
                if len(self._problems) == _MAX_PROBLEMS:
                    raise InputError("\n".join([*self._problems, "Stopped there; more may follow."])) from None

    def _from_full(self, entry: FullEntry) -> Proposal:
        if entry.snapshot_ref != self._snapshot_ref:
            self._adopt_snapshot(entry.snapshot_ref)
        if entry.subject.id != self._subject:
            self._adopt_subject(entry.subject.id)
        said = entry.prediction.action if isinstance(entry.prediction, Act) else entry.prediction
        return Proposal(entry.work_unit_id, said.answer, said.reason)

    def _from_short(self, entry: ShortEntry) -> Proposal:
        if self._subject != DEFAULT_AGENT_ID and not self._agent_id:
            self._adopt_subject(DEFAULT_AGENT_ID)
        unit = f"{self._prefix}{entry.pr}" if isinstance(entry.pr, int) else self._find_unit(entry.pr)
        if entry.error or (entry.error is not None and entry.action is None):
            proposal = Proposal(unit, "failed", entry.error)
        else:
            proposal = Proposal(unit, parse_action(entry.action), entry.reason or "")
        if entry.origin is not None:
            self._note_origin(entry.origin)
            proposal.call = entry.origin.call
        return proposal

    def _note_origin(self, origin: Origin) -> None:
        self._shards.add(origin.shard)
        if origin.snapshot_ref and origin.snapshot_ref != self._snapshot_ref:
            self._adopt_snapshot(origin.snapshot_ref)

    def _adopt_snapshot(self, ref: str) -> None:
        if self._snapshot_ref is not None:
            raise ValueError(
                f"`snapshotRef`: this answers snapshot {ref[:12]}, not {self._snapshot_ref[:12]}; "
                "run the agent again on this benchmark"
            )
        self._snapshot_ref = ref

    def _adopt_subject(self, subject: str) -> None:
        if self._subject is not None:
            raise ValueError(f"`subject.id`: two agents, {self._subject!r} and {subject!r}; score each on its own")
        self._subject = subject

    @cached_property
    def _shared_prefix(self) -> str | None:
        """`owner/repo#`, if every PR of the benchmark is of one repository."""
        if self._truth is None:
            return "#"
        ids = [entry.work_unit_id for entry in self._truth.truths]
        repo, mark, _ = min(ids).partition("#")
        return repo + mark if mark and max(ids).startswith(repo + mark) else None

    @cached_property
    def _prefix(self) -> str:
        if self._shared_prefix is None:
            raise ValueError("`pr`: the benchmark spans several repositories; write owner/repo#123")
        return self._shared_prefix

    def _find_unit(self, text: str) -> str:
        match = _PR.fullmatch(text.strip())
        if match is None:
            raise ValueError(f"`pr`: cannot read {text[:60]!r}; write 123, #123, owner/repo#123 or the PR's URL")
        repo = match["url"] or match["id"]
        is_ours = repo is None or f"{repo}#".lower() == (self._shared_prefix or "").lower()
        return self._prefix + match["number"] if is_ours else f"{repo}#{match['number']}"

    def _check_shards(self) -> None:
        totals = {total for _, total in self._shards}
        missing = [f"{n}/{total}" for total in totals for n in range(1, total + 1) if (n, total) not in self._shards]
        if missing:
            raise InputError(f"Missing shard {', '.join(missing)}. Pass the proposals file of every shard.")
