"""An agent's answers: the short form, the full form, and the one shape that both become."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Final, Literal, TypeVar, cast

from msgspec import Meta, field

from bot.formats.base import ACTIONS, SHA256_PATTERN, Answer, Format, Id
from bot.formats.trace import Trace
from bot.label_names import distinct_labels
from bot.masking import mask, quote_start

ProposalT = TypeVar("ProposalT", bound="Proposal")

MAX_LABELS: Final = 20
MAX_LABEL_LENGTH: Final = 100
_MAX_AMOUNT: Final = 10**9
_MAX_MODEL_LENGTH: Final = 200

# `read_labels` and `read_confidence` check these two fields, as their errors can name the fix.
_LABELS_SCHEMA: Final = {
    "type": ["array", "null"],
    "maxItems": MAX_LABELS,
    "items": {"type": "string", "pattern": r"\S", "maxLength": MAX_LABEL_LENGTH},
}
_CONFIDENCE_SCHEMA: Final = {"type": ["number", "null"], "minimum": 0, "maximum": 1}

# The checksum of each file that an agent read, or null for one that it looked for in vain. `DIR/*.EXT` stands for the
# names of a folder's files, and `DIR/` for their contents.
Reads = dict[str, str | None]


class Identity(Format):
    """Which agent gave an answer, in terms that hold on any machine.

    `key` covers its command, model, prompt and settings. `paths` has a checksum for each file or folder that is
    known to be its own without watching it. Its other files are among the call's `reads`.
    """

    key: str
    paths: dict[str, str] = {}


class Call(Format):
    """What `paretobot run` records beside an answer.

    With `hasUnreadableConfidence`, a reply gave a confidence that was left out, such as 95 or "high".
    `model` is the one that the reply named, which for an alias is the model behind it.
    The answer can be reused while its `key`, its `reads` and the checksums of its `secrets` stay the same.
    """

    key: str = ""
    votes: tuple[Answer, ...] = ()
    seconds: Annotated[float, Meta(ge=0)] | None = None
    tokens: Annotated[int, Meta(ge=0, le=10**12)] | None = None
    cost: Annotated[float, Meta(ge=0)] | None = None
    has_unreadable_confidence: bool = False
    model: str = ""
    trace: Trace | None = None
    reads: Reads | None = None
    secrets: dict[str, str] = {}
    identity: Identity | None = None

    def is_of_same_version(self, other: "Call") -> bool:
        """Whether both calls put the same question to the same version of an agent."""
        ours, theirs = ({**(call.reads or {}), **call.secrets} for call in (self, other))
        agree = all(theirs.get(name, checksum) == checksum for name, checksum in ours.items())
        return bool(self.key) and (self.key, len(self.votes)) == (other.key, len(other.votes)) and agree


class Proposal(Format):
    """One answer, on its whole way from the agent to the result. For a failed call, `reason` is the error."""

    work_unit_id: Id
    answer: Answer
    reason: str = ""
    call: Call | None = None
    labels: tuple[str, ...] = ()
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None

    @property
    def said(self) -> tuple[Answer, str, tuple[str, ...], float | None]:
        """All that the agent said, by which two answers are compared. The call's record is no part of it."""
        return self.answer, self.reason, self.labels, self.confidence

    def copy_answer_to(self, other: ProposalT) -> ProposalT:
        """Make `other` say the same, and return it."""
        other.answer, other.reason = self.answer, self.reason
        other.labels, other.confidence = self.labels, self.confidence
        return other


class Origin(Format):
    """The run that wrote a short entry, so that a stale file or a missing shard is caught.

    `stopped` says that the run was stopped early, as its score had clearly fallen. Such answers never pass.
    """

    snapshot_ref: str = ""
    shard: tuple[Annotated[int, Meta(ge=1)], Annotated[int, Meta(ge=1, le=1024)]] = (1, 1)
    call: Call | None = None
    stopped: bool = False


class ShortForm(Format, kw_only=True):
    """An answer as agents and people write it. Unknown keys are ignored."""

    pr: int | float | str | None = None
    action: str | None = None
    reason: str | None = None
    labels: Annotated[Any, Meta(extra_json_schema=_LABELS_SCHEMA)] = None
    confidence: Annotated[Any, Meta(extra_json_schema=_CONFIDENCE_SCHEMA)] = None
    error: str | bool | None = None
    tokens: Annotated[Any, Meta(description="The tokens that the answer took, as a whole number.")] = None
    cost: Annotated[Any, Meta(description="What the answer cost, in USD.")] = None
    model: Annotated[Any, Meta(description="The model that gave the answer.")] = None

    @property
    def error_text(self) -> str:
        """Why the call failed, or nothing if it did not."""
        return "the call failed" if self.error is True else self.error or ""


class ShortEntry(ShortForm, kw_only=True):
    """The short form as a line of a file, where it must name its PR. Unknown keys are ignored."""

    pr: Annotated[int, Meta(ge=1)] | Annotated[float, Meta(ge=1, le=2**53, extra_json_schema={"multipleOf": 1})] | str
    origin: Origin | None = field(default=None, name="paretobot")


@lru_cache(maxsize=256)
def parse_action(text: str | None) -> Answer:
    """Read an action or `abstain` in any letter case, with spaces or hyphens for underscores."""
    name = re.sub(r"[\s_-]+", "_", (text or "").strip().lower())
    if name != "abstain" and name not in ACTIONS:
        found = "missing" if text is None else f"{quote_start(text, 40)} is unknown"
        raise ValueError(f"`action`: {found}; use {', '.join(ACTIONS)} or abstain")
    return cast(Answer, name)


def parse_share(text: str) -> float:
    """Read "0.9" or "90%". Raise ValueError if it is no number."""
    text = text.strip()
    try:
        return float(Decimal(text[:-1]) / 100 if text.endswith("%") else text)
    except ArithmeticError:
        raise ValueError(f"{quote_start(text)} is not a number") from None


def read_labels(written: object) -> tuple[str, ...]:
    """Return each name once. Raise ValueError unless they are a list within the limits."""
    if not isinstance(written, list):
        raise ValueError('`labels`: not a list; write the names like ["bug", "docs"], or null for none')
    if len(written) > MAX_LABELS:
        raise ValueError(f"`labels`: {len(written):,} names are too many; give at most {MAX_LABELS}")
    for index, name in enumerate(written):
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f'`labels[{index}]`: blank or not text; write a name like "bug", or leave it out')
        if len(name) > MAX_LABEL_LENGTH:
            raise ValueError(f"`labels[{index}]`: too long; give a name of at most {MAX_LABEL_LENGTH} characters")
    return tuple(distinct_labels(written))


def read_confidence(written: object) -> float:
    """Raise ValueError unless it is a number from 0 to 1."""
    if isinstance(written, bool) or not isinstance(written, int | float):
        raise ValueError("`confidence`: not a number; write one from 0 to 1 without quotes, like 0.9, or null for none")
    if not 0 <= written <= 1:
        raise ValueError("`confidence`: not from 0 to 1; write 90% as 0.9, or null for none")
    return float(written)


def plausible(value: object) -> float | None:
    """Return a count of tokens or a cost, or None if the value cannot be one."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value <= _MAX_AMOUNT else None


def plausible_model(name: object) -> str:
    """Return a model's name as it may be stored and shown, or nothing if it is no plausible name."""
    return mask(name) if isinstance(name, str) and name.isprintable() and len(name) <= _MAX_MODEL_LENGTH else ""


def _with_usage(call: Call | None, written: ShortForm) -> Call:
    """Add the tokens, the cost and the model that a line gives. As in a reply, an unreadable one is left out."""
    call, tokens, cost = call or Call(), plausible(written.tokens), plausible(written.cost)
    if tokens is not None and tokens == int(tokens):
        call.tokens = int(tokens)
    if cost is not None:
        call.cost = cost
    call.model = plausible_model(written.model) or call.model
    return call


def to_proposal(written: ShortForm, work_unit_id: str, call: Call | None) -> Proposal:
    """Convert an agent's reply or a file's line. Raise ValueError if one of its fields cannot be read."""
    if written.cost is not None or written.tokens is not None or written.model is not None:
        call = _with_usage(call, written)
    if written.error:
        return Proposal(work_unit_id, "failed", written.error_text, call)
    proposal = Proposal(work_unit_id, parse_action(written.action), written.reason or "", call)
    if written.labels is not None:
        proposal.labels = read_labels(written.labels)
    if written.confidence is not None:
        proposal.confidence = read_confidence(written.confidence)
    return proposal


def to_short_entry(proposal: Proposal, origin: Origin, *, with_repo: bool) -> ShortEntry:
    """Convert a proposal into the line that `paretobot run` writes for it."""
    pr = proposal.work_unit_id if with_repo else int(proposal.work_unit_id.rpartition("#")[2])
    origin = Origin(origin.snapshot_ref, origin.shard, proposal.call, origin.stopped)
    if proposal.answer == "failed":
        return ShortEntry(pr=pr, error=proposal.reason, origin=origin)
    return ShortEntry(
        pr=pr,
        action=proposal.answer,
        reason=proposal.reason or None,
        labels=list(proposal.labels) or None,
        confidence=proposal.confidence,
        origin=origin,
    )


class _Strict(Format, forbid_unknown_fields=True):
    pass


class _Kind(_Strict, tag_field="kind"):
    answer: ClassVar[Answer]


class Merge(_Kind, tag="merge"):
    answer = "merge"
    reason = ""


class Hold(_Kind, tag="hold"):
    answer = "hold"
    reason = ""


class Close(_Kind, tag="close"):
    answer = "close"
    reason: Literal["defective", "duplicate", "spam", "stale", "out_of_scope"] = field(name="reasonClass")


class RequestChanges(_Kind, tag="request_changes"):
    answer = "request_changes"
    reason: Annotated[str, Meta(pattern=r"\S", max_length=500)] = field(name="blockingConcern")


class Label(_Kind, tag="label"):
    answer = "label"
    labels: Annotated[
        list[Annotated[str, Meta(pattern=r"\S", max_length=MAX_LABEL_LENGTH)]],
        Meta(min_length=1, max_length=MAX_LABELS),
    ]

    def __post_init__(self) -> None:
        for index, name in enumerate(self.labels):
            if self.labels.index(name) < index:
                raise ValueError(f"`labels[{index}]` repeats an earlier label")

    @property
    def reason(self) -> str:
        return ", ".join(self.labels)


class Act(_Kind, tag="act"):
    action: Merge | Close | RequestChanges | Label | Hold


class Abstain(_Kind, tag="abstain"):
    answer = "abstain"
    reason = ""


class Subject(_Strict):
    kind: Literal["agent"]
    id: Id


class FullEntry(_Strict):
    """The form for programs. Unknown keys are errors."""

    schema_version: Literal[1]
    benchmark_id: Annotated[str, Meta(min_length=1, max_length=128)]
    # The reader matches the pattern once for each distinct value, rather than for each of a million lines.
    snapshot_ref: Annotated[str, Meta(extra_json_schema={"pattern": SHA256_PATTERN})]
    work_unit_id: Id
    subject: Subject
    prediction: Act | Abstain
