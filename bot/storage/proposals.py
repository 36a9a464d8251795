"""The one reader and validator of proposals files."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Final

import msgspec

from bot.errors import InputError
from bot.formats.base import DEFAULT_AGENT_ID, SHA256_PATTERN
from bot.formats.proposals import Act, FullEntry, Proposal, ShortEntry, parse_action
from bot.formats.truth import Truth
from bot.storage.batches import read_batches
from bot.storage.codec import DECODE_ERRORS, explain, mistaken_kind
from bot.storage.disk import open_bounded

_MAX_PROBLEMS: Final = 20
_PR: Final = re.compile(
    r"(?:https?://[^/]+/(?P<url>[^/]+/[^/]+)/pull/|(?P<id>[^\s#/]+/[^\s#/]+)#|#)?0*(?P<number>[1-9][0-9]{0,17})"
    r"(?(url)(?:[/?#].*)?)",
    re.IGNORECASE,
)
_FULL: Final = msgspec.json.Decoder(FullEntry).decode
_SHORT: Final = msgspec.json.Decoder(ShortEntry).decode
_BAD_ENTRY: Final = (*DECODE_ERRORS, ValueError)


def _is_full(raw: bytes) -> bool:
    keys = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
    return "pr" not in keys and not keys.keys().isdisjoint(FullEntry.__struct_encode_fields__)


def _other_than(known: str | None, values: list[str]) -> list[str]:
    return (
        [] if known and values.count(known) == len(values) else [one for one in dict.fromkeys(values) if one != known]
    )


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
        return chain.from_iterable(self._read())

    def _read(self) -> Iterator[list[Proposal]]:
        for path in self._paths:
            with open_bounded(path) as file:
                for raws, lines in read_batches(file):
                    try:
                        yield self._convert(list(filter(None, raws)))
                    except _BAD_ENTRY:  # The batch mixes the forms, or has a fault whose line must be found.
                        if lines[0] == 1 and (mistake := mistaken_kind(raws[0], "proposals")):
                            raise InputError(f"{path}: {mistake}") from None
                        yield from (self._convert_one(raw, f"{path}:{n}") for raw, n in zip(raws, lines, strict=True))
        if self._problems:
            raise InputError("\n".join(self._problems))
        if self._truth is not None:
            self._check_shards()

    def _convert_one(self, raw: bytes, place: str) -> list[Proposal]:
        try:
            return self._convert([raw] if raw.strip() else [])
        except _BAD_ENTRY as error:
            self._problems.append(f"{place}: {explain(error, raw)}")
            if len(self._problems) == _MAX_PROBLEMS:
                raise InputError("\n".join([*self._problems, "Stopped there; more may follow."])) from None
            return []

    def _convert(self, raws: list[bytes]) -> list[Proposal]:
        """Validate entries that are all of the first one's form. No entry fits both."""
        if not raws:
            return []
        return (
            self._from_full(list(map(_FULL, raws))) if _is_full(raws[0]) else self._from_short(list(map(_SHORT, raws)))
        )

    def _from_full(self, entries: list[FullEntry]) -> list[Proposal]:
        self._adopt_snapshots([entry.snapshot_ref for entry in entries])
        self._adopt_subjects([entry.subject.id for entry in entries])
        return [
            Proposal(entry.work_unit_id, said.answer, said.reason)
            for entry in entries
            for said in [entry.prediction.action if isinstance(entry.prediction, Act) else entry.prediction]
        ]

    def _from_short(self, entries: list[ShortEntry]) -> list[Proposal]:
        origins = [entry.origin for entry in entries if entry.origin is not None]
        self._shards.update(origin.shard for origin in origins)
        self._adopt_snapshots([origin.snapshot_ref for origin in origins if origin.snapshot_ref])
        self._adopt_subjects([] if self._agent_id else [DEFAULT_AGENT_ID])
        return [
            Proposal(
                f"{self._prefix}{entry.pr}" if isinstance(entry.pr, int) else self._find_unit(entry.pr),
                "failed" if entry.error else parse_action(entry.action),
                entry.error or entry.reason or "",
                entry.origin.call if entry.origin else None,
            )
            for entry in entries
        ]

    def _adopt_snapshots(self, refs: list[str]) -> None:
        for ref in _other_than(self._snapshot_ref, refs):
            if not re.fullmatch(SHA256_PATTERN, ref):
                raise ValueError("`snapshotRef`: not 64 lower-case hexadecimal digits")
            if self._snapshot_ref is not None:
                raise ValueError(
                    f"`snapshotRef`: this answers snapshot {ref[:12]}, not {self._snapshot_ref[:12]}; "
                    "run the agent again on this benchmark"
                )
            self._snapshot_ref = ref

    def _adopt_subjects(self, subjects: list[str]) -> None:
        for subject in _other_than(self._subject, subjects):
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
