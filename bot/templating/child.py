"""The process that renders a user's template. It reads a pickled `Job`, then each set of variables, from stdin."""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from math import ceil
from typing import Final

import msgspec
from msgspec import Struct

from bot.errors import InputError
from bot.templating.sandbox import Sandbox, UserTemplate

_MAX_MEMORY_BYTES: Final = 512 * 1024 * 1024


class Job(Struct):
    template: UserTemplate
    make_sandbox: Callable[[], Sandbox]
    renderings: int
    seconds: float
    stop_at_bytes: int | None


class Output(Struct, omit_defaults=True):
    """One line of standard output: a rendering, or the error that ended the job."""

    text: str = ""
    error: str = ""


def _limit_resources(seconds: float) -> None:
    if sys.platform == "win32":
        return
    import resource

    # The parent keeps the deadline. The limit on processor time only ends a child whose parent was killed.
    for kind, amount in ((resource.RLIMIT_AS, _MAX_MEMORY_BYTES), (resource.RLIMIT_CPU, ceil(seconds) + 5)):
        with suppress(ValueError, OSError):  # A lower limit is in force already, or the system refuses this kind.
            resource.setrlimit(kind, (amount, amount))


def _encode(text: str) -> bytes:
    """A template can spell half of a surrogate pair, which UTF-8 cannot hold."""
    return text.encode(errors="replace")


def _send(output: Output) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(output) + b"\n")


def main() -> None:
    job: Job = pickle.load(sys.stdin.buffer)
    _limit_resources(job.seconds)
    sandbox = job.make_sandbox()
    try:
        template = sandbox.add(job.template)
        for _ in range(job.renderings):
            data = _encode(sandbox.render(template, pickle.load(sys.stdin.buffer)))
            _send(Output(text=data.decode()))
            if job.stop_at_bytes is not None and len(data) <= job.stop_at_bytes:
                break
    except InputError as error:
        _send(Output(error=_encode(str(error)).decode()))
