"""`paretobot.toml`: a repository's own conventions. Lists extend the built-in ones."""

import re
from collections.abc import Sequence
from datetime import date
from fnmatch import fnmatchcase
from typing import Annotated, Final, Literal, TypeVar, get_args

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from bot.formats.base import CONFIG_FILE as CONFIG_FILE
from bot.formats.base import Action
from bot.formats.comparison import SUBJECTS, FailOn, Metric, Row
from bot.formats.price import Price

# How many right closes it takes to make up for closing one PR that was merged in the end.
WRONG_CLOSE: Final = 4.0

SignalKind = Literal["failed", "status", "comment"]


class _Table(Struct, rename="kebab", forbid_unknown_fields=True):
    pass


class Labels(_Table):
    close: list[str] = []
    request_changes: list[str] = []
    hold: list[str] = []
    ignore: list[str] = []
    stale: list[str] = []
    status_prefixes: list[str] = []


class MergeBot(_Table):
    title_prefixes: list[str] = []
    labels: list[str] = []
    comments: list[str] = []


def _matches(pattern: str, text: str) -> bool:
    """Compare without regard to case or spacing. `*` stands for any text, and no other character is special."""
    pattern, text = (" ".join(one.casefold().split()) for one in (pattern, text))
    return fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", pattern))


def _split_entry(entry: str) -> tuple[str, str]:
    kind, _, pattern = entry.partition(":")
    return kind.strip().lower(), pattern.strip()


class Answers(_Table):
    """What else counts as each action when a replayed agent does it. `*` stands for any text.

    `failed: NAME` is a step or a job that fails. `status: NAME` is a commit status or a check run that reports a
    failure, and `status: NAME is STATE` one in another state. `comment: TEXT` is a comment that contains the text.
    """

    close: list[str] = []
    request_changes: list[str] = []
    hold: list[str] = []
    merge: list[str] = []

    def __post_init__(self) -> None:
        for _, entry in self.entries():
            kind, pattern = _split_entry(entry)
            if kind not in get_args(SignalKind) or not pattern:
                raise ValueError(f'{entry!r} is not "failed: STEP OR JOB", "status: NAME" or "comment: TEXT"')

    def entries(self) -> list[tuple[Action, str]]:
        actions: tuple[Action, ...] = ("close", "request_changes", "hold", "merge")
        return [(action, entry) for action in actions for entry in getattr(self, action)]

    def action_for(self, kind: SignalKind, texts: Sequence[str]) -> Action | None:
        """Return the first action with an entry of this kind that matches one of the texts."""
        for action, entry in self.entries():
            its_kind, pattern = _split_entry(entry)
            if its_kind == kind and any(
                _matches(f"*{pattern}*" if kind == "comment" else pattern, one) for one in texts
            ):
                return action
        return None


class ReplayRules(_Table):
    """`ignore` names the steps, jobs and routes that may fail without harm to a replayed agent's answer."""

    ignore: list[str] = []

    def ignores(self, *names: str) -> bool:
        """Say whether any of these names is listed, in any case. `*` stands for any text. A route needs no method."""
        routes = [re.sub(r"^(GET|HEAD|POST|PUT|PATCH|DELETE) ", "", name) for name in names]
        return any(_matches(pattern, name) for pattern in self.ignore for name in (*names, *routes))


class GatePolicy(_Table):
    """`watch` and `protect` name actions or single figures. Without `watch`, everything is watched.

    `wrong_close` is what net benefit charges for closing a PR that was merged in the end, counted in right closes.
    """

    watch: Annotated[list[str], Meta(min_length=1)] | None = None
    protect: list[str] = field(default_factory=lambda: ["merge.precision", "close.precision"])
    floors: dict[str, Annotated[float, Meta(ge=0, le=1)]] = {}
    wrong_close: Annotated[float, Meta(gt=0, le=1000)] = WRONG_CLOSE

    def __post_init__(self) -> None:
        figures = [name for name in (*(self.watch or ()), *self.protect) if name not in SUBJECTS]
        for name in (*figures, *self.floors):
            Metric.parse(name)


class AutomatedCloses(_Table, kw_only=True):
    """Without `confidence`, every close is automated. `precision` is the promise that the gate protects."""

    confidence: Annotated[float, Meta(ge=0, le=1)] = 0
    precision: Annotated[float, Meta(gt=0, lt=1)]
    since: date | None = None


class AutomatedLabels(_Table):
    only: Annotated[list[str], Meta(min_length=1)]
    precision: Annotated[float, Meta(gt=0, lt=1)]
    since: date | None = None


class Automation(_Table):
    """What runs unattended. It has no key for merges, as nothing merges unattended.

    An act's `since` is the day on which it was switched on. The table's own `since` serves an act without one.
    """

    close: AutomatedCloses | None = None
    labels: AutomatedLabels | None = None
    since: date | None = None

    @property
    def close_since(self) -> date | None:
        """The day from which closes are automated. It is None if they are not, or if the table names no day."""
        return (self.close.since or self.since) if self.close else None

    @property
    def labels_since(self) -> date | None:
        """The day from which labels are automated. It is None if they are not, or if the table names no day."""
        return (self.labels.since or self.since) if self.labels else None


class _Rules(_Table):
    """The settings that the top level and a repository's table have in common."""

    bots: list[str] = []
    maintainers: list[str] = []
    agents: list[str] = []
    command_prefixes: list[str] = []
    labels: Labels = field(default_factory=Labels)
    merge_bot: MergeBot = field(default_factory=MergeBot)
    overrides: dict[int, Literal[Action, "unresolved"]] = {}


class RepoRules(_Rules):
    """One repository's table. Its lists extend those of the top level, and its `settle` and overrides win."""

    settle: Literal["final", "first"] | None = None


_T = TypeVar("_T", bound=_Table)


def _extended(shared: _T, own: _Table) -> _T:
    values: dict[str, object] = {}
    for name in own.__struct_fields__:
        base, addition = getattr(shared, name), getattr(own, name)
        if isinstance(addition, _Table):
            values[name] = _extended(base, addition)
        elif isinstance(addition, list):
            values[name] = base + addition
        elif isinstance(addition, dict):
            values[name] = base | addition
        elif addition is not None:
            values[name] = addition
    return replace(shared, **values)


class Config(_Rules):
    """The keys of `repos` are in lower case."""

    settle: Literal["final", "first"] = "final"
    repos: dict[str, RepoRules] = {}
    scope: Annotated[list[Row], Meta(min_length=1)] | None = None
    gate: GatePolicy = field(default_factory=GatePolicy)
    automate: Automation = field(default_factory=Automation)
    replay: ReplayRules = field(default_factory=ReplayRules)
    answers: Answers = field(default_factory=Answers)
    prices: dict[str, Price] = {}
    fail_on: FailOn = "confirmed"
    template: str | None = None

    def table_of(self, repo: str) -> RepoRules:
        """Return the repository's own table, or an empty one."""
        return self.repos.get(repo.lower(), RepoRules())

    def for_repo(self, repo: str) -> "Config":
        """Return the settings that hold in this repository: those of the top level, extended by its own."""
        return replace(_extended(self, self.table_of(repo)), repos={})
