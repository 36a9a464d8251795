"""The durable work queue, on DBOS: stored before acknowledged, ordered for each PR, retried, and never stranded."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, Final
from uuid import uuid4

import msgspec
from dbos import DBOS, DBOSClient, EnqueueOptions, SetEnqueueOptions, WorkflowHandle

from bot.errors import ForbiddenError, InputError, NotFoundError, RateLimitError
from bot.github.app import HeldError
from bot.webhook.database import Database
from bot.webhook.jobs import Job, partition
from bot.webhook.telemetry import ATTEMPTS, JOBS, log

_APP: Final = "paretobot"
_QUEUE: Final = "jobs"
_WORKFLOW: Final = "work"
# DBOS resumes only work of its own version. This one names the shape of `work` below, not the release, so it must
# stay the same, as must that shape.
_VERSION: Final = "jobs-1"
_WORKERS: Final = 16
# A failed job waits in the queue, not in a worker.
_RETRY_DELAYS: Final = (1, 4, 15, 60, 220, 900, 1800, 1800)
_RETRIES_OF_A_REFUSAL: Final = 2
_DEAD_AFTER_SECONDS: Final = 20
_KEEP_FINISHED_FOR: Final = timedelta(days=7)
_FAILED_STATUSES: Final = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

_list_jobs = partial(DBOS.list_workflows, load_input=False, load_output=False, limit=1000)


def _encode(job: Job) -> str:
    return msgspec.json.encode(job).decode()


def _retries_allowed(error: Exception) -> int:
    """Waiting seldom cures a refusal, so it gets fewer retries than an outage."""
    if isinstance(error, InputError | ForbiddenError | NotFoundError):
        return _RETRIES_OF_A_REFUSAL
    return len(_RETRY_DELAYS)


def _delay(failures: int, asked_wait: float = 0) -> float | None:
    """Return the seconds before a job may run. Only a job that a rate limit stopped has an `asked_wait`."""
    backoff = _RETRY_DELAYS[failures - 1] if failures else 0
    return max(backoff, asked_wait) or None


class JobQueue:
    """Runs `handle` on each stored job, and queues the jobs that it returns. A process can have only one."""

    def __init__(self, database: Database, handle: Callable[[Job], list[Job]]) -> None:
        self._database = database
        # One process owns a SQLite file, so under a fixed id it takes up its own work again as soon as it starts.
        self._replica = uuid4().hex if database.is_shared else "sole"
        url = database.engine.url.render_as_string(hide_password=False)
        self._client = DBOSClient(
            system_database_url=url, system_database_engine=database.engine, application_name=_APP
        )
        DBOS(
            config={
                "name": _APP,
                "system_database_url": url,
                "system_database_engine": database.engine,
                "application_version": _VERSION,
                "executor_id": self._replica,
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.step(name="attempt")
        def attempt(text: str, failures: int) -> list[tuple[Any, ...]]:
            """Returns what to queue next: each job's partition, its text, and how often it has failed.

            After a rate limit, the wait comes fourth. Steps that were recorded without it must still replay.
            """
            job = msgspec.json.decode(text, type=Job)
            kind, key = type(job).__name__, partition(job)
            try:
                following = handle(job)
            except HeldError as held:  # The job was not at fault, so it keeps its tries.
                ATTEMPTS.labels(kind, "held").inc()
                return [(key, text, failures, held.wait_seconds)]
            except Exception as error:
                ATTEMPTS.labels(kind, "failed").inc()
                log.warning("attempt failed", kind=kind, on=key, failures=failures + 1, error=repr(error))
                if failures >= _retries_allowed(error):
                    raise
                if isinstance(error, RateLimitError):
                    return [(key, text, failures + 1, error.wait_seconds)]
                return [(key, text, failures + 1)]
            ATTEMPTS.labels(kind, "done").inc()
            log.info("job done", kind=kind, on=key, job=DBOS.workflow_id)
            return [(partition(one), _encode(one), 0) for one in following]

        @DBOS.workflow(name=_WORKFLOW)
        def work(text: str, failures: int = 0) -> None:
            for key, next_text, next_failures, *asked_wait in attempt(text, failures):
                delay = _delay(next_failures, *asked_wait)
                with SetEnqueueOptions(queue_partition_key=key, delay_seconds=delay):
                    DBOS.enqueue_workflow(_QUEUE, work, next_text, next_failures)

    def put_all(self, jobs: list[Job]) -> list[str]:
        """Store the jobs in one transaction, and return their ids."""
        ids = []
        with self._database.engine.begin() as connection:
            for job in jobs:
                options = EnqueueOptions(
                    queue_name=_QUEUE, workflow_name=_WORKFLOW, app_version=_VERSION, queue_partition_key=partition(job)
                )
                stored: WorkflowHandle[None] = self._client.enqueue_in_transaction(connection, options, _encode(job))
                ids.append(stored.get_workflow_id())
        return ids

    def start(self) -> None:
        self._database.beat(self._replica)
        DBOS.launch()
        DBOS.register_queue(_QUEUE, worker_concurrency=_WORKERS, partition_concurrency=1, polling_interval_sec=0.2)

    def tend(self) -> None:
        """Say that this replica lives, and take over the work of those that no longer do."""
        self._database.beat(self._replica)
        busy = {job.executor_id for job in _list_jobs(status="PENDING") if job.executor_id}
        dead = sorted(busy - self._database.live_replicas(_DEAD_AFTER_SECONDS))
        if dead:
            recovered = DBOS.recover_workflows(dead)
            log.warning("taking over", replicas=dead, jobs=len(recovered))

    def update_metrics(self) -> None:
        JOBS.labels("queued").set(len(_list_jobs(status=["ENQUEUED", "DELAYED"])))
        JOBS.labels("running").set(len(_list_jobs(status=["PENDING"])))
        JOBS.labels("failed").set(len(_list_jobs(status=_FAILED_STATUSES)))

    def prune(self) -> None:
        """Delete old finished jobs, and the database's other old rows."""
        cutoff = (datetime.now(UTC) - _KEEP_FINISHED_FOR).isoformat()
        while old := _list_jobs(status=["SUCCESS", "CANCELLED", *_FAILED_STATUSES], end_time=cutoff, limit=200):
            DBOS.delete_workflows([job.workflow_id for job in old])
        self._database.prune()

    def stop(self, grace_seconds: int) -> None:
        """What does not finish in time is taken up by another replica, or at the next start."""
        DBOS.destroy(workflow_completion_timeout_sec=grace_seconds)
        self._database.retire(self._replica)
