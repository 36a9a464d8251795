"""The options that `paretobot snapshot` was given. A benchmark keeps them, so that a refresh makes it the same way."""

from datetime import datetime

from bot.formats.base import Format


class SnapshotOptions(Format, kw_only=True):
    """`archives` is empty for a history from GitHub, and otherwise holds one folder for each of `repos`."""

    repos: list[str]
    archives: list[str] = []
    horizon_days: int = 14
    since: datetime | None = None
    limit: int | None = None
    at: datetime | None = None
    keep_unresolved: bool = False
    diffs: bool = False
    todays_bodies: bool = False
    config: str | None = None
    max_history: int | None = None
