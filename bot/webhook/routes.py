"""The HTTP front door: verify, store, acknowledge. No work is done inside a request."""

import asyncio
import hmac
from time import perf_counter
from typing import Final

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.storage.codec import DECODE_ERRORS
from bot.webhook.database import Database
from bot.webhook.jobs import Job, route
from bot.webhook.queue import JobQueue
from bot.webhook.telemetry import ACKNOWLEDGEMENT, DELIVERIES, log

# GitHub sends nothing over 25 MB.
MAX_BODY_BYTES: Final = 25 * 1024 * 1024


def is_signed(secret: bytes, body: bytes, header: str) -> bool:
    return hmac.compare_digest(f"sha256={hmac.digest(secret, body, 'sha256').hex()}".encode(), header.encode())


async def _read(request: Request) -> bytes | None:
    """None past the limit."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)


class _SharedCommit:
    """Deliveries that arrive during one commit share the next. None is acknowledged before its commit."""

    def __init__(self, queue: JobQueue) -> None:
        self._queue, self._lock = queue, asyncio.Lock()
        self._next: tuple[list[Job], list[str]] = [], []

    async def store(self, job: Job) -> str:
        jobs, ids = batch = self._next
        index = len(jobs)
        jobs.append(job)
        async with self._lock:
            if batch is self._next:
                self._next = [], []
            if not ids:
                ids += await run_in_threadpool(self._queue.put_all, jobs)
        return ids[index]


def make_app(secret: bytes, queue: JobQueue, database: Database) -> Starlette:
    commit = _SharedCommit(queue)

    async def receive(request: Request) -> tuple[int, str]:
        try:
            body = await _read(request)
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
        log.info("stored", delivery=request.headers.get("x-github-delivery"), job=await commit.store(job))
        return 202, "stored"

    async def webhook(request: Request) -> Response:
        start = perf_counter()
        status, outcome = await receive(request)
        DELIVERIES.labels(outcome).inc()
        ACKNOWLEDGEMENT.observe(perf_counter() - start)
        return PlainTextResponse(outcome, status)

    def healthz(request: Request) -> Response:
        database.ping()
        return PlainTextResponse("ok")

    def metrics(request: Request) -> Response:
        queue.count()
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return Starlette(
        routes=[Route("/webhook", webhook, methods=["POST"]), Route("/healthz", healthz), Route("/metrics", metrics)]
    )
