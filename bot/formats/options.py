"""The options that `paretobot snapshot` was given. A benchmark keeps them, so that a refresh makes it the same way."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated, Final, NamedTuple

from msgspec import Meta

from bot.formats.base import Format

DEFAULT_HOLDOUT: Final = 0.3


class SnapshotOptions(Format, kw_only=True):
    """`archives` is empty for a history from GitHub, and otherwise holds one folder for each of `repos`.

    Paths are relative to the benchmark's folder, or start with `~/`. An option that was not given has its default.
    Without `holdout`, the newest 30% are held out, or nothing with `until`.

    `clones` is empty, or holds a git clone for each of `repos`. `diffs` is null in a new benchmark, whose tasks then
    have code unless too many lack it. Where it is absent, they have none.
    """

    repos: list[str]
    archives: list[str] = []
    clones: list[str] = []
    horizon_days: int = 14
    since: datetime | None = None
    until: datetime | None = None
    limit: int | None = None
    at: datetime | None = None
    holdout: Annotated[float, Meta(ge=0, lt=1)] | None = None
    holdout_repos: list[str] = []
    keep_unresolved: bool = False
    diffs: bool | None = False
    todays_bodies: bool = False
    config: str | None = None
    max_history: int | None = None

    def holdout_share(self) -> float:
        """Return the share that is held out of each repository that is not held out whole."""
        if self.holdout is not None:
            return self.holdout
        return 0 if self.until else DEFAULT_HOLDOUT


_IRREGULAR_NAMES: Final = {
    "repos": "OWNER/REPO",
    "archives": "--archive",
    "clones": "--clone",
    "holdout_repos": "--holdout-repo",
}


class OptionChange(NamedTuple):
    """An option's name on the command line, and its two values in words."""

    name: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.name}: {self.old} → {self.new}"


def find_path(stored: str, folder: Path) -> Path:
    """Return where a path among the options of the benchmark in `folder` leads."""
    if stored.startswith("~/"):
        return Path.home() / stored.removeprefix("~/")
    return Path(os.path.normpath(folder.resolve() / stored))  # The folder may not exist yet.


def option_name(field: str) -> str:
    """Spell a field of `SnapshotOptions` as the command line does."""
    return _IRREGULAR_NAMES.get(field, "--" + field.replace("_", "-"))


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z").removesuffix("T00:00:00Z")
    if isinstance(value, float):
        return f"{value * 100:g}%"
    if isinstance(value, list):
        return " ".join(value) or "not set"
    return "not set" if value is None else str(value)


def changed_options(old: SnapshotOptions, new: SnapshotOptions) -> list[OptionChange]:
    return [
        OptionChange(option_name(field), _in_words(getattr(old, field)), _in_words(getattr(new, field)))
        for field in SnapshotOptions.__struct_fields__
        if getattr(old, field) != getattr(new, field)
    ]


def as_arguments(options: SnapshotOptions) -> str:
    """Spell the options that are not at their defaults as a command line would, for people to read."""
    words = list(options.repos)
    defaults = SnapshotOptions(repos=options.repos)
    for field in SnapshotOptions.__struct_fields__:
        value = getattr(options, field)
        if value is None or value == getattr(defaults, field):
            continue
        for one in value if isinstance(value, list) else [value]:
            words.append(option_name(field) if one is True else f"{option_name(field)} {_in_words(one)}")
    return " ".join(words)


def known_leaks(options: SnapshotOptions | None) -> list[str]:
    """Return the sentences that must stand beside every score on a benchmark that was made with these options."""
    if options and options.todays_bodies:
        return [
            "This benchmark has a known leak: it was made with --todays-bodies, and a body that was edited later "
            "can give away the outcome. Scores on it may be too high."
        ]
    return []
