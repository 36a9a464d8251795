"""Reads what an agent printed or a model wrote into a proposal."""

import json
import re
from collections.abc import Iterable
from typing import Final

import msgspec

from bot.abridge import keep_both_ends, last_traceback
from bot.agents.base import CallFailed, TaskData
from bot.agents.meter import charge, note_model
from bot.agents.model.labels import usable_labels
from bot.agents.model.loose import find_answers
from bot.formats.base import Answer, repo_of
from bot.formats.proposals import (
    MAX_LABEL_LENGTH,
    MAX_LABELS,
    Call,
    Proposal,
    ShortForm,
    parse_action,
    parse_share,
    read_confidence,
    read_labels,
)
from bot.formats.references import parse_reference
from bot.label_names import distinct_labels, label_identities, label_identity
from bot.masking import label_masker, mask, quote_start
from bot.storage.codec import DECODE_ERRORS, explain

MAX_REPLY_BYTES: Final = 1024 * 1024
_MAX_REASON_LENGTH: Final = 2000


def _is_nothing(written: object) -> bool:
    """Say whether it is null, or a way to write null as text."""
    return str(written).strip().lower() in ("", "none", "null")


def _confidence(written: object) -> float | None:
    """Also read "0.9" and "90%". Leave out anything unclear, such as 90 or "high", rather than fail the call."""
    try:
        return read_confidence(parse_share(written) if isinstance(written, str) else written)
    except ValueError:
        return None


def _repository_labels(task: TaskData) -> list[str]:
    return [*task.get("availableLabels", ()), *task.get("labels", ())]


def _check_pr(answered: int | float | str | None, task: TaskData) -> None:
    """A reply need not name its PR. If it does, the number must be the task's, and so must any repository."""
    if answered is None:
        return
    text = str(answered).removesuffix(".0")
    reference = parse_reference(text)
    is_other_repo = reference and reference.repo and reference.repo.lower() != repo_of(task["workUnitId"]).lower()
    if is_other_repo or not re.search(rf"(^|[#/]){task['number']}(?!\.?\d)", text):
        # The PR that was asked about is not named, as it may be held out.
        named = quote_start(text) if isinstance(answered, str) else text
        raise ValueError(f"`pr`: it answers {named}, but was asked about another PR")


def _storable(text: str) -> str:
    """Replace any lone surrogate, which no file could store."""
    return text.encode(errors="replace").decode()


def clean_text(text: str) -> str:
    """Make an agent's text safe to store."""
    return _storable(mask(text))


def _clean_labels(names: tuple[str, ...], task: TaskData) -> tuple[str, ...]:
    mask_label = label_masker(_repository_labels(task))
    return tuple(_storable(mask_label(name))[:MAX_LABEL_LENGTH] for name in names)


def fit_proposal(task: TaskData, answer: Answer, reason: str, labels: Iterable[str]) -> Proposal:
    """Make a proposal of what an agent did, cut to what can be stored. The repository's own labels are cut last."""
    known = label_identities(_repository_labels(task))
    names = distinct_labels(name for name in _clean_labels(tuple(labels), task) if name.strip())
    kept = sorted(names, key=lambda name: label_identity(name) not in known)[:MAX_LABELS]
    return Proposal(task["workUnitId"], answer, clean_text(reason)[:_MAX_REASON_LENGTH], labels=tuple(kept))


def _shorten_error(error: str) -> str:
    if len(error) <= _MAX_REASON_LENGTH:
        return error
    return keep_both_ends(last_traceback(error) or error, _MAX_REASON_LENGTH)


def _unreadable(why: str, reply: str) -> CallFailed:
    return CallFailed(f"unreadable answer: {clean_text(why)}: {clean_text(reply)[:200]!r}")


def _read_fields(fields: object, task: TaskData) -> Proposal:
    reply = msgspec.convert(fields, ShortForm)
    if reply.error:
        raise CallFailed(_shorten_error(clean_text(reply.error_text)))
    _check_pr(reply.pr, task)
    answer = parse_action(reply.action)
    reason = clean_text(reply.reason or "")[:_MAX_REASON_LENGTH]
    names = () if reply.labels is None else read_labels(reply.labels)
    labels = _clean_labels(names, task) if names else ()
    confidence = _confidence(reply.confidence)
    call = Call(has_unreadable_confidence=confidence is None and not _is_nothing(reply.confidence))
    return Proposal(task["workUnitId"], answer, reason, call, labels, confidence)


def read_reply(data: bytes, task: TaskData) -> Proposal:
    """Read one short-form answer to the task. Raise CallFailed if it is unreadable or reports an error."""
    try:
        # Unlike msgspec, `json` reads the NaN and the lone surrogates that an agent's own `json.dumps` writes.
        fields = json.loads(data)
        if isinstance(fields, dict):
            charge(fields.get("tokens"), fields.get("cost"))
            note_model(fields.get("model"))
        return _read_fields(fields, task)
    except (*DECODE_ERRORS, ValueError) as error:
        text = data.decode(errors="replace")
        raise _unreadable(explain(error, data), text) from None


def read_command_output(output: bytes, task: TaskData) -> Proposal:
    """The answer is the last object that starts a line. What comes before it is the agent's log."""
    start = output.rfind(b"\n{") + 1
    return read_reply(output[start:].strip(), task)


def read_model_reply(text: str, task: TaskData) -> Proposal:
    """Read the one answer in a model's text, which may be loose. What it says of its own usage is ignored.

    Where it states its answer again, the later word on each field counts, as the earlier one may be a draft.
    """
    known = label_identities(_repository_labels(task))
    stated: dict[str, object] = {}
    proposals = []
    try:
        for fields in find_answers(text):
            stated |= fields
            proposals.append(_read_fields(stated | {"labels": usable_labels(stated.get("labels"), known)}, task))
    except (*DECODE_ERRORS, ValueError) as error:
        raise _unreadable(explain(error, b""), text) from None
    if not proposals:
        raise _unreadable("it holds no JSON object with an `action`; ask for one in the prompt", text)
    actions = sorted({proposal.answer for proposal in proposals})
    if len(actions) > 1:
        raise _unreadable(f"it gives different answers ({', '.join(actions)}); ask for one JSON object", text)
    return proposals[-1]
