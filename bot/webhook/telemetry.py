"""Metrics and logs. Neither holds a payload, a token or a secret."""

import logging
import sys

import structlog
from prometheus_client import Counter, Gauge, Histogram

DELIVERIES = Counter("paretobot_deliveries", "Webhook deliveries, by what became of them.", ["outcome"])
ACKNOWLEDGEMENT = Histogram("paretobot_acknowledgement_seconds", "Time to verify and store a delivery.")
ATTEMPTS = Counter("paretobot_job_attempts", "Attempts at jobs, by kind and outcome.", ["kind", "outcome"])
JOBS = Gauge("paretobot_jobs", "Jobs in the database that are queued, running or failed, up to 1,000.", ["state"])
DATABASE_UP = Gauge("paretobot_database_up", "Whether the database answered. At 0, the counts of jobs are old.")

log = structlog.get_logger("paretobot")


def configure_logging() -> None:
    """Write one JSON object a line to standard error, for the libraries' records too."""
    common_steps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*common_steps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(sys.stderr)
    renderer = structlog.processors.JSONRenderer()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=common_steps))
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    dbos_logger = logging.getLogger("dbos")  # DBOS installs a plain-text handler of its own.
    dbos_logger.handlers = [handler]
    dbos_logger.propagate = False
