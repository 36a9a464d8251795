"""The answers that a run need not ask for. On disk, each version of an agent has its own cache."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from time import time
from typing import Final, Protocol

from msgspec import Struct
from msgspec.structs import replace

from bot.agents.base import TaskData
from bot.agents.cache.fingerprint import CACHE_NAME
from bot.agents.cache.version import Version, checksum_of, make_key
from bot.formats.proposals import Proposal
from bot.masking import masker
from bot.storage.cache import Cache, open_cache

_KEPT_SECONDS: Final = 30 * 24 * 3600
_MAX_REPLY_LENGTH: Final = 20_000


class Question(Struct):
    """One call. A task has one question for each repeat."""

    task: TaskData
    task_key: str
    repeat: int

    @property
    def key(self) -> str:
        return f"{self.task_key}/{self.repeat}"


class RemoteAnswers(Protocol):
    """Carries answers, by the key of their question, between runs of one version: one agent on one set of tasks."""

    def download(self, version: str, keys: Set[str], holds: Callable[[Proposal], bool]) -> dict[str, Proposal]: ...

    def upload(self, version: str, answers: Mapping[str, Proposal]) -> None: ...


class Elsewhere(Struct):
    """The answers that are not on this machine: a baseline's proposals, and those of other runs."""

    proposals: Sequence[Proposal] = ()
    remote: RemoteAnswers | None = None


def _shorten(reply: str) -> str:
    if len(reply) <= _MAX_REPLY_LENGTH:
        return reply
    half = _MAX_REPLY_LENGTH // 2
    return f"{reply[:half]}\n[{len(reply) - 2 * half:,} characters are left out here.]\n{reply[-half:]}"


class AnswerStore:
    """One run's answers and replies, wherever they come from. A failure is held only while the run lasts.

    After `look_up`, `proposals` holds the baseline's by the key of their task, and `missing` what is left to ask.
    """

    def __init__(self, version: Version, disk: Cache | None = None, elsewhere: Elsewhere | None = None) -> None:
        self.version = version
        self._disk = disk
        self._elsewhere = elsewhere or Elsewhere()
        self._mask = masker()
        self._questions: dict[str, list[Question]] = {}
        self._answers: dict[str, Proposal] = {}
        self._replies: dict[str, str] = {}
        self._outdated: list[str] = []
        self._tasks_key = ""
        self._is_rolled_back = False
        self.proposals: dict[str, Proposal] = {}
        self.missing: list[Question] = []
        self.added: list[str] = []
        self.has_found_any = False
        self.outdated_by: set[str] = set()

    def _still_holds(self, answer: Proposal) -> bool:
        """Say whether a stored answer is still this agent's. If it is, it tells the version which files are read."""
        changed = self.version.changes_since(answer)
        self.outdated_by |= changed
        if answer.call and not changed and self.version.reads is None:
            self.version.reads = answer.call.reads
        return not changed

    def look_up(self, tasks: Mapping[str, TaskData], repeats: int, *, fresh: bool) -> None:
        """`tasks` are by key. With `fresh`, their old answers are forgotten once the agent has given a new one.

        The remote is asked even then, as it may hold the fresh answers of this run's earlier attempts.
        """
        self._tasks_key = make_key(sorted(tasks))
        for proposal in () if fresh else self._elsewhere.proposals:
            call = proposal.call
            if call and call.key in tasks and max(1, len(call.votes)) == repeats and self._still_holds(proposal):
                self.proposals[call.key] = proposal
        for key, task in tasks.items():
            if key not in self.proposals:
                self._questions[key] = [Question(task, key, repeat) for repeat in range(repeats)]
        needed = [question for questions in self._questions.values() for question in questions]
        if needed and self._elsewhere.remote:
            keys = {question.key for question in needed}
            self._answers = self._elsewhere.remote.download(self._tasks_key, keys, self._still_holds)
        if self._disk and not fresh:
            self._load(self._disk, needed)
        elif self._disk:
            self._outdated = [key for key in self._disk.list_keys() if key.partition("/")[0] in tasks]
        self.missing = [question for question in needed if question.key not in self._answers]
        self.has_found_any = len(self.missing) < len(needed)

    def _load(self, disk: Cache, questions: list[Question]) -> None:
        for question in questions:
            if (answer := disk.get(question.key, Proposal)) and self._still_holds(answer):
                self._answers.setdefault(question.key, answer)

    def held(self) -> list[Proposal]:
        """Return every answer that needs no call, wherever it came from."""
        return [*self.proposals.values(), *self._answers.values()]

    def repeats_of(self, task_key: str) -> list[Proposal]:
        """Return the answers to all of a task's questions, or none while one is missing."""
        keys = [question.key for question in self._questions.get(task_key, ())]
        return [self._answers[key] for key in keys] if all(key in self._answers for key in keys) else []

    def find_reply(self, task_key: str, *, of_this_run: bool) -> str | None:
        """Return the masked text of the last reply to a task."""
        stored = self._disk.get(f"{task_key}/reply", str) if self._disk and not of_this_run else None
        return self._replies.get(task_key, stored)

    def add(self, question: Question, answer: Proposal, reply: str | None) -> None:
        self.version.stamp(answer)
        self._answers[question.key] = answer
        if reply is not None:
            self._replies[question.task_key] = _shorten(self._mask(reply).encode(errors="replace").decode())
        if answer.answer == "failed":
            return
        self.added.append(question.key)
        if self._disk:
            entries = {question.key: answer, f"{question.task_key}/reply": self._replies.get(question.task_key)}
            self._disk.put({**dict.fromkeys(self._outdated), **entries})
            self._outdated = []

    def note_rewritten_files(self) -> None:
        """Store with this run's answers how the agent left the files that it also writes, so that an edit shows."""
        left = {name: checksum for name in self.version.rewritten if (checksum := checksum_of(name))}
        for key in self.added if left else ():
            if self._disk and (call := self._answers[key].call):
                self._disk.put({key: replace(self._answers[key], call=replace(call, reads=(call.reads or {}) | left))})

    def roll_back(self) -> None:
        """Keep none of this run's answers for a later one."""
        if self._disk:
            self._disk.put(dict.fromkeys(self.added))
        self.added = []
        self._is_rolled_back = True

    def upload(self) -> None:
        """Leave the answers for later runs. Those that were taken up go too, as their own run may lose them."""
        answers = {key: one for key, one in self._answers.items() if one.answer != "failed"}
        if answers and self._elsewhere.remote and not self._is_rolled_back:
            self._elsewhere.remote.upload(self._tasks_key, answers)


def _remove_if_idle(path: Path) -> None:
    with suppress(OSError):
        if time() - path.stat().st_mtime <= _KEPT_SECONDS:
            return
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


@contextmanager
def open_answers(folder: Path, agent_key: str) -> Iterator[Cache]:
    """Open the answers of one version of an agent, and delete those of versions that are no longer used."""
    path = folder / f"answers-{agent_key}"
    _remove_if_idle(path)
    with open_cache(path) as cache:
        path.touch()  # This marks it as in use.
        for other in folder.iterdir():
            if CACHE_NAME.fullmatch(other.name):
                _remove_if_idle(other)
        yield cache
