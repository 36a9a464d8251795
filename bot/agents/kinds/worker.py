"""The process that hosts a user's Python function: a task in on each line, an answer out on each line.

It runs as a script and imports nothing of paretobot, so the user's own package may be called `bot`.
"""

import json
import os
import sys
from collections.abc import Coroutine, Iterable, Mapping, Sequence, Set
from enum import Enum
from importlib import import_module
from numbers import Number, Rational
from typing import Any

NO_SUCH_FUNCTION = 78
# The modules through which this one calls the agent's code, or writes its answer.
_CALLERS = ("__main__", "asyncio", "importlib", "json")


def _plain(value: Any) -> object:
    """Turn a value of a library's type into JSON's. What has no such form is left for `json` to refuse."""
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str | float) else value.name
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Number) and not isinstance(value, Rational):
        value = float(str(value))  # By way of its text, a 32-bit 0.9 stays 0.9.
    elif hasattr(value, "tolist"):  # NumPy, pandas and PyTorch.
        value = value.tolist()
    if str(value) in ("nan", "<NA>") and not isinstance(value, str):  # A table's missing value.
        return None
    if isinstance(value, str | int | Mapping):
        return value
    if isinstance(value, Iterable):
        items = [_plain(item) for item in value]
        return sorted(items, key=str) if isinstance(value, Set) else items
    return float(value) if isinstance(value, Rational) else value


def _as_object(answer: Any, fields: Sequence[str]) -> object:
    """An answer has its fields as keys or as attributes. A string is either the answer in JSON, or the action alone."""
    if hasattr(answer, "keys"):
        keys = set(answer.keys())
        return {field: _plain(answer[field]) for field in fields if field in keys}
    if hasattr(answer, "action"):
        return {field: _plain(getattr(answer, field, None)) for field in fields}
    answer = _plain(answer)
    if not isinstance(answer, str):
        return answer
    try:
        return json.loads(answer) if answer.lstrip().startswith("{") else {"action": answer}
    except ValueError as error:
        return {"error": f"the function returned a string that is not valid JSON ({error}): {answer}"}


def _describe(error: BaseException) -> str:
    """Return the error's traceback from the agent's own code on."""
    import traceback

    entry = error.__traceback__
    while entry and entry.tb_frame.f_globals.get("__name__", "").partition(".")[0] in _CALLERS:
        entry = entry.tb_next
    return "".join(traceback.format_exception(type(error), error, entry))


def serve(module: str, name: str, *fields: str) -> None:
    tasks, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What the agent prints is its log, not its answer.
    sys.path.insert(0, os.getcwd())  # noqa: PTH109 - pathlib would slow every worker's start
    try:
        function = getattr(import_module(module), name, None)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        function = None
    if not callable(function):
        sys.exit(NO_SUCH_FUNCTION)
    runner = None
    for line in tasks:
        try:
            answer = function(json.loads(line))
            if isinstance(answer, Coroutine):
                import asyncio

                runner = runner or asyncio.Runner()  # One loop for all tasks: async clients are bound to theirs.
                answer = runner.run(answer)
            text = json.dumps(_as_object(answer, fields))
        except Exception as error:
            text = json.dumps({"error": _describe(error)})  # paretobot masks it, and only then shortens it.
        print(text, file=answers, flush=True)


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:])
    except Exception as error:
        sys.exit(_describe(error))
