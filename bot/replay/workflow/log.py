"""Reads act's JSON log, to learn which steps failed and why, and whether any step ran at all.

act's exit code does not say: it is 0 when a step fails under `continue-on-error`, and when every job is skipped.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Final

import msgspec
from msgspec import Struct, field

from bot.abridge import without_terminal_codes
from bot.formats.config import ReplayRules
from bot.masking import mask
from bot.replay.ending import Exit, excerpt
from bot.replay.signals import FailedStep
from bot.replay.workflow.act import CLEAR_TMP
from bot.storage.codec import DECODE_ERRORS

# act repeats these for every step, as it starts in a folder that may have no git history.
_NOISE: Final = re.compile(r"not located inside a git repository|^unable to get git (revision|ref|repo)")
_CONTINUED: Final = "Failed but continue next step"
_FAILED_STEP: Final = re.compile(r"Failure - (?:Pre |Main |Post )?(.*?)(?: \[[^\[]*\])?$", re.DOTALL)
# The words in which claude-code-action and codex-action refuse to work for a PR's author.
_TURNED_AWAY: Final = re.compile(
    r"Actor does not have write permissions to the repository|Workflow initiated by non-human actor"
    r"|Actor '[^']*' is not permitted to run this action"
)
_EXIT_CODE: Final = re.compile(r"^exit status (\d+)$", re.MULTILINE)
_LINES_SHOWN: Final = 12
_LONGEST_NAME: Final = 80


class _Entry(Struct):
    """A line of the log. act masks secrets only in `msg`, so no other field with a step's output is read.

    `step` names the workflow's own step. `path` holds its id, and then those of the steps within a composite action.
    """

    msg: str
    level: str = ""
    job: str = ""
    job_id: str = field(name="jobID", default="")
    stage: str = ""
    step: str = ""
    path: tuple[str, ...] = field(name="stepID", default=())
    result: str = field(name="stepResult", default="")
    command: str = ""
    raw_output: bool = False

    def is_within(self, other: "_Entry") -> bool:
        return (self.job, self.stage, self.path[: len(other.path)]) == (other.job, other.stage, other.path)

    @property
    def failed_name(self) -> str:
        match = _FAILED_STEP.search(self.msg)
        return (match[1] if match else self.step).partition("\n")[0]


def _read_entries(printed: bytes) -> Iterator[_Entry]:
    """act's own last words are plain text. A very long log comes cut off, and its half of an entry is left out."""
    for line in printed.splitlines():
        try:
            entry = msgspec.json.decode(line, type=_Entry)
        except DECODE_ERRORS:
            entry = _Entry("" if line.endswith(b"}") else line.decode(errors="replace"))
        entry.msg = without_terminal_codes(entry.msg).rstrip()
        if entry.msg and entry.path != (CLEAR_TMP["id"],) and (entry.raw_output or not _NOISE.search(entry.msg)):
            yield entry


def _innermost(step: _Entry, entries: Sequence[_Entry]) -> _Entry:
    """Return the step within a failed composite action that made it fail, or else the step itself."""
    within = [one for one in entries if one.is_within(step)]
    continued = {one.path for one in within if one.msg == _CONTINUED and one.path != step.path}
    inner = (one for one in within if one.result == "failure" and len(one.path) == len(step.path) + 1)
    cause = next((one for one in inner if one.path not in continued), None)
    return _innermost(cause, within) if cause else step


def _output_of(step: _Entry, entries: Sequence[_Entry]) -> str:
    own = [one for one in entries if one.is_within(step)]
    errors = [one.msg[one.msg.find("::error") :] for one in own if one.command == "error"]
    others = [one.msg for one in own if one.raw_output or (one.level == "error" and not one.command)]
    return excerpt("\n".join([*errors, *others[-_LINES_SHOWN:]]))


def _failed_steps(entries: Sequence[_Entry], borrowed: Collection[str]) -> list[_Entry]:
    """Return the innermost step of each failure, the earliest first.

    The `borrowed` steps use other people's actions. What such an action recovers from by itself is no failure.
    """
    failed = [one for one in entries if one.result == "failure"]
    outermost = [
        step
        for step in failed
        if not any(other.path and other.path != step.path and step.is_within(other) for other in failed)
    ]
    return [_innermost(step, entries) for step in outermost if len(step.path) < 2 or step.step not in borrowed]


def _describe(step: _Entry, entries: Sequence[_Entry]) -> FailedStep:
    output, name = _output_of(step, entries), mask(step.failed_name)[:_LONGEST_NAME]
    job_name = step.job.partition("/")[2].strip()  # act puts the workflow's name before it.
    names = (step.step.partition("\n")[0], step.failed_name, step.step, step.job_id, job_name, *step.path)
    code = _EXIT_CODE.search(output)
    passed = (one for one in entries[: entries.index(step)] if one.result == "success" and one.stage == "Main")
    return FailedStep(
        f"failed in the step `{name}` of the job {step.job_id}:",
        output,
        tuple(filter(None, names)),
        innermost=step.failed_name,
        code=int(code[1]) if code else 1,
        stage=step.stage,
        earlier=tuple(one.step for one in passed if len(one.path) == 1),
    )


def read_log(printed: bytes, code: int, rules: ReplayRules, borrowed: Collection[str]) -> Exit:
    """Say how a run of act ended. The exit holds the log as plain text."""
    entries = list(_read_entries(printed))
    text = "".join(f"[{one.job_id}] {one.msg}\n" if one.job_id else f"{one.msg}\n" for one in entries).encode()
    failed = _failed_steps(entries, borrowed)
    if code and not failed:
        return Exit(text, f"exited with code {code}\n{excerpt(text.decode())}")
    turned_away: dict[str, str] = {}  # By job. What fails later in that job is only a consequence.
    failures = []
    for step in failed:
        failure = _describe(step, entries)
        if words := _TURNED_AWAY.search(failure.output):
            turned_away.setdefault(step.job, re.sub("'.*' ", "", words[0]))
        elif step.job not in turned_away and not rules.ignores(*failure.names):
            failures.append(failure)
    if failures:
        return Exit(text, "", failed_steps=tuple(failures))
    if turned_away:
        return Exit(text, "", f"an action turned the author away: {next(iter(turned_away.values()))}")
    if not failed and not any(one.result and one.stage == "Main" for one in entries):
        return Exit(
            text, "", f"every {'step' if any(one.result for one in entries) else 'job'} was skipped by its `if`"
        )
    return Exit(text, "")
