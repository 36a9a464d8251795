"""The HTTP front door: verify, store, acknowledge. No work is done inside a request."""

import asyncio
import hmac
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from time import perf_counter
from typing import Final

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy.exc import SQLAlchemyError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.storage.codec import DECODE_ERRORS
from bot.webhook.database import Database
from bot.webhook.jobs import Job, route
from bot.webhook.queue import JobQueue
from bot.webhook.telemetry import ACKNOWLEDGEMENT, DATABASE_UP, DELIVERIES, log

# GitHub sends nothing over 25 MB.
MAX_BODY_BYTES: Final = 25 * 1024 * 1024
# Prometheus gives up on a scrape after 10 s by default.
_COUNTING_SECONDS: Final = 5


def is_signed(secret: bytes, body: bytes, header: str) -> bool:
    """Whether the X-Hub-Signature-256 header is the body's signature under the webhook's secret."""
    expected = "sha256=" + hmac.digest(secret, body, "sha256").hex()
    return hmac.compare_digest(expected.encode(), header.encode())


async def _read_body(request: Request) -> bytes | None:
    """The request's body, or None if it is over the limit."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)


@dataclass
class _Batch:
    """Jobs that are stored in one transaction. `ids` is empty until that has been committed."""

    jobs: list[Job] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)


class _BatchWriter:
    """Jobs that arrive during one commit share the next, so that a burst does not cost a commit for each."""

    def __init__(self, queue: JobQueue) -> None:
        self._queue = queue
        self._lock = asyncio.Lock()
        self._open_batch = _Batch()

    async def store(self, job: Job) -> str:
        """Return the job's id, once it has been committed."""
        batch = self._open_batch
        position = len(batch.jobs)
        batch.jobs.append(job)
        async with self._lock:
            if batch is self._open_batch:
                self._open_batch = _Batch()
            # The batch's first request to get here commits it for all. If that fails, the next one tries.
            if not batch.ids:
                batch.ids = await run_in_threadpool(self._queue.put_all, batch.jobs)
        return batch.ids[position]


def make_app(secret: bytes, queue: JobQueue, database: Database) -> Starlette:
    """The web application, with /webhook, /healthz and /metrics."""
    writer = _BatchWriter(queue)
    job_counter = ThreadPoolExecutor(max_workers=1)  # A database that hangs can then hold only one thread.

    async def receive(request: Request) -> tuple[int, str]:
        """The HTTP status, and a word for what became of the delivery."""
        try:
            body = await _read_body(request)
        except ClientDisconnect:
            return 400, "malformed"
        if body is None:
            return 413, "too_large"
        if not is_signed(secret, body, request.headers.get("x-hub-signature-256", "")):
            return 401, "bad_signature"
        try:
            job = route(request.headers.get("x-github-event", ""), body)
        except DECODE_ERRORS:
            return 400, "malformed"
        if job is None:
            return 200, "ignored"
        delivery = request.headers.get("x-github-delivery")
        try:
            job_id = await writer.store(job)
        except Exception as error:  # DBOS wraps some of the database's errors in its own.
            # SQLAlchemy's own message would quote the job.
            log.error("not stored", delivery=delivery, error=repr(getattr(error, "orig", type(error))))
            return 503, "not_stored"
        log.info("stored", delivery=delivery, job=job_id)
        return 202, "stored"

    async def webhook(request: Request) -> Response:
        start = perf_counter()
        status, outcome = await receive(request)
        DELIVERIES.labels(outcome).inc()
        ACKNOWLEDGEMENT.observe(perf_counter() - start)
        return PlainTextResponse(outcome, status)

    def healthz(request: Request) -> Response:
        try:
            database.ping()
        except SQLAlchemyError:
            return PlainTextResponse("The database does not answer.", 503)
        return PlainTextResponse("ok")

    def count_jobs() -> None:
        database.ping()  # This fails at once, where DBOS may wait for the database to come back.
        queue.update_metrics()

    def metrics(request: Request) -> Response:
        counting = job_counter.submit(count_jobs)
        try:
            counting.result(_COUNTING_SECONDS)
        except Exception:  # The other metrics matter most while the database is down.
            counting.cancel()
            DATABASE_UP.set(0)
        else:
            DATABASE_UP.set(1)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return Starlette(
        routes=[Route("/webhook", webhook, methods=["POST"]), Route("/healthz", healthz), Route("/metrics", metrics)]
    )
