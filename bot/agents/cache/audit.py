"""Runs inside an agent's Python, as its `sitecustomize`, and logs the files that it uses.

A copy of this file lies in a folder of the run's own, beside the log. Each record is an access, a space and an
absolute path, and ends in a zero byte. Any Python from 3.8 on may load it, so it imports nothing of paretobot.
"""

# pathlib would slow the start of every process.
# ruff: noqa: PTH100, PTH109, PTH113, PTH118, PTH119, PTH120, PTH123
from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LOG_NAME = "accesses"
# Python trusts bytecode whose source has the same size and second, so none is written for a source this recent.
RECENT_SECONDS = 2
_FOLDER = os.path.dirname(__file__)
_LIBRARY = os.path.dirname(os.__file__) + os.sep
_stat = os.stat
_logged: set[tuple[str, str]] = set()


def _log(access: str, target: Any) -> None:
    if isinstance(target, int):  # A descriptor's file was logged when it was opened.
        return
    path = os.path.join(os.getcwd(), os.fsdecode(target))
    is_standard = path.startswith(_LIBRARY) and "-packages" not in path
    if is_standard or path.startswith(_FOLDER) or "\0" in path or (access, path) in _logged:
        return
    _logged.add((access, path))
    # The log is opened each time, as an agent may close descriptors that it does not know.
    with open(os.path.join(_FOLDER, LOG_NAME), "ab", buffering=0) as log:
        log.write(os.fsencode(f"{access} {path}\0"))


def _log_open(target: Any, flags: int) -> None:
    folder, name = os.path.split(os.fsdecode(target))
    if name.endswith(".pyc") and os.path.basename(folder) == "__pycache__":
        source = os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
        _log("read", source)
        if time.time() - _stat(source).st_mtime < RECENT_SECONDS:
            sys.dont_write_bytecode = True
        return
    if flags & (os.O_WRONLY | os.O_RDWR):
        _log("write", target)
    if not flags & os.O_WRONLY:
        _log("read", target)


def _log_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        _log_open(arguments[0], arguments[2])
    elif event in ("os.listdir", "os.scandir"):
        is_import = "importlib" in sys._getframe(2).f_code.co_filename
        _log("import" if is_import else "list", arguments[0] or ".")
    elif event == "os.mkdir":
        _log("write", arguments[0])
    elif event == "os.rename":
        _log("write", arguments[1])
    elif event == "import" and arguments[1]:  # Only an extension module's event names a file.
        _log("read", arguments[1])
    elif event == "sqlite3.connect":
        database = os.fsdecode(arguments[0]).split("file:")[-1].partition("?")[0]
        for path in (database, database + "-wal"):
            _log_open(path, os.O_RDWR)
    elif event in ("subprocess.Popen", "os.system"):
        words, folder = arguments[1:3] if event == "subprocess.Popen" else (arguments[0], None)
        for word in words if isinstance(words, list) else [words]:
            for part in os.fsdecode(word).split():
                path = os.path.join(os.fsdecode(folder or ""), part.rpartition("=")[2].strip("'\";<"))
                if os.path.isfile(path):
                    _log("name", path)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    try:  # noqa: SIM105 - contextlib would slow the start too.
        _log_event(event, arguments)
    except (OSError, TypeError, ValueError):
        pass  # A bad path is for the agent's own call to report.


class _LoggedStat:
    """Stands for `os.stat`, which raises no audit event and is how an agent asks whether a file exists."""

    def __call__(self, path: Any, **options: Any) -> os.stat_result:
        try:  # noqa: SIM105
            _log("stat", path)
        except (OSError, TypeError, ValueError):
            pass
        return _stat(path, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(_stat, name)


def _install() -> None:
    sys.addaudithook(_audit)
    os.stat = _LoggedStat()
    for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if _stat in functions:
            functions.add(os.stat)


def _load_hidden_sitecustomize() -> None:
    """Run the module of this name that Python would have loaded, if there is one."""
    sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


def _run_program() -> None:
    """Run the script or the `-m` module in the arguments, for a Python whose flags make it skip `sitecustomize`."""
    import runpy

    is_module = sys.argv[1] == "-m"
    del sys.argv[: 2 if is_module else 1]
    if os.path.realpath(sys.path[0]) == os.path.realpath(_FOLDER):
        sys.path[0] = os.getcwd() if is_module else os.path.dirname(os.path.realpath(sys.argv[0]))
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")


if __name__ == "sitecustomize":
    _install()
    _load_hidden_sitecustomize()
elif __name__ == "__main__":
    _install()
    _run_program()
