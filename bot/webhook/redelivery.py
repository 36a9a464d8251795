"""Asks GitHub again for the deliveries that the bot missed or could not store."""

from datetime import UTC, datetime, timedelta
from typing import Final

from bot.github.app import App
from bot.webhook.database import Database
from bot.webhook.telemetry import log

# Passes overlap, since GitHub may list a delivery late, and its clock may differ from ours.
_OVERLAP: Final = timedelta(minutes=5)


class Redelivery:
    def __init__(self, app: App, database: Database) -> None:
        self._app = app
        self._database = database
        self._since: datetime | None = None

    def redeliver(self) -> None:
        """Ask for what has failed since the last good pass. While the database is down, this raises instead."""
        started = datetime.now(UTC)
        self._database.ping()
        asked = self._app.redeliver_failures(self._since)
        self._since = started - _OVERLAP
        if asked:
            log.info("asked for redelivery", deliveries=asked)
