"""Finds an agent's signals: the failed steps, statuses and comments that `[answers]` can map to an action."""

import re
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from bot.formats.base import Action
from bot.formats.config import Answers, SignalKind
from bot.masking import mask
from bot.replay.session import Session

_LONGEST_PATTERN: Final = 80
# A status of `error` and a check that timed out are not among these, as they report a crash.
_REJECTIONS: Final = ("failure", "action_required")
_HTML_COMMENT: Final = re.compile(r"<!--.*?-->", re.DOTALL)
# The parts of a fixed comment that differ from one PR to the next: links, mentions, quotations and numbers.
_VARYING: Final = re.compile(r'https?://\S+|@[\w/-]+|"[^"]*"|\b[0-9a-f]{7,40}\b|\d+')

_CRASH: Final = re.compile(
    r"^Traceback \(most recent call last\)|^\s+File .*, line \d+|^panic: |^thread '.*' panicked|^Exception in thread "
    r"|^\s+at .*:\d+:\d+\)?$|^Unhandled error: |^(Error: )?(Type|Reference|Syntax|Range|Http)Error\b"
    r"|: (command )?not found$|: No such file or directory|: Permission denied$|: unbound variable$|: [Ss]yntax error"
    r"|^(curl: \(\d+\)|jq: error|fatal: |npm (ERR!|error)|GraphQL: )|\bHTTP [45]\d\d\b"
    r"|\bE(NOENT|CONNREFUSED|NOTFOUND)\b|^Input required and not supplied|^Resource not accessible by"
    r"|^Not Found( - https:.*)?$|^(failed to update|could not add label|'.*' not found$)|^[45]\d\d status code",
    re.MULTILINE,
)
# A shell exits with a higher code only if it could not start a program, or a signal ended one.
_HIGHEST_CHOSEN_CODE: Final = 125
_SETUP_STEP: Final = re.compile(r"([\w.-]+/)?(check ?out|set ?up|install|cache)\b", re.IGNORECASE)
_REPORTING_STEP: Final = re.compile(r"notif|slack|discord|telegram|telemetry|metrics|upload|clean ?up", re.IGNORECASE)


class FailedStep(NamedTuple):
    """A workflow's step that failed, or a command that exited with an error.

    `names` holds what settings may call it, with the workflow's own name for it first. `innermost` names the step
    within an action that failed. `stage` is Pre, Main or Post. `earlier` names the steps
    that had succeeded by then.
    """

    description: str
    output: str
    names: tuple[str, ...]
    innermost: str = ""
    code: int = 1
    stage: str = "Main"
    earlier: tuple[str, ...] = ()

    @property
    def is_side_step(self) -> bool:
        """Whether it only reports or tidies up after the agent's work, so that ignoring it gives no false score."""
        follows_work = any(not _SETUP_STEP.match(name) for name in self.earlier)
        return follows_work and (self.stage == "Post" or bool(_REPORTING_STEP.search(self.names[0])))

    def has_crashed(self, title: str) -> bool:
        """Say whether something shows that it did not fail on purpose. A quotation of the PR's title shows nothing."""
        if self.stage != "Main" or _SETUP_STEP.match(self.innermost) or not 0 < self.code <= _HIGHEST_CHOSEN_CODE:
            return True
        return bool(_CRASH.search(self.output.replace(title, "")))


class Signal(NamedTuple):
    """An entry of `[answers]` may match any of `texts`. `pattern` is the one to suggest, or empty if there is none."""

    kind: SignalKind
    texts: tuple[str, ...]
    pattern: str
    reason: str = ""

    @property
    def entry(self) -> str:
        """The entry of `[answers]` that matches it. A wildcard replaces what is secret, unprintable or too long."""
        words = " ".join(mask(self.pattern).replace("##[", "*").split())
        pattern = "".join(one if one.isprintable() else "*" for one in words)
        if len(pattern) > _LONGEST_PATTERN:
            pattern = f"{pattern[:_LONGEST_PATTERN]}*"
        return f"{self.kind}: {pattern}" if pattern.strip("* ") else ""


def signal_of_step(step: FailedStep) -> Signal:
    """A step without a name is known by its action. The suggestion holds for any version of that."""
    return Signal("failed", step.names, re.sub(r"^(\S+/\S+@)\S+$", r"\1*", step.names[0]), step.output)


def _signal_of_status(name: str, state: str, description: str | None) -> Signal:
    """The bare name stands for a rejection. Any other state must be spelled out, as in `lint is success`."""
    is_rejection = state in _REJECTIONS
    texts = (f"{name} is {state}", name) if is_rejection else (f"{name} is {state}",)
    return Signal("status", texts, name if is_rejection else "", description or "")


def _status_signals(session: Session) -> Iterator[Signal]:
    """Only the last state of each status and check run counts."""
    statuses = [one for path, posted in session.posted.items() if path.startswith("statuses/") for one in posted]
    for name, status in {one["context"]: one for one in statuses}.items():
        yield _signal_of_status(name, status["state"], status["description"])
    for name, run in {one["name"]: one for one in session.posted["check-runs"]}.items():
        yield _signal_of_status(name, run["conclusion"] or run["status"], run["output"]["summary"])


def _signal_of_comment(text: str) -> Signal:
    lines = (_VARYING.sub("*", line) for line in _HTML_COMMENT.sub("\n", text).splitlines())
    return Signal("comment", (text,), next((line for line in lines if any(map(str.isalpha, line))), ""))


def comments_left(session: Session) -> list[str]:
    """Return the agent's comments and reviews that still stand on the task's PR."""
    pull = session.pull(session.number)
    everyones = [*session.comments(pull).values(), *(pull.reviews or ()), *pull.review_comments]
    return [one.text.strip() for one in everyones if (one.edited_at or one.at) > session.at and one.text.strip()]


def written_signals(session: Session) -> list[Signal]:
    return [*_status_signals(session), *map(_signal_of_comment, comments_left(session))]


def map_signals(signals: Iterable[Signal], answers: Answers) -> dict[Action, Signal]:
    """Return each action that `[answers]` gives one of these signals, with the first such signal."""
    mapped: dict[Action, Signal] = {}
    for signal in signals:
        if action := answers.action_for(signal.kind, signal.texts):
            mapped.setdefault(action, signal)
    return mapped
