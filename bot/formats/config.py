"""`paretobot.toml`: a repository's own conventions. Lists extend the built-in ones."""

from typing import Final, Literal

from msgspec import Struct, field

from bot.formats.base import Action
from bot.formats.comparison import FailOn

CONFIG_FILE: Final = "paretobot.toml"


class _Table(Struct, rename="kebab", forbid_unknown_fields=True):
    pass


class Labels(_Table):
    request_changes: list[str] = []
    hold: list[str] = []
    ignore: list[str] = []


class MergeBot(_Table):
    title_prefixes: list[str] = []
    labels: list[str] = []


class Config(_Table):
    settle: Literal["final", "first"] = "final"
    bots: list[str] = []
    maintainers: list[str] = []
    agents: list[str] = []
    labels: Labels = field(default_factory=Labels)
    merge_bot: MergeBot = field(default_factory=MergeBot)
    overrides: dict[int, Literal[Action, "unresolved"]] = {}
    fail_on: FailOn = "confirmed"
    template: str | None = None
