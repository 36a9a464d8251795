"""Starts the bot, keeps it in order while it runs, and stops it cleanly."""

import os
import signal
import socket
from collections.abc import Callable
from threading import Event, Thread
from typing import Final

import uvicorn

from bot.errors import InputError
from bot.github.app import App
from bot.webhook.database import Database
from bot.webhook.handlers import handle
from bot.webhook.queue import JobQueue
from bot.webhook.redelivery import Redelivery
from bot.webhook.routes import make_app
from bot.webhook.settings import Settings
from bot.webhook.telemetry import configure_logging, log

_GRACE_SECONDS: Final = 5
_TEND_SECONDS: Final = 4
_PRUNE_SECONDS: Final = 3600
_REDELIVERY_SECONDS: Final = 300


def _repeat(chore: Callable[[], object], seconds: float, stop: Event) -> None:
    """Do a chore in the background, now and every so many seconds, until `stop` is set."""

    def loop() -> None:
        while not stop.is_set():
            try:
                chore()
            except Exception as error:  # The database or GitHub may come back, so the loop must outlive them.
                log.warning("chore failed", chore=chore.__name__, error=repr(error))
            stop.wait(seconds)

    Thread(target=loop, daemon=True).start()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Use another --host or --port.") from None


def run_server(settings: Settings, host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT, and then end the process."""
    app = App(settings.app_id, settings.private_key, settings.api_url)
    listener = _listen(host, port)
    database = Database(settings.database_url)
    queue = JobQueue(database, lambda job: handle(job, app, database))
    configure_logging()
    queue.start()

    stop = Event()
    _repeat(queue.tend, _TEND_SECONDS, stop)
    _repeat(queue.prune, _PRUNE_SECONDS, stop)
    _repeat(Redelivery(app, database).redeliver, _REDELIVERY_SECONDS, stop)

    routes = make_app(settings.secret, queue, database)
    config = uvicorn.Config(routes, log_config=None, access_log=False, timeout_graceful_shutdown=_GRACE_SECONDS)
    for stopping in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises the signal again once it has stopped.
        signal.signal(stopping, signal.SIG_IGN)
    log.info("listening", host=host, port=listener.getsockname()[1])
    uvicorn.Server(config).run([listener])

    stop.set()
    queue.stop(_GRACE_SECONDS)
    log.info("stopped")
    os._exit(0)  # A normal exit would wait for workers that GitHub has stalled. Their jobs are stored.
