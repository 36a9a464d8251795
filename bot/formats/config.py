"""`paretobot.toml`: a repository's own conventions. Lists extend the built-in ones."""

from typing import Annotated, Final, Literal

from msgspec import Meta, Struct, field

from bot.formats.base import Action
from bot.formats.comparison import SUBJECTS, FailOn, Metric

CONFIG_FILE: Final = "paretobot.toml"


class _Table(Struct, rename="kebab", forbid_unknown_fields=True):
    pass


class Labels(_Table):
    request_changes: list[str] = []
    hold: list[str] = []
    ignore: list[str] = []
    stale: list[str] = []
    status_prefixes: list[str] = []


class MergeBot(_Table):
    title_prefixes: list[str] = []
    labels: list[str] = []
    comments: list[str] = []


class GatePolicy(_Table):
    """`watch` and `protect` name actions or single figures. Without `watch`, everything is watched."""

    watch: Annotated[list[str], Meta(min_length=1)] | None = None
    protect: list[str] = field(default_factory=lambda: ["merge.precision", "close.precision"])
    floors: dict[str, Annotated[float, Meta(ge=0, le=1)]] = {}

    def __post_init__(self) -> None:
        figures = [name for name in (*(self.watch or ()), *self.protect) if name not in SUBJECTS]
        for name in (*figures, *self.floors):
            Metric.parse(name)


class Config(_Table):
    settle: Literal["final", "first"] = "final"
    bots: list[str] = []
    maintainers: list[str] = []
    agents: list[str] = []
    command_prefixes: list[str] = []
    labels: Labels = field(default_factory=Labels)
    merge_bot: MergeBot = field(default_factory=MergeBot)
    overrides: dict[int, Literal[Action, "unresolved"]] = {}
    gate: GatePolicy = field(default_factory=GatePolicy)
    fail_on: FailOn = "confirmed"
    template: str | None = None
