"""How often, and after what pause, a request that met an outage is sent again."""

from collections.abc import Callable
from typing import Final, TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_chain, wait_fixed

from bot.errors import OutageError

T = TypeVar("T")

_PAUSE_SECONDS: Final = (1, 2, 4)
_QUICK_PAUSE_SECONDS: Final = 0.5


def retry_outages(
    request: Callable[[], T],
    *,
    error: type[OutageError] = OutageError,
    quick_retries: int = 0,
    before_retry: Callable[[], None] = lambda: None,
) -> T:
    """Call `request` until it no longer raises `error`, or the pauses are used up and the last error is raised.

    `quick_retries` come first. They are for a caller that makes the request lighter in `before_retry`.
    """
    pauses = [_QUICK_PAUSE_SECONDS for _ in range(quick_retries)]
    pauses.extend(_PAUSE_SECONDS)
    retrying = Retrying(
        retry=retry_if_exception_type(error),
        wait=wait_chain(*(wait_fixed(pause) for pause in pauses)),
        stop=stop_after_attempt(len(pauses) + 1),
        before_sleep=lambda _: before_retry(),
        reraise=True,
    )
    return retrying(request)
