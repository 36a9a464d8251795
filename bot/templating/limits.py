"""Renders a user's template in a child process, which can be stopped whatever the template does."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Final

import msgspec

from bot.errors import InputError
from bot.templating.child import Job, Output
from bot.templating.sandbox import Sandbox, UserTemplate

MAX_SECONDS: Final = 5
EXTRA_SECONDS_PER_1000_RENDERINGS: Final = 5


def render_user_template(
    template: UserTemplate,
    variable_sets: Sequence[Mapping[str, object]],
    make_sandbox: Callable[[], Sandbox] = Sandbox,
    *,
    stop_at_bytes: int | None = None,
) -> list[str]:
    """Render the template once for each set of variables, all in one child.

    With `stop_at_bytes`, the list ends at the first text that is no larger than that.
    The variables and `make_sandbox` are pickled. The child answers in JSON, because it has run the user's template.
    """
    seconds = MAX_SECONDS + EXTRA_SECONDS_PER_1000_RENDERINGS * len(variable_sets) / 1000
    job = Job(template, make_sandbox, len(variable_sets), seconds, stop_at_bytes)
    request = b"".join(pickle.dumps(item) for item in (job, *variable_sets))
    texts = []
    for output in msgspec.json.Decoder(Output).decode_lines(_run_child(request, template.name, seconds)):
        if output.error:
            raise InputError(output.error)
        texts.append(output.text)
    return texts


def _run_child(request: bytes, name: str, seconds: float) -> bytes:
    # Both flags keep a `bot/` folder in the working directory from shadowing ours. -I also ignores PYTHONPATH.
    command = [sys.executable, "-I" if sys.flags.isolated else "-P", "-c", "import bot.templating.child as c; c.main()"]
    try:
        child = subprocess.run(command, input=request, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        raise InputError(
            f"{name}: the template is broken: it ran for over {seconds:,.0f} s. Give it less work, such as fewer loops."
        ) from None
    except OSError as error:
        raise InputError(f"{name}: no process could be started to render it: {error.strerror}. Try again.") from None
    if child.returncode != 0:
        last_line = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = last_line[:300] or f"exit code {child.returncode}"
        raise InputError(f"{name}: the template is broken: rendering it crashed ({cause}). Give it less work.")
    return child.stdout
