"""What `paretobot eval` keeps in a benchmark's `tries` folder: the agent, and a numbered folder for each full try."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Final

import msgspec
from msgspec import Meta

from bot.errors import InputError
from bot.formats.base import Format
from bot.formats.comparison import Scope
from bot.formats.config import Automation
from bot.formats.price import Rate
from bot.formats.result import Result
from bot.storage.codec import decode
from bot.storage.disk import MIB, read_bytes, unwritable, write_files
from bot.storage.kinds import TRIES_FOLDER, TRIES_GITIGNORE, is_tries_folder
from bot.storage.results import encode_result, read_result

LAST: Final = "last"
_AGENT_FILE: Final = "agent.json"
_RATE_FILE: Final = "rate.json"
_RECORD_FILE: Final = "try.json"
_RESULT_FILE: Final = "result.json"
_NUMBER: Final = re.compile(r"[0-9]{1,9}")


class AgentOptions(Format, kw_only=True, omit_defaults=True):
    """An agent with the options that were given for it. `pass_env` holds the variables' names, and never a value."""

    agent: str
    prompt: str | None = None
    settings: tuple[str, ...] = ()
    jobs: Annotated[int, Meta(ge=1)] | None = None
    max_wait: int | None = None
    repeats: Annotated[int, Meta(ge=1)] | None = None
    timeout: float | None = None
    pass_env: tuple[str, ...] = ()
    cache_dir: str | None = None
    cache_key: str | None = None
    agent_paths: tuple[str, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    no_sandbox: bool | None = None
    actions: tuple[str, ...] = ()
    max_cost: float | None = None


class Try(Format, kw_only=True):
    """One run over the whole benchmark. `against` is the number of the try that it was compared with.

    `automate` and `wrongClose` are the settings that it was made under. Earlier releases did not keep them.
    `options` say how to run its agent again, unless they may hold a secret.
    """

    number: int
    name: str | None = None
    agent: str
    options: AgentOptions | None = None
    at: datetime
    score: float | None
    scope: Scope = None
    automate: Automation | None = None
    wrong_close: float | None = None
    against: int | None = None
    benchmark_checksum: str
    answers_checksum: str

    @property
    def title(self) -> str:
        return f"try {self.number} ({self.name})" if self.name else f"try {self.number}"


def is_try(result_path: Path) -> bool:
    return is_tries_folder(result_path.parent.parent)


def _read_record(path: Path) -> Try:
    return decode(read_bytes(path, MIB), Try, path, f"Delete {path.parent} to go on without this try.")


def automation_of_try(result_path: Path) -> Automation | None:
    """Return the `[automate]` that this result was made under, if it is a try that kept one."""
    record = result_path.with_name(_RECORD_FILE)
    return _read_record(record).automate if is_try(result_path) and record.is_file() else None


def check_try_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w .+-]{0,63}", name) or name.isdecimal() or name == LAST:
        raise InputError(
            f"{name[:80]!r} cannot name a try. Use up to 64 letters, digits, spaces, dots and hyphens, "
            f"as in shorter-prompt, but neither a number nor `{LAST}`."
        )


class Tries:
    """The tries of one benchmark."""

    def __init__(self, benchmark: Path) -> None:
        self.folder = benchmark / TRIES_FOLDER
        self.agent_file = self.folder / _AGENT_FILE

    def create(self) -> None:
        """Make the folder, which git ignores. Refuse one that holds the user's own files."""
        if is_tries_folder(self.folder):
            return
        if self.folder.is_dir() and not self.agent_file.exists() and not self.read_all() and any(self.folder.iterdir()):
            raise InputError(f"{self.folder}: `eval` keeps its tries here, but the folder holds other files. Move it.")
        write_files({self.folder / ".gitignore": [TRIES_GITIGNORE]})

    def read_agent(self) -> AgentOptions | None:
        if not self.agent_file.is_file():
            return None
        return decode(read_bytes(self.agent_file, MIB), AgentOptions, self.agent_file, "Pass --agent to replace it.")

    def write_agent(self, options: AgentOptions) -> None:
        write_files({self.agent_file: [msgspec.json.encode(options)]})

    def read_rate(self, agent: str) -> Rate | None:
        """Return the last rate that was measured, if it is this agent's."""
        path = self.folder / _RATE_FILE
        return decode(read_bytes(path, MIB), dict[str, Rate], path, "Delete it.").get(agent) if path.is_file() else None

    def write_rate(self, agent: str, rate: Rate) -> None:
        write_files({self.folder / _RATE_FILE: [msgspec.json.encode({agent: rate})]})

    def _numbers(self) -> list[int]:
        return sorted(int(path.name) for path in self.folder.glob("*") if _NUMBER.fullmatch(path.name))

    def read_all(self) -> list[Try]:
        """Return the tries, oldest first. One that was cut short has no record, and is passed over."""
        paths = [self.folder / str(number) / _RECORD_FILE for number in self._numbers()]
        return [_read_record(path) for path in paths if path.is_file()]

    def find(self, reference: str) -> Try | None:
        """Return the try with this number, the newest with this name, or for `last` the newest of all."""
        for one in reversed(self.read_all()):
            if reference in (LAST, str(one.number), one.name):
                return one
        return None

    def require(self, reference: str) -> Try:
        found = self.find(reference)
        if found is None:
            raise InputError(
                f"There is no try {reference[:80]!r} in {self.folder}. `paretobot eval` makes a try, and "
                "`paretobot eval --list` lists them. For another benchmark's tries, pass --benchmark."
            )
        return found

    def record_path(self, one: Try) -> Path:
        return self.folder / str(one.number) / _RECORD_FILE

    def result_path(self, one: Try) -> Path:
        return self.folder / str(one.number) / _RESULT_FILE

    def read_result(self, one: Try) -> Result:
        try:
            return read_result(self.result_path(one))
        except InputError:
            folder = self.result_path(one).parent
            raise InputError(f"The result of {one.title} cannot be read. Delete {folder} to go on.") from None

    def claim_number(self) -> int:
        """Take the next number by making its folder, so that two runs at once get different ones."""
        while True:
            number = max(self._numbers(), default=0) + 1
            try:
                (self.folder / str(number)).mkdir()
            except FileExistsError:
                continue
            except OSError as error:
                raise unwritable(self.folder, error) from None
            return number

    def write(self, one: Try, result: Result) -> None:
        """Store the try. Its result takes the try's name, under which it is then ranked."""
        result.report.subject_id = one.name or f"{one.title}: {one.agent}"
        write_files({self.result_path(one): encode_result(result), self.record_path(one): [msgspec.json.encode(one)]})
